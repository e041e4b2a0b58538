"""knowhen: a research engine that remembers.

What `__all__` names is the Python API. Each name is imported on first use, so that `knowhen --help` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_EXPORTS = {
    "evaluation": "Scores",
    "kg.archive": "Exported Imported",
    "kg.errors": "BudgetError DatabaseError DocumentError FormatError KnowhenError ModelError NotFoundError "
    "SourceError UsageError",
    "kg.store.facts": "Change Shift",
    "kg.graph": "GraphSummary",
    "kg.records": "Evidence Fact Source",
    "kg.store.reindexing": "Reindexed",
    "kg.store.slot_states": "Value",
    "kg.trail": "Action Gap Plan Task",
    "research.answers.ask": "Answer Verdict",
    "research.answers.upkeep": "Moved Watched",
    "research.api": "Knowhen",
    "research.documents": "Skipped",
    "research.loop.state": "Status",
    "research.types": "Added Edit FoundPassage Refreshed Research SessionSummary Why",
    "research.ui": "Progress User",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if TYPE_CHECKING:
    from evaluation import Scores as Scores
    from kg.archive import Exported as Exported
    from kg.archive import Imported as Imported
    from kg.errors import BudgetError as BudgetError
    from kg.errors import DatabaseError as DatabaseError
    from kg.errors import DocumentError as DocumentError
    from kg.errors import FormatError as FormatError
    from kg.errors import KnowhenError as KnowhenError
    from kg.errors import ModelError as ModelError
    from kg.errors import NotFoundError as NotFoundError
    from kg.errors import SourceError as SourceError
    from kg.errors import UsageError as UsageError
    from kg.graph import GraphSummary as GraphSummary
    from kg.records import Evidence as Evidence
    from kg.records import Fact as Fact
    from kg.records import Source as Source
    from kg.store.facts import Change as Change
    from kg.store.facts import Shift as Shift
    from kg.store.reindexing import Reindexed as Reindexed
    from kg.store.slot_states import Value as Value
    from kg.trail import Action as Action
    from kg.trail import Gap as Gap
    from kg.trail import Plan as Plan
    from kg.trail import Task as Task
    from research.answers.ask import Answer as Answer
    from research.answers.ask import Verdict as Verdict
    from research.answers.upkeep import Moved as Moved
    from research.answers.upkeep import Watched as Watched
    from research.api import Knowhen as Knowhen
    from research.documents import Skipped as Skipped
    from research.loop.state import Status as Status
    from research.types import Added as Added
    from research.types import Edit as Edit
    from research.types import FoundPassage as FoundPassage
    from research.types import Refreshed as Refreshed
    from research.types import Research as Research
    from research.types import SessionSummary as SessionSummary
    from research.types import Why as Why
    from research.ui import Progress as Progress
    from research.ui import User as User
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name):
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__():
        return sorted({*globals(), *__all__})
