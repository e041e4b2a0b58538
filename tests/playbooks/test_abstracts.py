"""What is made of abstracts: themes, main findings, and the claims that papers take sides on."""

from research.language import themes
from research.playbooks import abstracts
from research.playbooks.abstracts import Said


def said(*quotes):
    return [Said(f"paper {n}", quote, quote) for n, quote in enumerate(quotes)]


def test_the_main_finding_is_neither_the_background_nor_the_address():
    finding = "We find that a nap improves recall by 12%."
    abstract = said("Studies show that sleep matters.", "We tested 40 adults.", finding, "Our data are available.")
    assert abstracts.main_finding(abstract, ["show", "find"]).quote == finding


def test_a_paper_is_against_a_claim_only_if_it_denies_it(local):
    agreeing = (
        "A daytime nap improves memory in adults.",
        "We found that a short daytime nap greatly improves memory in adults.",
        "In adults, memory is improved by a nap during the day.",
    )
    denial = "We show that a daytime nap does not improve memory in adults."
    aside = "We present a test of memory after a nap in adults, which does not need a laboratory."
    [position] = abstracts.positions(said(*agreeing, denial, aside), local._resources.models)
    assert {position.claim, *position.supporting} == set(agreeing)
    assert position.opposing == (denial,)


def test_themes_are_named_by_what_their_titles_share(local):
    forms = ("{} and naps", "A framework for {}", "A study of naps and {}", "On {}: the results")
    matters = ("Sleep spindles", "Caffeine intake", "Motor skills")
    titles = [form.format(matter) for matter in matters for form in forms]
    named = themes.grouped(titles, titles, local._resources.models.embed(titles), "naps")
    assert [name.partition(";")[0] for name in named] == [matter for matter in matters for _ in forms]
