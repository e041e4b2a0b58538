"""Reviewer rounds and the citation check, as a session runs them."""

import pytest

from kg.trail import Block, Brief, Draft, Report, Section, Sentence
from research.language.checks import follows
from research.minds.protocol import Dossier
from research.report import checking
from tests.claude import replies
from tests.loop.world import BUDGET, COST, DELAY, planned, texts, trail
from tests.standins.anthropic_api import reply, status

MISSED = "Why was the opening of Skarra Tidal delayed?"


@pytest.fixture
def docs(records):
    return records({"uri": "money", "text": COST}, {"uri": "delay", "text": DELAY})


def scored(score, *missing):
    questions = [{"text": text, "kind": "causal"} for text in missing]
    return reply({"score": score, "notes": [f"Mend fault {score}."], "missing": questions})


def writing(*sentences):
    """Writes these sentences. Each is its text, the words of the fact that it cites, and whether it is inferred."""

    def write(request):
        def cite(words):
            return [fact["id"] for fact in replies.citable(request.data) if words and words in fact["text"]]

        row = [replies.sentence(text, *cite(words), inference=inferred) for text, words, inferred in sentences]
        return reply({"heading": "Answer", "text": " ".join(row), "unanswered": []})

    return write


def numbered(n):
    return writing((COST, "budget", False), (f"This suggests draft {'abcd'[n]}.", "budget", True))


@pytest.mark.parametrize(
    ("scores", "kept"), [([9], "a"), ([6, 9], "b"), ([7, 8, 5], "b"), ([5, 6, 7], "d"), ([4, 4, 4, 3], "c")]
)
def test_a_draft_is_revised_until_it_passes_and_the_best_is_kept(scores, kept, api, claude, docs):
    api.script("write", *map(numbered, range(4)))
    api.script("review", *map(scored, scores))
    done = claude.research(BUDGET, docs=docs, preset="deep", max_rounds=1, constraints=["Be brief."])
    notes = [request.data.get("review_notes") for request in api.requests("write")]
    assert notes == [None, *([f"Mend fault {score}."] for score in scores[:3] if score < 9)]
    assert api.requests("review")[0].data["constraints"] == "Be brief."
    assert f"draft {kept}." in claude.report()
    assert [review.score for review in trail(claude, done.session, Report)[-1].reviews] == scores


def test_a_draft_under_five_goes_back_to_research(api, claude, docs):
    api.script("plan", planned("Skarra Tidal budget", "price of copper", "history of chess"), planned(), planned())
    api.script("review", scored(3, MISSED))
    done = claude.research(BUDGET, docs=docs)
    tasks = [request.task for request in api.requests()]
    assert "plan" in tasks[tasks.index("review") :]
    assert {question.text: question.facts > 0 for question in claude.status().questions} == {BUDGET: True, MISSED: True}
    assert DELAY in texts(done)


def test_a_sentence_that_fails_the_check_is_rewritten_marked_or_dropped(api, claude, docs):
    sentences = [
        (COST, "budget", False),
        ("The budget of Skarra Tidal is £16 million.", "budget", False),
        ("Skarra Tidal has a budget of £75 million.", "budget", False),
        ("The budget of Skarra Tidal was praised by the islanders.", "budget", False),
        ("Skarra Tidal is the largest station in the north.", "", False),
        ("This suggests a costly project.", "budget", True),
        ("This suggests a cost of £90 million by 2030.", "budget", True),
        ("A tenth of it would be £6.1 million.", "budget", True),
        ("The budget of Skarra Tidal is £6.1 million.", "budget", False),
    ]
    mended = "Skarra Tidal's budget is £61 million."

    def answer(request):
        if request.task == "reword" and "£6.1" in request.data["sentence"]:
            return reply({"working": "", "supported": True, "sentence": ""})
        if request.task == "reword":
            return reply({"sentence": mended}) if "£16" in request.data["sentence"] else status(402)
        return writing(*sentences)(request) if request.task == "write" else None

    api.always = answer
    done = claude.research(BUDGET, docs=docs, preset="fast", max_rounds=1)
    published = {one.text: one.doubtful for one in trail(claude, done.session, Report)[-1].draft.sentences()}
    assert published == {
        COST: False,
        mended: False,
        sentences[3][0]: True,
        sentences[5][0]: False,
        sentences[6][0]: True,
        sentences[7][0]: False,
    }
    assert done.checked == {"passed": 3, "rewritten": 1, "marked": 2, "dropped": 2}
    assert done.dropped == {"uncited sentences": 1}
    assert "islanders. *(unconfirmed)* [1" in claude.report()


