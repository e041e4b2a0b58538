"""Work done side by side, in a way that an interruption does not have to wait for."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(work: Callable[[T], R], items: Sequence[T], at_once: int) -> list[R]:
    """The results in order. An error is raised only when all the work has ended, so none goes unrecorded.

    Each item is worked on in a copy of the caller's context, so what it pays lands on the caller's tally.
    """
    if not items:
        return []
    pool = ThreadPoolExecutor(at_once)
    try:
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        wait(futures)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [future.result() for future in futures]
