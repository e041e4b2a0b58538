import pytest

from research.language.proper_names import aliases, names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Annotations in Python 3.10 follow PEP 649.", ["Python 3.10", "PEP 649"]),
        ("However, wheels tagged manylinux2014 reach PyPI.", ["manylinux2014", "PyPI"]),
        ("See PEPs 484, 526 and 563.", ["PEP 484", "PEP 526", "PEP 563"]),
        ("The Bank of Tarn hired Dr. Ruth van Amadi in March 2020.", ["Bank of Tarn", "Ruth van Amadi"]),
        ("Both C and C++ were in Ada's course. Results were good.", ["C", "C++", "Ada"]),
        ("In Bergen 40 km of track opened on Monday.", ["Bergen"]),
        ("Using Halvorn Marine's data, Margaret A. Liu wrote it.", ["Halvorn Marine", "Margaret A. Liu"]),
        ("他写了《红楼梦》。", ["红楼梦"]),
        ("", []),
    ],
)
def test_names(text: str, expected: list[str]) -> None:
    assert names(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CPython has a Global Interpreter Lock (GIL).", [("GIL", "Global Interpreter Lock")]),
        ("The GIL (global interpreter lock) is held.", [("GIL", "global interpreter lock")]),
        ("We study large language models (LLMs).", [("LLMs", "large language models")]),
        ("Mumbai Central, also known as Bombay, grew.", [("Bombay", "Mumbai Central")]),
        ("The office is in Ohio (USA).", []),
        ("It was tested by Ann Roy (MIT).", []),
    ],
)
def test_aliases(text: str, expected: list[tuple[str, str]]) -> None:
    assert aliases(text) == expected
