import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.text.words import name_key
from research.language.reading import parse
from research.language.relations import compare

CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "benchmarks/conflict_cases.jsonl").read_text(encoding="utf-8").splitlines()
]


@pytest.mark.parametrize(
    ("expected", "a", "b"),
    [
        ("same", "The CEO of Orbo is Ann Roy.", "Ann Roy is Orbo's chief executive."),
        ("same", "Orbo acquired Kitto in 2021.", "Kitto was bought by Orbo in 2021."),
        ("same", "Lake Eir is 212 metres deep.", "Lake Eir has a depth of 212 m."),
        ("same", "Ann Roy led Orbo from 1990 to 1998.", "Ann Roy has led Orbo since 1990."),
        ("changes", "The CEO of Orbo is Ann Roy.", "Orbo appointed Tim Shaw as CEO."),
        ("changes", "Ann Roy led Orbo from 1990 to 1998.", "Tim Shaw led Orbo from 1998 to 2010."),
        ("changes", "Orbo has 120 employees.", "Orbo employs 450 people."),
        ("changes", "Orbo Mail supports POP3.", "Orbo Mail no longer supports POP3."),
        ("changes", "The latest version of Kiln is 3.1.", "The latest version of Kiln is 3.10."),
        ("changes", "The Eir probe will launch in 2026.", "The Eir probe was launched in 2027."),
        ("conflicts", "Orbo was founded in 1962.", "Orbo was founded in Oslo in 1968."),
        ("conflicts", "Tolvex reduces the risk of stroke.", "Tolvex does not reduce stroke risk."),
        ("conflicts", "The revenue of Orbo in 2022 was $8 million.", "Orbo's 2022 revenue was $9 million."),
        ("conflicts", "The Eir reactor glorbs 12 rods.", "The Eir reactor glorbs 15 rods."),
        ("conflicts", "The CEO of Orbo is Bob Lindqvist.", "The CEO of Orbo is Robert Lindqvist."),
        ("conflicts", "北辰公司拥有120名员工。", "北辰公司拥有450名员工。"),
        ("independent", "Orbo has 500 employees in Berlin.", "Orbo has 200 employees in Paris."),
        ("independent", "Orbo is based in Bergen.", "Orbo is based in Bergen, Norway."),
        ("independent", "Orbo was founded in 1987.", "Orbo was founded in March 1987."),
        ("independent", "The CEO of Orbo is Ann Roy.", "The CEO of Orbo was Tim Shaw."),
        ("independent", "Ann Roy is a director of Orbo.", "Tim Shaw is a director of Orbo."),
        ("independent", "Orbo has 120 employees.", "Orbo has 120 employees and is based in Oslo."),
        ("independent", "Orbo has 120 employees.", "Orbo reportedly has 120 employees."),
        ("independent", "Orbo sued Kitto.", "Kitto sued Orbo."),
        ("independent", "Orbo prefers Rust to Go.", "Orbo prefers Go to Rust."),
    ],
)
def test_relations(expected: str, a: str, b: str) -> None:
    assert compare(parse(a), parse(b)) == expected


def test_the_benchmark_cases_stay_right_in_either_order() -> None:
    judged = [(case, parse(case["a"]), parse(case["b"])) for case in CASES if case["set"] == "tuning"]
    assert [case for case, a, b in judged if compare(a, b) != compare(b, a)] == []
    assert [case for case, a, b in judged if compare(a, b) == "changes" != case["expect"]] == []
    assert sum(compare(a, b) == case["expect"] for case, a, b in judged) >= 0.95 * len(judged)


def test_wordings_of_one_attribute_share_their_blocking_keys() -> None:
    found = map(
        parse, ["The CEO of Orbo is Ann Roy.", "Tim Shaw is Orbo's chief executive.", "Orbo named Al Pine CEO."]
    )
    assert {(name_key(s.subject), s.topics, s.changeable) for s in found} == {("orbo", ("chief executive",), True)}


def test_an_alias_put_in_by_the_caller_is_honoured() -> None:
    long, short = parse("The World Seed Bank has 40 members."), parse("The WSB has 55 members.")
    renamed = replace(short, sentence=short.text.replace("WSB", long.subject), subject=long.subject)
    assert (compare(long, short), compare(long, renamed)) == ("independent", "changes")


def test_parse_fills_the_fields() -> None:
    office = parse("Tim Shaw became mayor of Port Eir in May 2019.")
    assert (office.subject, office.attribute, office.value, office.valid_from) == (
        "Port Eir",
        "mayor",
        "Tim Shaw",
        "2019-05",
    )
    revenue = parse("The revenue of Orbo in 2021 was $5 million.")
    assert (revenue.value, revenue.scope, revenue.valid_from, revenue.changeable) == ("$5 million", "2021", None, False)
    assert parse("Correction: the Eir fire injured 9 people, not 14.").correction
    assert parse("Orbo may cut 40 jobs.").hedged
    assert not parse("Orbo cut 40 jobs in May 2020.").hedged


WORDS = sorted(
    {word for case in CASES for word in case["a"].split()} | set("( ) , ; : 's no longer not of the".split())
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(CASES),
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2), st.sampled_from(WORDS)), max_size=3),
)
def test_any_mangled_pair_compares_symmetrically(case: dict[str, str], edits: list[tuple[int, int, str]]) -> None:
    words = case["b"].split()
    for at, removed, word in edits:
        words[at : at + removed] = [word]
    a, b = parse(case["a"]), parse(" ".join(words))
    assert compare(a, b) == compare(b, a)
