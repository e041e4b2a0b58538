"""A good report scores well, and each kind of damage lowers the score that is meant to notice it."""

import re
from dataclasses import astuple

import pytest

from evaluation import EXCELLENT, MINIMUM, TARGETS, FactScores, RaceScores, Scores, score
from kg.belief import settle
from kg.journal import Journal, open_session
from kg.trail import Block, Brief, Note, Question, Search, Section, Task
from tests.evaluation import library as ferry
from tests.evaluation.library import good_sections, quoted, said, section


def paraphrased():
    return [
        section(
            "Answer",
            [
                said("A 4,300 kWh battery drives the vessel.", ferry.BATTERY),
                said("Its operator since 2019 has been Tidewater Lines.", ferry.OPERATOR),
                said("Since April 2024, a single ticket has cost 8 euros, up from 6.", ferry.FARE, ferry.OLD_FARE),
            ],
        ),
        section(
            "Power",
            [
                said("Recharging takes just 12 minutes and happens at the north pier.", ferry.CHARGING),
                said("With its 2 electric motors, the boat reaches speeds of 14 knots.", ferry.SPEED),
            ],
            ferry.WORKS,
        ),
        section("Operator", [said("The company keeps 85 sailors employed there.", ferry.CREW)], ferry.RUNS),
        section("Fares", [said("Travel is free for children younger than 7.", ferry.CHILDREN)], ferry.COSTS),
    ]


def rewritten(sections, change):
    """The sections, with `change` applied to the list of all their sentences."""
    sentences = iter(change([one for s in sections for one in s.blocks[0].rows[0]]))
    return [section(s.heading, [next(sentences) for _ in s.blocks[0].rows[0]], *s.questions) for s in sections]


def shuffled(sentences):
    moved = sentences[1:] + sentences[:1]
    return [one.model_copy(update={"facts": other.facts}) for one, other in zip(sentences, moved, strict=True)]


def renumbered(sentences):
    return [
        one.model_copy(update={"text": re.sub(r"\d+", lambda digits: str(int(digits[0]) + 13), one.text)})
        for one in sentences
    ]


def uncited(sentences):
    return [one.model_copy(update={"facts": ()}) for one in sentences]


@pytest.fixture(params=[good_sections, paraphrased])
def sections(request):
    return request.param()


def test_a_good_report_meets_every_target(library, sections):
    scores = library.score(sections)
    assert min(astuple(scores.race)) >= EXCELLENT
    assert scores.grade == "excellent"
    assert all(getattr(scores.fact, name) > target for name, target in TARGETS.items())


@pytest.mark.parametrize("damage", [shuffled, renumbered])
def test_wrong_citations_and_wrong_numbers_lower_accuracy(library, sections, damage):
    scores = library.score(rewritten(sections, damage))
    assert scores.race.accuracy < 0.2
    assert scores.fact.citation_accuracy < 0.2
    assert scores.weakest == "accuracy"
    assert min(scores.race.evidence, scores.race.relevance) > EXCELLENT


def test_stripping_citations_lowers_evidence(library, sections):
    scores = library.score(rewritten(sections, uncited))
    assert scores.race.evidence == scores.race.accuracy == 0
    assert scores.race.relevance > 0.6
    assert scores.grade == "below the minimum"


def test_dropping_a_question_lowers_completeness(library, sections):
    scores = library.score([one for one in sections if ferry.WORKS not in one.questions])
    assert scores.race.completeness < 0.85
    assert scores.weakest == "completeness"
    assert scores.race.accuracy == 1


def test_an_answer_given_to_all_questions_covers_only_those_that_it_speaks_to(library):
    def completeness(*facts):
        return library.score(
            [section("Answer", quoted(*facts), ferry.WORKS, ferry.RUNS, ferry.COSTS)]
        ).race.completeness

    assert completeness(ferry.BATTERY, ferry.OPERATOR, ferry.FARE) == 1
    assert completeness(ferry.BATTERY, ferry.OPERATOR) == 0.667


def test_a_question_of_cause_needs_more_than_one_claim(library):
    def completeness(*facts):
        report = library.report([section("Answer", quoted(*facts), ferry.WORKS)])
        brief = Brief(question=ferry.QUESTION, questions=(Question(text=ferry.WORKS, kind="causal"),))
        return score(library.graph, report.model_copy(update={"brief": brief}), library.embed).race.completeness

    assert completeness(ferry.BATTERY, ferry.BATTERY) == 0.6
    assert completeness(ferry.BATTERY, ferry.CHARGING, ferry.SPEED) == 1


def test_a_question_admitted_to_be_open_is_not_covered(library):
    assert library.score(unknown=(ferry.COSTS,)).race.completeness == pytest.approx(2 / 3, abs=0.01)