@pytest.mark.parametrize("tally", ["Its budget has been given in two sources.", "It has a two-year budget."])
def test_a_figure_in_words_that_no_quote_gives_is_published_as_an_inference(tally, api, claude, docs):
    api.script("write", writing((tally, "budget", False)))
    api.script("reword", reply({"working": "1 + 1", "supported": True, "sentence": ""}))
    done = claude.research(BUDGET, docs=docs, preset="fast", max_rounds=1)
    [published] = trail(claude, done.session, Report)[-1].draft.sentences()
    assert (published.text, published.inference, published.doubtful) == (tally, True, False)
    assert "it is an inference" in api.requests("reword")[0].data["problem"]


@pytest.mark.parametrize(("upheld", "mark"), [(True, "source dated 2020"), (False, "out of date, source dated 2020")])
def test_the_model_says_whether_a_replaced_value_reads_as_todays(upheld, mark, api, new_engine, records):
    old, new = "The chair of Norland Rail is Per Holm.", "The chair of Norland Rail is Ida Voss."
    docs = records({"uri": "a", "text": old, "published": "2020"}, {"uri": "b", "text": new, "published": "2024"})

    def answer(request):
        if request.task == "write":
            ids = {fact["text"]: fact["id"] for fact in replies.citable(request.data)}
            return reply({"heading": "Answer", "text": f"{new} [{ids[new]}]\n\n{old} [{ids[old]}]"})
        return reply({"supported": upheld, "sentence": ""}) if request.task == "reword" else None

    api.always = answer
    engine = new_engine(read_all=True)
    engine.research("Who is the chair of Norland Rail?", docs=docs, preset="fast")
    [asked] = api.requests("reword")
    assert asked.data["sentence"] == old and "Ida Voss" in asked.data["quotes"][-1]
    assert f"{old} *({mark})* [1]" in engine.report()


@pytest.mark.parametrize(("months", "kept"), [(14, True), (20, False)])
def test_a_pause_in_a_list_is_worked_out_from_the_items_around_it(local, records, months, kept):
    said = {
        "2023-07-26": "Norland Rail raised its fares sharply.",
        "2024-01-31": "The board of Norland Rail decided to wait for more data.",
        "2024-09-18": "Norland Rail cut the price of its season tickets.",
    }
    local.add(records(*({"uri": day, "text": text, "published": day} for day, text in said.items())))
    facts = {fact.id: fact for fact in local.facts()}
    ids = {fact.evidence[0].quote: id for id, fact in facts.items()}
    rise, wait, fall = (Sentence(text=text, facts=(ids[text],)) for text in said.values())
    pause = wait.model_copy(update={"text": f"Almost {months} months at the peak: {wait.text}"})
    draft = Draft(
        sections=(Section(heading="Answer", blocks=(Block(kind="list", rows=((rise,), (pause,), (fall,))),)),)
    )
    dossier = Dossier(Brief(question="How have fares moved?", questions=()), {}, facts, {})
    checked, _ = checking.check(draft, dossier, local._memory, lambda text, *_: text)
    found = [(set(one.facts), one.inference) for one in checked.sentences() if one.text == pause.text]
    assert found == [(set(facts), True)] * kept


def test_the_check_is_shown_where_a_document_names_its_publisher(api, new_engine, records):
    found, credit = "We found that the ferry of Skarra is late.", "This study was published by Tidewatch."

    def answer(request):
        if request.task == "write":
            [id] = [fact["id"] for fact in replies.citable(request.data) if fact["text"] == found]
            return reply({"heading": "Answer", "text": f"The ferry of Skarra is late, says Tidewatch. [{id}]"})
        return None

    api.always = answer
    docs = records({"uri": "study", "text": f"{found} {credit}"})
    new_engine(read_all=True).research("Is the ferry of Skarra late?", docs=docs, preset="fast")
    assert f"Context: Elsewhere the same document says: {credit}" in api.requests("reword")[0].data["quotes"]


def test_a_tally_adds_up_and_a_range_does_not():
    assert follows("12", "Three of the 12 voters dissented.", ["It passed by a 9 – 3 vote."])
    assert not follows("12", "It has 12 members.", ["It may have 3 – 9 members."])


