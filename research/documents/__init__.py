"""Files, pages and records, read into documents."""

from research.documents.files import Skipped, find_files
from research.documents.readers import read_bytes, read_file, read_text

__all__ = ["Skipped", "find_files", "read_bytes", "read_file", "read_text"]
