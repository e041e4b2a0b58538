"""Files, pages and records, read into documents."""

from research.documents.folders import find_files
from research.documents.readers import read_bytes, read_file
from research.documents.sentences import sentence_spans
from research.documents.skipped import Skipped
from research.documents.texts import read_text

__all__ = ["Skipped", "find_files", "read_bytes", "read_file", "read_text", "sentence_spans"]
