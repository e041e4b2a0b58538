"""Answers from a real graph, where the candidates come from search."""

HEADER = "PEP: 9001\nTitle: Faster Teapots\nAuthor: Kari Moe\nStatus: Draft\n\n"


def test_a_period_reaches_a_superseded_fact(engine, records):
    engine.add(
        records(
            {"uri": "https://a.example/1", "published": "2019-04-01", "text": "The CEO of Brannock is Ilse Varga."},
            {"uri": "https://a.example/2", "published": "2023-02-01", "text": "The CEO of Brannock is Tom Hale."},
        )
    )
    assert engine.ask("Who is the CEO of Brannock?").answer == "The CEO of Brannock is Tom Hale."
    assert engine.ask("Who was the CEO of Brannock in 2021?").answer == "The CEO of Brannock is Ilse Varga."
    assert engine.verify("Ilse Varga is the CEO of Brannock.").verdict == "contradicted"
    assert engine.verify("Ilse Varga is the CEO of Brannock.", as_of="2021").verdict == "supported"


def test_a_document_that_was_only_indexed_is_read_on_demand_with_its_opening(engine, records):
    sections = (f"Part {n}\n=======\n\nPEP 9001 wrote down rule {n}, and who wrote it knew tea.\n" for n in range(12))
    engine.add(records({"uri": "https://a.example/9001", "text": HEADER + "\n".join(sections)}), index_only=True)
    engine.ask("Who wrote PEP 9001?")
    assert any("Kari Moe" in fact.text for fact in engine.facts())
