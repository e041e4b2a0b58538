"""The documents that Claude is shown around the findings, and the sentences and links that it takes from them."""

import json
import re

from tests.claude.replies import REPLIES, citable, sentence
from tests.loop.world import BUDGET, COST
from tests.standins.anthropic_api import reply

FORM = "https://example.org/forms/claim"
ASIDE, UNUSED = "Islanders can object on the claim form.", "The canteen opens at noon."
PAGE = f"# Money\n\n{COST}\n\n## Objections\n\nIslanders can object on [the claim form](../forms/claim). {UNUSED}"


def page(text, published="2023-09-04", name="money"):
    return {"uri": f"https://example.org/news/{name}", "text": text, "published": published}


def shown(request):
    return " ".join(passage["text"] for document in request.data["documents"] for passage in document["passages"])


def test_a_sentence_that_no_reader_took_becomes_a_fact_once_it_is_cited(api, new_engine, records):
    def write(request):
        [document] = request.data["documents"]
        [link] = document["passages"][1]["links"]
        [cost, aside, _] = re.findall(r"\[(\w+)\]", shown(request))
        row = [
            sentence(COST, cost),
            sentence(f"Islanders can [object](L9) on [the claim form]({link}).", aside),
            sentence("Elves object.", "S9"),
        ]
        return reply({"heading": "Answer", "text": " ".join(row)})

    api.script("write", write)
    engine = new_engine(read_all=True)
    done = engine.research(BUDGET, docs=records(page(PAGE)))
    assert sorted(fact.evidence[0].quote for fact in engine.facts()) == [ASIDE, COST]
    assert done.checked["passed"] == 2 and done.dropped == {"invented fact ids": 1, "uncited sentences": 1}
    assert "Islanders can object on [the claim form][l1]. " in engine.report() and f"[l1]: {FORM}" in engine.report()
    assert f'<a href="{FORM}" rel="noopener noreferrer">the claim form</a>' in engine.report(format="html")
    [row] = json.loads(engine.report(format="json"))["sections"][0]["blocks"][0]["rows"]
    assert row[1]["links"] == {"the claim form": FORM}
    assert api.requests("write")[0].data["documents"][0]["whole"]


def test_only_the_version_in_force_is_shown(api, new_engine, records):
    docs = records(page(PAGE, "2020-01-01"), page(PAGE.replace("noon", "one")))
    new_engine(read_all=True).research(BUDGET, docs=docs)
    new_engine(read_all=True).research(BUDGET, docs=docs, as_of="2021")
    now, then = map(shown, api.requests("write"))
    assert ("at one" in now, "at noon" in now, "at one" in then, "at noon" in then) == (True, False, False, True)


def test_the_last_that_is_heard_of_the_person_who_is_the_answer_is_shown(api, new_engine, records):
    later, other = "Ida Voss won a rowing cup.", "Per Holm won a sailing cup."
    docs = records(
        page("The chair of Norland Rail is Ida Voss.", "2020-01-01"),
        page(later, name="rowing"),
        page(other, name="sailing"),
    )
    new_engine(read_all=True).research("Who is the chair of Norland Rail?", docs=docs)
    text = shown(api.requests("write")[0])
    assert later in text and other not in text


def test_a_fact_that_the_documents_show_has_no_card_and_the_reviewer_sees_them_too(api, new_engine, records):
    new_engine(read_all=True).research(BUDGET, docs=records(page(PAGE)))
    [write], [review] = api.requests("write"), api.requests("review")
    assert write.data["facts"] == [] and COST in shown(write) and UNUSED in shown(review)


def test_a_small_budget_buys_fewer_documents_around_the_findings(api, new_engine, records):
    rooms = "\n\n".join(f"## Room {n}\n\n{'The walls are white and the floor is oak. ' * 16}" for n in range(12))
    docs = records(*(page(f"{COST}\n\n{rooms}\n\nPage {n}.", name=f"p{n}") for n in range(8)))
    new_engine(read_all=True).research(BUDGET, docs=docs, preset="fast")
    new_engine(read_all=True, budget=0.6).research(BUDGET, docs=docs, preset="fast")
    ample, tight = (len(shown(one)) for one in api.requests("write"))
    assert 0 < tight < 0.75 * ample


def test_a_later_value_that_the_report_names_is_not_appended_again(api, new_engine, records):
    old, new = "The chair of Norland Rail is Per Holm.", "The chair of Norland Rail is Ida Voss."
    later = "Ida Voss has led the board since spring."
    docs = records(page(old, "2020", "old"), page(f"{new}\n\n## Board\n\n{later}", "2024", "new"))

    def write(request):
        ids = {one["text"]: one["id"] for one in citable(request.data | {"questions": [{"text": f"{old} {later}"}]})}
        [value] = (id for text, id in ids.items() if "Per Holm" in text and id[0] == "F")
        body = {"heading": "Chairs", "text": f"Per Holm came first. [{value}] {later} [{ids[later]}]"}
        return reply({"heading": "Answer", "text": f"{later} [{ids[later]}]", "sections": [body]})

    api.script("write", write)
    engine = new_engine(read_all=True)
    engine.research("Who is the chair of Norland Rail?", docs=docs, preset="fast")
    assert len(json.loads(engine.report(format="json"))["sections"][1]["blocks"]) == 1


def test_a_document_with_no_finding_is_shown_if_it_has_the_questions_words(api, new_engine, records):
    aside = "Skarra Tidal runs a canteen."
    docs = records(page(COST), page(aside, name="canteen"), page("Otters sleep by day.", name="otters"))

    def answer(request):
        if request.task == "gather":
            request.data["documents"] = [one for one in request.data["documents"] if COST in str(one)]
            return reply(REPLIES["gather"](request.data))
        return None

    api.always = answer
    new_engine(read_all=True).research(BUDGET, docs=docs, preset="fast")
    text = shown(api.requests("write")[0])
    assert f"[S1] {aside}" in text and "Otters" not in text
