"""Finding and reading playbooks: those that ship with knowhen, and the user's files."""

from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from kg.errors import UsageError
from research.instructions import parse_toml, read_typed
from research.playbooks import definition
from research.playbooks.definition import Playbook

_LARGEST_BYTES = 200_000
_TABLES: dict[str, type[definition.Part]] = {
    "specialists": definition.Specialist,
    "questions": definition.Template,
    "sections": definition.Heading,
    "criteria": definition.Criterion,
    "assumptions": definition.Assumptions,
}


def names() -> list[str]:
    return sorted(one.name.removesuffix(".toml") for one in files(__package__).iterdir() if one.name.endswith(".toml"))


def text_of(given: str | Path) -> str:
    """The TOML of a shipped playbook or of a file. A shipped name wins, so write ./comparison for such a file."""
    if given in names():
        return files(__package__).joinpath(f"{given}.toml").read_text(encoding="utf-8")
    path = Path(given).expanduser()
    if not path.is_file():
        mend = "Check the path." if path.suffix or len(path.parts) > 1 else definition.advice(str(given), names())
        raise UsageError(f"There is no playbook or file {str(given)!r}. {mend}")
    if path.stat().st_size > _LARGEST_BYTES:
        raise UsageError(f"{given} is too large to be a playbook. Check the path.")
    return read_typed(path)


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
        return f"There is no key {key!r}{where}. {definition.advice(str(key), list(table.model_fields))}"
    if first["type"] == "missing":
        return f"The key {key!r} is missing{where}. Add it."
    message = first["msg"].removeprefix("Value error, ").replace("Tuple", "List").replace("tuple", "list")
    if first["type"] != "value_error":
        message = f"{f'Item {key + 1}' if isinstance(key, int) else repr(key)}{where} is wrong. {message}"
    return message if message.endswith((".", "?")) else f"{message}."
