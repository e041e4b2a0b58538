"""The Claude Code skill that drives knowhen, and its installation."""

import hashlib
import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Literal

from kg.errors import KnowhenError

NAME = "knowhen"
_FORMER_NAME = "deep-research"
"""Claude Code has a command of its own by this name."""
_SEAL = "\n<!-- Installed by knowhen: {} -->\n"
_SEALED = re.compile("(.*)" + _SEAL.format("[0-9a-f]+"), re.DOTALL)


def text() -> str:
    return files(__name__).joinpath("SKILL.md").read_text(encoding="utf-8")


def location(*, project: bool) -> Path:
    """Where Claude Code looks: in the current folder, or among the user's own settings."""
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    return (Path(".claude") if project else own.expanduser()).absolute() / "skills" / NAME / "SKILL.md"


def install(path: Path, *, force: bool) -> Literal["installed", "updated", "unchanged"]:
    """An earlier release's copy is replaced; one that was edited, only by force."""
    _remove_former(path.parent.with_name(_FORMER_NAME) / path.name)
    wanted = sealed(text())
    found = path.read_text(encoding="utf-8", errors="replace") if path.exists() else None
    if found == wanted:
        return "unchanged"
    if found is not None and not force and not _is_untouched(found):
        raise KnowhenError(f"{path} was edited, or is another skill. Save what you need, then add --force.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # If it is a link, its target is not ours to write.
    path.write_text(wanted, encoding="utf-8")
    return "installed" if found is None else "updated"


def sealed(body: str) -> str:
    """The text with its own digest, by which a later release can tell that nobody has edited it."""
    return body + _SEAL.format(hashlib.sha256(body.encode()).hexdigest()[:16])


def _remove_former(path: Path) -> None:
    if path.is_file() and _is_untouched(path.read_text(encoding="utf-8", errors="replace")):
        path.unlink()
        if not path.parent.is_symlink() and not any(path.parent.iterdir()):
            path.parent.rmdir()


def _is_untouched(found: str) -> bool:
    parts = _SEALED.fullmatch(found)
    return parts is not None and sealed(parts[1]) == found