def test_a_periods_label_is_dated_by_another_citation_and_a_long_heading_stands(local, records):
    rise, fall = "Fares rose in March 2020.", "Fares fell in June 2022."
    local.add(records({"uri": "rise", "text": rise}, {"uri": "fall", "text": fall}))
    facts = {fact.id: fact for fact in local.facts()}
    first, second = (next(id for id in facts if facts[id].evidence[0].quote == text) for text in (rise, fall))
    labelled = Sentence(text="March 2020 to June 2022: Fares rose.", facts=(first,), inference=True)
    items = ((labelled,), (Sentence(text=fall, facts=(second,)),))
    header = (Sentence(text="Fare"), Sentence(text="Monthly adult rail and harbour ferry fare trend"))
    blocks = (Block(kind="list", rows=items), Block(kind="table", rows=(header, (header[0], items[1][0]))))
    dossier = Dossier(Brief(question="How have fares moved?", questions=()), {}, facts, {})
    draft = Draft(sections=(Section(heading="Answer", blocks=blocks),))
    refused, _ = checking.check(draft, dossier, local._memory, lambda *_: None)
    checked, counts = checking.check(draft, dossier, local._memory, lambda text, *_: text)
    assert refused.sentences()[0].doubtful
    assert (checked.sentences()[0].facts, counts["marked"], counts["dropped"]) == ((first, second), 0, 0)


def test_a_table_keeps_its_shape_and_its_labels_claim_nothing(local, docs):
    local.add(docs)
    facts = {fact.id: fact for fact in local.facts()}
    [cost] = [id for id, fact in facts.items() if fact.text == COST]

    def row(*cells):
        return tuple(Sentence(text=text, facts=(cost,) if text.startswith("£") else ()) for text in cells)

    rows = (
        row("Station", "Budget"),
        row("Skarra Tidal", "£61 million"),
        row("Skarra Tidal went bankrupt after a fraud.", "£99 million"),
        row("Skarra Tidal", "unaffordable"),
    )
    wrong = Block(kind="paragraph", rows=(row("£7 billion was spent.", "It was all wasted."),))
    sections = (
        Section(heading="Answer", blocks=(Block(kind="table", rows=rows),)),
        Section(heading="Waste", blocks=(wrong,), questions=("What was wasted?",)),
    )
    dossier = Dossier(Brief(question=BUDGET, questions=()), {}, facts, {})
    draft, _ = checking.check(Draft(sections=sections), dossier, local._memory, lambda *_: None)
    [section] = draft.sections
    kept = [[cell.text for cell in cells] for cells in section.blocks[0].rows]
    assert kept == [["Station", "Budget"], ["Skarra Tidal", "£61 million"], ["—", "—"], ["Skarra Tidal", "—"]]
    assert not any(sentence.doubtful for sentence in draft.sentences())
    assert draft.unknown == ("What was wasted?",)


def test_when_claude_cannot_write_or_finds_no_answer_the_report_says_so(api, claude, docs):
    api.script("write", status(402))
    done = claude.research(BUDGET, docs=docs, preset="fast", max_rounds=1)
    assert COST in texts(done)
    assert "this report is extractive" in claude.report()

    api.script("write", reply({"heading": "Answer", "text": "", "unanswered": ["Q1"]}))
    assert not claude.research("Who set the budget of Skarra Tidal?", docs=docs, preset="fast", max_rounds=1).facts
    assert "Nothing was found that answers this question." in claude.report()


def test_a_question_in_chinese_keeps_its_findings_in_either_language(api, claude, records):
    chinese = "斯卡拉潮汐电站的预算由国家能源补助支付三分之二。"
    docs = records({"uri": "en", "text": COST, "published": "2023-04-02"}, {"uri": "zh", "text": chinese})
    queries = ("Skarra Tidal budget", "斯卡拉潮汐电站的预算", "国家能源补助支付多少")
    translated = "截至2023年4月，该电站的预算为6100万英镑。"
    api.script("plan", planned(*queries))
    api.script(
        "write",
        writing((translated, "budget", False), ("预算为7100万英镑。", "budget", False), (chinese, "补助", False)),
    )
    api.script("reword", status(402))
    done = claude.research("斯卡拉潮汐电站的预算是多少？", docs=docs, preset="fast", max_rounds=1)
    assert claude.status().questions[0].searches == 3
    assert set(texts(done)) == {COST, chinese}
    assert translated in claude.report()
    assert "7100" not in claude.report()
