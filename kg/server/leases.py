"""Who is using the server. A lease is a locked file, so the system releases it however its holder ends."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from kg.server.disk import explained
from kg.server.home import Home

_GRACE_SECONDS = 60


@contextmanager
def hold(home: Home) -> Iterator[None]:
    from filelock import FileLock

    path = home.leases / f"{os.getpid()}-{os.urandom(4).hex()}"
    with ExitStack() as held:
        with explained(home.root, "KNOWHEN_HOME"):
            home.create()
            held.enter_context(FileLock(path, thread_local=False))
            home.last_use.touch()
        try:
            yield
        finally:
            # The work is done and the watcher tidies up, so a home that has gone or filled must not fail it now.
            with suppress(OSError):
                home.last_use.touch()
                held.close()
                path.unlink(missing_ok=True)


def idle_seconds(home: Home) -> float:
    """The time since the server was last in use. Clears away the leases of the dead."""
    from filelock import FileLock, Timeout

    for path in list(home.leases.iterdir()):
        try:
            # A young file may be one that its holder has made and is about to lock.
            abandoned = time.time() - path.stat().st_mtime > _GRACE_SECONDS
            with FileLock(path, timeout=0):
                pass
        except FileNotFoundError:
            continue
        except Timeout:
            home.last_use.touch()
            return 0.0
        if abandoned:
            path.unlink(missing_ok=True)
    if not home.last_use.exists():
        home.last_use.touch()
    return time.time() - home.last_use.stat().st_mtime
