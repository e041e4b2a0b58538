"""The one pattern for a DOI."""

import re

DOI = re.compile(r"(?:doi:\s*|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S{1,200}?)[.,;]?(?!\S)", re.IGNORECASE)
"""Its group is the DOI, without a prefix before it or the sentence's punctuation after it."""
