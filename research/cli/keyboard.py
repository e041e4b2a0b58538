"""Lines typed at the terminal, with a time limit that works on every platform."""

import os
import queue
import sys
import threading
from functools import cached_property


class Keyboard:
    def line(self, seconds: float | None = None) -> str | None:
        """The next line, or None if the time runs out or input has ended."""
        try:
            typed = self._lines.get(timeout=seconds)
        except queue.Empty:
            return None
        if typed is None:
            self._lines.put(None)
        return typed

    @cached_property
    def _lines(self) -> "queue.Queue[str | None]":
        """Reading starts with the first question, so a run that asks nothing can go to the background."""
        lines: queue.Queue[str | None] = queue.Queue()

        def read() -> None:
            # `sys.stdin` itself has a lock, and a thread that waits inside it would abort Python's exit.
            while typed := os.read(sys.stdin.fileno(), 4096):
                for line in typed.decode(sys.stdin.encoding, errors="replace").splitlines():
                    lines.put(line.strip())
            lines.put(None)

        threading.Thread(target=read, daemon=True).start()
        return lines