def test_a_heading_alone_covers_nothing(library):
    hollow = [*good_sections()[1:3], section("Fares", quoted(*ferry.SOURDOUGH), ferry.COSTS)]
    assert library.score(hollow).race.completeness < MINIMUM


def test_a_slot_is_answered_only_by_its_current_value(engine):
    library = ferry.with_captains(engine)
    asked = Question(text=ferry.CAPTAIN, slots=(ferry.CAPTAIN,))
    unmade = Question(text="Who owns the pier?", slots=("Who owns the pier?",))

    def race(opening, body=(), questions=(asked,), **fields):
        sections = [section("Answer", opening, ferry.CAPTAIN), section("More", body, ferry.CAPTAIN)]
        return library.score(sections, questions=questions, **fields).race

    now, crew = ferry.captain("Cy Wren"), quoted(ferry.CREW)
    assert race([now]).overall == race(quoted(ferry.CY)).overall == 1
    assert race([now], questions=(asked, unmade)).completeness == 0.5
    assert race(crew, [now]).completeness == 0.5
    assert race([now], crew).relevance == 0.75

    for stale in (ferry.captain("Bo Tarn"), *quoted(ferry.BO)):
        assert (race([stale]).completeness, race([stale]).accuracy) == (0, 0)
        assert race([stale], as_of="2022").overall == 1
    missed = race(crew)
    assert (missed.accuracy, missed.evidence) == (1, 1) and missed.overall < MINIMUM

    history = Question(text=ferry.CAPTAIN, kind="temporal", slots=(ferry.CAPTAIN,))
    assert race([now], quoted(ferry.ADA)).accuracy == 0.5
    assert race([now], quoted(ferry.ADA), questions=(history,)).overall == 1


def test_padding_lowers_relevance(library, sections):
    scores = library.score([*sections, section("More", quoted(*ferry.SOURDOUGH) * 2)])
    assert scores.race.relevance < MINIMUM
    assert scores.weakest == "relevance"
    assert scores.race.accuracy == 1


def test_an_empty_report_scores_nothing(library):
    scores = library.score([section("Answer", [])], unknown=(ferry.WORKS,))
    assert {*astuple(scores.race), *astuple(scores.fact)} == {0}
    assert (scores.grade, scores.weakest) == ("below the minimum", "completeness")


@pytest.mark.parametrize(
    ("sentence", "accuracy"),
    [
        (said("The ferry carried 1,200,000 passengers in 2023.", ferry.RIDERS), 1),
        (said("The ferry carried 12 million passengers in 2023.", ferry.RIDERS), 0),
        (said("The ferry is driven by a battery of about 4,400 kWh.", ferry.BATTERY), 1),
        (said("The ferry is driven by a battery of 4,400 kWh.", ferry.BATTERY), 0),
        (said("The ferry is driven by a battery of 43,000 kWh.", ferry.BATTERY), 0),
        (said("Children under 7 do not travel free on the Marlow ferry.", ferry.CHILDREN), 0),
        (said(ferry.BATTERY, ferry.BATTERY, doubtful=True), 0),
        (said(ferry.BATTERY, "A fact that the graph does not hold."), 0),
        (said(ferry.BUILT, ferry.BUILT), 0.5),
        (said(ferry.OLD_FARE, ferry.OLD_FARE), 0),
        (said("In May 2021 a single ticket cost 6 euros.", ferry.OLD_FARE), 1),
        (said(f"{ferry.BUILT[:-1]} or 2018.", ferry.BUILT, ferry.BUILT_RIVAL), 1),
        (said("This suggests that tickets cost more now.", ferry.FARE, ferry.OLD_FARE, inference=True), 1),
        (said("So the cost of a ticket rose by 33%.", ferry.FARE, ferry.OLD_FARE, inference=True), 0.5),
        (said("This suggests that sailors like the battery.", *ferry.SOURDOUGH, inference=True), 0),
    ],
    ids=lambda value: getattr(value, "text", None),
)
def test_the_accuracy_of_one_claim(library, sentence, accuracy):
    assert library.score([section("Answer", [sentence])]).race.accuracy == accuracy


def test_a_needless_citation_is_a_wrong_one(library):
    scores = library.score([section("Answer", [said(ferry.BATTERY, ferry.BATTERY, ferry.SOURDOUGH[0])])])
    assert (scores.race.accuracy, scores.fact.citation_accuracy) == (1, 0.5)


