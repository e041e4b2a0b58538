import pytest


@pytest.fixture
def add(engine, records):
    """Adds (date, text) pairs as separate pages of one site, unless a third item gives the address."""
    count = iter(range(1000))

    def add(*pages, index_only=True):
        documents = [
            {"uri": uri[0] if uri else f"https://news.example/{next(count)}", "published": day, "text": text}
            for day, text, *uri in pages
        ]
        return engine.add(records(*documents), index_only=index_only)

    return add


@pytest.fixture
def treasurers(add):
    """Three holders of one post, each in other words, and a neighbouring post."""
    add(
        ("2019-03-02", "We are glad to say that Ilse Varga will serve as treasurer of the Fjord Rowing Club."),
        ("2021-05-10", "At its spring meeting the Fjord Rowing Club elected a new treasurer, Tom Hale."),
        ("2022-02-01", "Nora Quist is the coach of the Fjord Rowing Club."),
        ("2024-09-20", "Priya Nair has taken over as the Fjord Rowing Club's treasurer."),
    )
    return "Who is the treasurer of the Fjord Rowing Club?"
