"""knowhen: a research engine that remembers.

This is the Python API; begin with `Knowhen`. Each name is imported on first use.
"""

import typing as _typing

if _typing.TYPE_CHECKING:
    from research import *  # noqa: F403
else:
    import research as _research

    __all__ = _research.__all__

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_research, name)

    def __dir__():
        return __all__
