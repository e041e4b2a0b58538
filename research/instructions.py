"""Files in which the user types instructions: settings, playbooks and batches of questions."""

import tomllib
from pathlib import Path
from typing import Any

from kg.errors import UsageError

_LOOKALIKES = {"\xa0": "no-break spaces", "“”‘’": "curly quotes"}


def read_typed(path: Path) -> str:
    """The text, with plain line breaks. Only Unicode is read, since a guessed charset would change a key or a path."""
    from research.documents.charsets import unicode_encoding

    try:
        data = path.read_bytes()
        text = data.decode(unicode_encoding(data) or "utf-8")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_toml(text: str, name: str | Path) -> dict[str, Any]:
    """The faulty line is never quoted, since it may hold a key."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # What a word processor or a web page leaves behind looks right in an editor.
        strays = [what for marks, what in _LOOKALIKES.items() if any(mark in text for mark in marks)]
        mend = f"It holds {' and '.join(strays)}: type plain ones there." if strays else "Mend it there."
        raise UsageError(f"{name} is not valid TOML: {error}. {mend}") from None
