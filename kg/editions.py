"""Whether a document is a new version of its source."""

from kg.graph import Row
from kg.records import Document


def is_new(document: Document, content: str, versions: list[Row]) -> bool:
    """A file or page that returns to an earlier content is a new version; a record that is loaded again is not.

    Nor is an input that is as it was, even if today's reader makes other passages of it, or finds another date.
    """
    live = (document.path is None or document.uri.startswith("file:")) and document.dated_by != "history"
    is_redated = document.dated_by in ("user", "history")
    same_date = sorted((v for v in versions if v["published"] == document.published), key=lambda v: v["number"])
    rivals = same_date if is_redated else sorted(versions, key=lambda v: (v["dated_by"] != "history", v["number"]))
    if any(_has_same_input(document, version) for version in (rivals[-1:] if live else rivals)):
        return False
    return all(version["hash"] != content for version in (same_date[-1:] if live else same_date))


def _has_same_input(document: Document, version: Row) -> bool:
    if version["input_hash"]:
        return bool(version["input_hash"] == document.input_hash)
    # Format 1 kept no hash of the input. A file that was not touched since it was stored is the same.
    return bool(document.saved_at and version["path"] == document.path and document.saved_at < version["fetched"])
