"""Whose each question is, what it is for, and what a specialist is handed by those that it depends on."""

from collections.abc import Collection, Sequence

from kg.trail import Brief, Question, Task
from research.minds.ordering import best_first, nearest
from research.minds.protocol import Dossier
from research.playbooks.definition import InputName, Playbook, Specialist, Template


def asked_by(specialists: Collection[str], brief: Brief) -> list[Question]:
    """A question that a planner or a reviewer added belongs to the specialist who asked the likest one."""
    owners = {question.text: question.remit.specialist for question in brief.questions if question.remit}
    return [question for question in brief.questions if owners[nearest(question.text, list(owners))] in specialists]


def handed_to(playbook: Playbook, specialists: Sequence[Specialist], dossier: Dossier) -> list[str]:
    """The findings of all that they depend on, best first."""
    earlier = {other.name for one in specialists for other in playbook.upstream(one)}
    return best_first(dossier, [question.text for question in asked_by(earlier, dossier.brief)])


def first_task(question: Question) -> Task:
    query, role = (question.remit.query, question.remit.role) if question.remit else (question.query, "web")
    return Task(query=query, question=question.text, role=role, focus=question.text)


def label_of(question: Question) -> str:
    return question.remit.label if question.remit else question.text


def template_of(playbook: Playbook, question: Question) -> Template | None:
    templates = playbook.specialist(question.remit.specialist).questions if question.remit else ()
    return next((one for one in templates if one.label == label_of(question)), None)


def input_of(playbook: Playbook, question: Question) -> InputName | None:
    template = template_of(playbook, question)
    return template.input if template else None


def screens(playbook: Playbook, question: Question) -> bool:
    template = template_of(playbook, question)
    return bool(template and template.screens and question.remit and question.remit.cues == template.cues)


def is_prose(playbook: Playbook, question: Question) -> bool:
    """Whether its findings go in the text, and not in a table."""
    return not ((question.remit and question.remit.cell) or input_of(playbook, question) or screens(playbook, question))


def unanswered_labels(playbook: Playbook, questions: Sequence[Question], answered: Sequence[str]) -> list[str]:
    """The labels under which no question was answered."""
    covered = {label_of(question) for question in questions if question.text in answered}
    labels = dict.fromkeys(label_of(question) for question in questions if is_prose(playbook, question))
    return [f"“{label}”" for label in labels if label not in covered]
