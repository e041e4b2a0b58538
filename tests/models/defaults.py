"""The real default models, shared by the tests that need no graph."""

import os
from pathlib import Path

import platformdirs

from research.models import Models

CACHE = Path(os.environ.get("KNOWHEN_CACHE") or platformdirs.user_cache_path("knowhen"))
models = Models(cache=CACHE)
