"""How a session opens: the brief, a clarifying choice, and the plan of an earlier session that asked the same."""

from kg import journal as journals
from kg.errors import BudgetError
from kg.names import stems
from kg.trail import Brief, Plan, Round
from research.language.entities import names
from research.loop.options import Options
from research.loop.session import Context

_SAME_QUESTION = 0.93


def brief(context: Context) -> Brief:
    question, constraints = context.session.question, context.options.constraints
    if earlier := _earlier_round(context):
        return earlier.brief.model_copy(update={"question": question})
    try:
        made = context.mind.brief(question, constraints)
        if len(made.choices) > 1:
            chosen = context.user.choose(made.choices, context.settings.clarify_seconds)
            context.say(f"Taking the question to mean: {chosen}")
            made = context.mind.brief(f"{question} (Meaning: {chosen})", constraints)
    except BudgetError as error:
        raise BudgetError(f"{error} Not even the brief could be made: raise --budget, or use `--mind local`.") from None
    return made.model_copy(update={"question": question})


def earlier_plan(context: Context, last: Round) -> Plan | None:
    """A paid first plan is used again for a question that differs only in wording."""
    earlier = None if last.number else _earlier_round(context)
    return earlier and earlier.plan.model_copy(update={"thought": f"As planned before: {earlier.plan.thought}"})


def _earlier_round(context: Context) -> Round | None:
    if context.thinker.meter is None:
        return None
    question, graph = context.session.question, context.journal.graph
    [vector] = context.memory.embed([question])
    for session, round in journals.similar(graph, Round, vector, least=_SAME_QUESTION, limit=5):
        options = Options.model_validate_json(journals.find_session(graph, session).options)
        alike = (options.mind, options.constraints) == (context.options.mind, context.options.constraints)
        # Embeddings barely tell 3.9 from 3.10, or one name from another.
        same = _particulars(round.brief.question) == _particulars(question)
        if alike and same and not round.brief.choices and not any(task.uri for task in round.plan.tasks):
            return round
    return None


def _particulars(question: str) -> set[str]:
    return {*stems(" ".join(names(question))), *(stem for stem in stems(question) if not stem.isalpha())}
