"""A sentence that cites a disputed fact is marked, unless the model finds that it takes no side."""

import pytest

from kg.belief.beliefs import When
from kg.store import facts
from kg.trail import Brief, Draft, Sentence
from research.minds.protocol import Dossier
from research.report import annex, checking, files
from tests.evaluation import library as ferry
from tests.evaluation.library import quoted, section


@pytest.mark.parametrize(("upheld", "marks"), [([ferry.BUILT, ferry.BUILT_RIVAL], 0), ([ferry.BUILT], 1), ([], 2)])
def test_only_a_sentence_that_takes_a_side_is_marked(engine, upheld, marks):
    library = ferry.library_of(engine)
    library.add(*ferry.ferry_documents())
    sentences = [Sentence(text="Accounts differ.", remark=True), *quoted(ferry.BUILT, ferry.BUILT_RIVAL, ferry.CREW)]
    draft = Draft(sections=(section("Answer", sentences),))
    brief = Brief(question=ferry.QUESTION, questions=())
    dossier = Dossier(brief, {}, {one.id: one for one in facts.by_id(library.graph, draft.cited(), When())}, {})
    asked = {}

    def reword(text, quotes, problem):
        asked[text] = quotes
        return text if text in upheld else None

    checked, _ = checking.check(draft, dossier, engine._memory, reword)
    assert set(asked) == {ferry.BUILT, ferry.BUILT_RIVAL}
    _, context, rival = asked[ferry.BUILT]
    assert "Accounts differ." in context and rival == f"Rival: {ferry.BUILT_RIVAL}"
    text = files.render(library.graph, library.report(annex.extended(checked, dossier).sections), library.embed, "md")
    assert text.count("*(disputed)*") == marks
    assert ("## In dispute" if marks else "<summary>In dispute</summary>") in text
