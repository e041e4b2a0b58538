"""What a playbook declares, the rules that make it sound, and reading one from its file."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from kg.errors import UsageError
from kg.trail import Role
from research.config import parse_toml, read_user_file

InputName = Literal["price", "unit_cost", "fixed_costs", "investment", "volume", "growth"]
Form = Literal["evidence", "papers", "themes", "timeline", "disputes", "comparison", "projection"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]
Name = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,40}$")]

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_PLACEHOLDERS = ("topic", "name", "option", "criterion")
_RESERVED_HEADINGS = ("Answer", "Summary", "What changed", "In dispute", "Still unknown", "Sources")


class Declaration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Template(Declaration):
    """A question as the local mind asks it. Claude takes it as an example."""

    label: Text
    ask: Text
    cues: tuple[Text, ...] = ()
    """A finding answers it only if it has one of these words."""
    figure: bool = False
    """A finding answers it only if it gives a number."""
    names_from: Text | None = None
    """The label of an earlier question, whose findings give each {name}, or each {option} if the user gave none."""
    input: InputName | None = None
    """The input of the projection that a finding may supply."""
    screens: bool = False
    """It screens the whole library. The other questions are then put only to the papers that it includes."""
    role: Role = "web"

    @property
    def placeholders(self) -> set[str]:
        return set(PLACEHOLDER.findall(self.ask))

    @property
    def is_cell(self) -> bool:
        return "criterion" in self.placeholders

    @property
    def is_for_code(self) -> bool:
        """Code makes a table of its findings, so code words it with either mind."""
        return self.is_cell or self.screens or bool(self.input)

    @model_validator(mode="after")
    def _fillable(self) -> Self:
        for placeholder in sorted(self.placeholders):
            _known(placeholder, _PLACEHOLDERS, f"{self.ask!r} has the unknown placeholder")
        ranges = self.placeholders & {"name", "option"}
        if self.screens and ranges:
            raise ValueError(f"{self.ask!r} screens the library, so it can have only a {{topic}}")
        if self.is_cell and "option" not in ranges:
            raise ValueError(f"{self.ask!r} has a {{criterion}} but no {{option}}. Add one")
        if len(ranges) > 1 or not (ranges or "topic" in self.placeholders):
            raise ValueError(f"{self.ask!r} must have a {{topic}}, or else either a {{name}} or an {{option}}")
        if bool(ranges) != bool(self.names_from):
            raise ValueError(f"{self.ask!r} needs both or neither of `names_from` and a {{name}} or an {{option}}")
        return self


class Specialist(Declaration):
    name: Name
    purpose: Text
    inputs: tuple[Text, ...] = ()
    outputs: tuple[Text, ...] = Field(min_length=1)
    depends_on: tuple[Name, ...] = ()
    judgement: Text | None = None
    """What part of its work evidence alone cannot do. The local mind says that it left this undone."""
    questions: tuple[Template, ...] = Field(min_length=1, max_length=12)

    @property
    def tabulates(self) -> bool:
        return any(template.is_cell for template in self.questions)


class Heading(Declaration):
    heading: Text
    specialists: tuple[Name, ...] = Field(min_length=1)
    form: Form = "evidence"


class Criterion(Declaration):
    name: Text
    cues: tuple[Text, ...] = ()
    default: bool = False
    """It is a column when the user names no criteria."""


class Assumptions(Declaration):
    """What a projection takes for an input that nobody stated and no source gave."""

    price: float = Field(gt=0)
    unit_cost_share: float = Field(ge=0)
    """As a share of the price, so that it keeps in proportion to any price."""
    fixed_costs: float = Field(ge=0)
    investment: float = Field(ge=0)
    volume: float = Field(gt=0)
    growth: float = Field(gt=-100, le=10_000)
    years: int = Field(default=5, ge=1, le=10)


class Playbook(Declaration):
    name: Name
    description: Text
    specialists: tuple[Specialist, ...] = Field(min_length=1, max_length=20)
    sections: tuple[Heading, ...] = Field(min_length=1)
    criteria: tuple[Criterion, ...] = ()
    assumptions: Assumptions | None = None

    @property
    def screens(self) -> bool:
        return any(template.screens for one in self.specialists for template in one.questions)

    def specialist(self, name: str) -> Specialist:
        return next(one for one in self.specialists if one.name == name)

    def stages(self) -> list[list[Specialist]]:
        """The specialists by stage. Each depends only on earlier stages, so those of a stage work side by side."""
        sorter = TopologicalSorter({one.name: one.depends_on for one in self.specialists})
        sorter.prepare()
        stages = []
        while ready := sorter.get_ready():
            stages.append([one for one in self.specialists if one.name in ready])
            sorter.done(*ready)
        return stages

    def upstream(self, specialist: Specialist) -> list[Specialist]:
        """All that it depends on, directly or not."""
        names = list(specialist.depends_on)
        for name in names:  # The list grows as it is walked.
            names += [other for other in self.specialist(name).depends_on if other not in names]
        return [one for one in self.specialists if one.name in names]

    @model_validator(mode="after")
    def _sound(self) -> Self:
        self._check_specialists()
        self._check_sections()
        return self

    def _check_specialists(self) -> None:
        names = [one.name for one in self.specialists]
        _once(names, "Two specialists are named")
        _once((template.ask for one in self.specialists for template in one.questions), "Two questions ask")
        for one in self.specialists:
            for name in one.depends_on:
                _known(name, names, f"The specialist {one.name!r} depends on the unknown")
        try:
            self.stages()
        except CycleError as error:
            cycle = " needs ".join(reversed(error.args[1]))
            raise ValueError(f"The specialists form a cycle: {cycle}. Take one out of `depends_on`") from None
        for one in self.specialists:
            if one.depends_on and any(template.screens for template in one.questions):
                raise ValueError(f"{one.name!r} screens the library, so it works first. Take out its `depends_on`")
            labels = [template.label for other in self.upstream(one) for template in other.questions]
            for label in filter(None, (template.names_from for template in one.questions)):
                _known(label, labels, f"No specialist that {one.name!r} depends on has a question labelled")

    def _check_sections(self) -> None:
        _once((section.heading for section in self.sections), "Two sections are headed")
        _once((name for section in self.sections for name in section.specialists), "Two sections report on")
        for section in self.sections:
            if section.heading in _RESERVED_HEADINGS:
                raise ValueError(f"knowhen writes the section {section.heading!r} itself. Choose another heading")
            for name in section.specialists:
                _known(
                    name, [one.name for one in self.specialists], f"{section.heading!r} names the unknown specialist"
                )
            cells = sum(
                template.is_cell for name in section.specialists for template in self.specialist(name).questions
            )
            if cells != (section.form == "comparison"):
                raise ValueError(
                    f'{section.heading!r} needs both or neither of form = "comparison" and one question with a '
                    "{criterion}"
                )
            screens = sum(one.screens for name in section.specialists for one in self.specialist(name).questions)
            if screens != (section.form == "papers"):
                raise ValueError(
                    f'{section.heading!r} needs both or neither of form = "papers" and one question with screens = true'
                )
            if section.form == "comparison" and not any(criterion.default for criterion in self.criteria):
                raise ValueError(f"{section.heading!r} is a comparison. Add [[criteria]], some with default = true")
            if section.form == "projection" and not self.assumptions:
                raise ValueError(f"{section.heading!r} is a projection. Add a table of [assumptions]")
        reported = {name for section in self.sections for name in section.specialists}
        for one in self.specialists:
            if not any(one in (other, *self.upstream(other)) for other in map(self.specialist, reported)):
                raise ValueError(f"Nothing uses the specialist {one.name!r}. Name it in a section")


INPUTS: tuple[InputName, ...] = get_args(InputName)


def advice(typed: str, known: Collection[str]) -> str:
    """What to write in place of an unknown name."""
    nearest = difflib.get_close_matches(typed, known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use {', '.join(known)}." if known else "Leave it out."


def _known(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        raise ValueError(f"{complaint} {name!r}. {advice(name, known)}")


def _once(names: Iterable[str], complaint: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{complaint} {name!r}. Keep one")


_LARGEST_BYTES = 200_000
_TABLES: dict[str, type[Declaration]] = {
    "specialists": Specialist,
    "questions": Template,
    "sections": Heading,
    "criteria": Criterion,
    "assumptions": Assumptions,
}


def shipped_names() -> list[str]:
    return sorted(one.name.removesuffix(".toml") for one in files(__package__).iterdir() if one.name.endswith(".toml"))


def text_of(given: str | Path) -> str:
    """The TOML of a shipped playbook or of a file. A shipped name wins, so write ./comparison for such a file."""
    if given in shipped_names():
        return files(__package__).joinpath(f"{given}.toml").read_text(encoding="utf-8")
    path = Path(given).expanduser()
    if not path.is_file():
        mend = "Check the path." if path.suffix or len(path.parts) > 1 else advice(str(given), shipped_names())
        raise UsageError(f"There is no playbook or file {str(given)!r}. {mend}")
    if path.stat().st_size > _LARGEST_BYTES:
        raise UsageError(f"{given} is too large to be a playbook. Check the path.")
    return read_user_file(path)


def load(given: str | Path) -> Playbook:
    try:
        return Playbook.model_validate(parse_toml(text_of(given), given))
    except ValidationError as error:
        raise UsageError(f"The playbook {given} cannot be used. {_complaint(error)}") from None


def _complaint(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the misspelling is the cause.
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    *owner, key = first["loc"] or ("",)
    place = " ".join(str(step + 1) if isinstance(step, int) else step for step in owner)
    where = f" in {place}" if place else ""
    if first["type"] == "extra_forbidden":
        table = next((_TABLES[step] for step in reversed(owner) if isinstance(step, str)), Playbook)
        return f"There is no key {key!r}{where}. {advice(str(key), list(table.model_fields))}"
    if first["type"] == "missing":
        return f"The key {key!r} is missing{where}. Add it."
    message = first["msg"].removeprefix("Value error, ").replace("Tuple", "List").replace("tuple", "list")
    if first["type"] != "value_error":
        message = f"{f'Item {key + 1}' if isinstance(key, int) else repr(key)}{where} is wrong. {message}"
    return message if message.endswith((".", "?")) else f"{message}."
