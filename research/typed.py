"""Files in which the user types instructions: settings, playbooks and batches of questions."""

from pathlib import Path

from kg.errors import UsageError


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