def test_labels_claim_nothing_but_an_uncited_cell_does(library):
    def evidence(price):
        rows = (
            (said("From"), said("Until"), said("Price of a single ticket"), said("What held")),
            (said("1 April 2024"), said("31 March 2031"), price, *quoted(ferry.FARE)),
            (said("Children"), said("now"), said("—"), *quoted(ferry.CHILDREN)),
        )
        lead = Block(kind="paragraph", rows=((said("The fares of the ferry are as follows:"),),))
        return library.score([Section(heading="Fares", blocks=(lead, Block(kind="table", rows=rows)))]).race.evidence

    assert evidence(said("8 euros", ferry.FARE)) == 1
    assert evidence(said("8 euros")) == 0.667


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        (
            "말로 페리는 어떻게 움직이고 요금은 얼마인가?",
            ["이 배는 4300kWh 배터리로 움직인다.", "편도 요금은 8유로다.", "2023년에는 승객 120만 명을 실어 날랐다."],
        ),
        (
            "马洛渡轮如何运行，票价是多少？",
            ["渡轮由4300千瓦时的电池驱动。", "单程票价为8欧元。", "2023年运送了120万名乘客。"],
        ),
        (
            "Wie fährt die Fähre, und was kostet die Überfahrt?",
            [
                "Die Fähre wird von einer Batterie mit 4.300 kWh angetrieben.",
                "Eine einfache Fahrt kostet 8 Euro und ist nicht teuer.",
                "Im Jahr 2023 hat die Fähre 1,2 Millionen Fahrgäste befördert.",
            ],
        ),
    ],
    ids=["Korean", "Chinese", "German"],
)
def test_a_report_in_another_language_than_its_sources(library, question, texts):
    session = open_session(library.graph, question, "")
    task = Task(query="Marlow ferry battery and ticket price", question=question)
    Journal(library.graph, session.id).append(Search(round=1, note=Note(task=task, summary="")), task.query)
    good = [section("A", map(said, texts, (ferry.BATTERY, ferry.FARE, ferry.RIDERS)), question)]

    def race(sections):
        return library.score(sections, question=question, questions=(question,), session=session.id).race

    assert min(astuple(race(good))) >= EXCELLENT
    assert race(rewritten(good, shuffled)).accuracy == race(rewritten(good, renumbered)).accuracy == 0
    assert race([*good, section("B", quoted(*ferry.SOURDOUGH))]).relevance < MINIMUM


def test_korean_padding_is_noticed_though_the_embedder_knows_no_korean(library):
    question = "말로 페리는 어떤 배터리로 운항하는가?"
    on, off = (
        library.score([section("답", quoted(fact), question)], question=question, questions=(question,)).race
        for fact in ferry.KOREAN
    )
    assert (on.relevance, on.accuracy, off.relevance) == (1, 1, 0)


def test_the_scores_of_the_sources(library):
    def fact(*texts, **fields):
        return library.score([section("Answer", quoted(*texts))], **fields).fact

    assert fact(ferry.BATTERY, ferry.SPEED) == FactScores(1, source_diversity=0, recency=1, authority=0.95)
    assert fact(ferry.BATTERY, ferry.OPERATOR) == FactScores(1, source_diversity=0.5, recency=0.5, authority=0.925)
    assert fact(ferry.OPERATOR, as_of="2022").recency == 1
    assert fact(ferry.SOURDOUGH[0]) == FactScores(1, source_diversity=0, recency=0, authority=0.3)


def test_copies_are_one_origin_and_later_events_change_no_score(engine):
    library = ferry.library_of(engine)
    work = {"work_ids": ("doi:10.1000/ferry",)}
    library.add(
        ferry.document("https://arxiv.org/a", "Preprint", "2024", [ferry.BATTERY], **work),
        ferry.document("https://ieee.org/a", "Paper", "2024", [ferry.SPEED], **work),
    )
    report = library.report([section("Answer", quoted(ferry.BATTERY, ferry.SPEED))])
    before = score(library.graph, report, library.embed)
    assert before.fact.source_diversity == 0

    settle.retract_source(library.graph, "https://arxiv.org/a", "withdrawn by its authors")
    library.add(ferry.document("https://medium.com/b", "Blog", "2019", [ferry.SPEED, ferry.CREW]))
    assert score(library.graph, report, library.embed) == before
    assert library.score(report.draft.sections).race.accuracy == 0.5


@pytest.mark.parametrize(
    ("accuracy", "overall", "grade"), [(0.7, 0.91, "excellent"), (0.4, 0.82, "good"), (0, 0.7, "acceptable")]
)
def test_weights_and_grades(accuracy, overall, grade):
    scores = Scores.of(
        RaceScores.of(relevance=1, accuracy=accuracy, completeness=1, evidence=1), FactScores(0, 0, 0, 0)
    )
    assert (scores.race.overall, scores.grade, scores.weakest) == (overall, grade, "accuracy")


def test_a_report_that_answers_half_is_not_good():
    race = RaceScores.of(relevance=1, accuracy=1, completeness=0.5, evidence=1)
    assert Scores.of(race, FactScores(1, 1, 1, 1)).grade == "acceptable"
