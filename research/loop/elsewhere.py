"""What a report on the user's own documents says of the rest of the graph: that it differs, and never how."""

from kg import facts
from kg.belief import When
from kg.graph import Graph
from kg.trail import Block, Draft, Section, Sentence
from research.presentation import counted

HEADING = "Elsewhere in the graph"


def remark(graph: Graph, draft: Draft, when: When) -> str | None:
    """Compares the cited facts as the sources in scope give them with the same facts as the whole graph does."""
    if graph.narrowed() is None:
        return None
    ours = facts.held(graph, draft.cited(), when)
    whole = facts.held(graph.within(None), ours, when)
    pairs = [(one.fact(when), whole[id].fact(when)) for id, one in ours.items() if one.belief.holds(when)]
    newer = sum(bool(theirs.superseded_by and not own.superseded_by) for own, theirs in pairs)
    contrary = sum(len(theirs.disputed_by) > len(own.disputed_by) for own, theirs in pairs)
    told = [
        f"{what} {counted(number, 'fact')}"
        for what, number in (("have something newer than", newer), ("contradict", contrary))
        if number
    ]
    if not told:
        return None
    return (
        f"Other sources in the graph {' and '.join(told)} cited here. "
        "They are not among the documents given, so they are not quoted; `--sources graph` brings them in."
    )


def noted(draft: Draft, remark: str | None) -> Draft:
    if remark is None:
        return draft
    block = Block(kind="paragraph", rows=((Sentence(text=remark, remark=True),),))
    return draft.model_copy(update={"sections": (*draft.sections, Section(heading=HEADING, blocks=(block,)))})


def remark_of(draft: Draft) -> str | None:
    return next((one.blocks[0].rows[0][0].text for one in draft.sections if one.heading == HEADING), None)
