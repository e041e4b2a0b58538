"""Small made-up collections to research in."""


def document(name, title, published, *paragraphs):
    uri = f"https://{name}.example.org/"
    return {"uri": uri, "title": title, "published": published, "text": "\n\n".join(paragraphs)}


DATABASES = (
    document(
        "quillstore",
        "Quillstore overview",
        "2025-02-01",
        "Quillstore is a vector database for small teams. The price of Quillstore is $20 a month.",
        "Quillstore is released under the MIT licence. Quillstore answers a query with a latency of 12 milliseconds.",
        "Quillstore cannot spread an index over several machines.",
    ),
    document(
        "marrowbase",
        "Marrowbase overview",
        "2025-03-01",
        "Marrowbase is a vector database for large firms. The price of Marrowbase is $90 a month.",
        "Marrowbase is slower than Quillstore, with a latency of 40 milliseconds.",
    ),
    document("tidepool", "Tidepool overview", "2025-04-01", "Tidepool is a vector database under the Apache licence."),
)

METHODS = (
    document(
        "p1",
        "Sparse grids for the retrieval of long passages",
        "2023-02-01",
        "We introduce Lattice, a sparse index. Lattice needs 12 GB of memory.",
    ),
    document(
        "p2",
        "Ember: a compact retriever",
        "2024-02-01",
        "Ember is a retriever for small machines.",
        "| Model | Accuracy | Memory |\n|---|---|---|\n| BM25 | 60.1% | 1 GB |\n| Ember | 81.5% | 3 GB |",
        "Other systems:",
        "| System | Built on | Accuracy |\n|---|---|---|\n| Quern | Lattice | 44.4% |",
    ),
    document(
        "p3",
        "Classifying safety reports at airports",
        "2025-02-01",
        "We sort incident reports with Lattice. Lattice has an accuracy of 97% on the reports.",
    ),
)

CARGO_BIKES = (
    document(
        "analysts",
        "Cargo bike rental in Germany",
        "2025-01-10",
        "The German market for cargo bike rental was worth €120 million in 2024. "
        "The market for cargo bike rental is growing by 25% a year.",
        "The family segment accounts for €45 million of the cargo bike rental market.",
        "Velomo is the largest provider of cargo bike rental in Germany. Lastrad is a smaller competitor in Hamburg.",
        "In a survey, 61% of parents said that they would prefer cargo bike rental to buying one.",
    ),
    document(
        "trade",
        "Running a cargo bike rental fleet",
        "2025-05-20",
        "Cargo bike rental needs fleet software, smart locks and a GPS sensor on each bike.",
        "Velomo charges €89 a month for a cargo bike. Most revenue in cargo bike rental comes from monthly plans.",
        "The fixed costs of a small cargo bike rental depot are €72,000 a year.",
        "Referrals through nurseries are the cheapest marketing channel for cargo bike rental.",
        "Theft is the main risk in cargo bike rental. Trackers reduce losses in cargo bike rental by half.",
    ),
)

SLEEP = (
    document("a", "Naps and recall", "2011-03-01", "An early study found that a nap improves memory for word lists."),
    document("b", "Sleep spindles", "2018-06-01", "Spindles during a nap predict how much memory improves."),
    document(
        "c",
        "A large trial of napping",
        "2024-09-01",
        "Contrary to earlier work, a large trial found that a nap does not improve memory in older adults.",
        "It remains unclear how long the effect of a nap on memory lasts. "
        "How naps affect memory in children is still an open question.",
    ),
)

DILIGENCE = """
name = "diligence"
description = "Who is in a market, and what they charge."

[[specialists]]
name = "finder"
purpose = "Find the firms in the market."
inputs = ["the topic"]
outputs = ["the firms"]

[[specialists.questions]]
label = "Firms"
ask = "Which companies compete in {topic}?"
cues = ["provider", "competitor"]

[[specialists]]
name = "pricer"
purpose = "Find what each firm charges."
inputs = ["the firms"]
outputs = ["prices"]
depends_on = ["finder"]
judgement = "which is the best value"

[[specialists.questions]]
label = "Prices"
ask = "What price does {name} charge?"
names_from = "Firms"
cues = ["price", "charge"]
figure = true

[[sections]]
heading = "Firms"
specialists = ["finder"]

[[sections]]
heading = "Prices"
specialists = ["pricer"]
"""
