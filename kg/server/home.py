"""One server's folder: its store, its password, its last launch, and the leases of those who use it.

Its files are written to survive a kill. A lease is a locked file, so the system releases it however its holder ends.
"""

import errno
import hashlib
import json
import os
import shutil
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from kg.errors import DatabaseError

Say = Callable[[str], None]


USER = "neo4j"
HOST = "127.0.0.1"

_GRACE_SECONDS = 60

_BLOCK = 512
"""A full disk stops a write at a multiple of this."""
_SEARCHED = 16 * 2**20
"""Several times Neo4j's largest log buffer."""
_UNIQUE = 32
"""The last bytes of a whole log are a time and a checksum, which stand nowhere else. So no commit is ever cut."""


def write_private(path: Path, text: str) -> None:
    """Replace a file whole or not at all, readable by its owner only from its first byte."""
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    with open(draft, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def remove_tree(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


@contextmanager
def locked(path: Path, say: Say, waiting: str) -> Iterator[None]:
    """Hold a lock between processes. If another holds it, say so and wait."""
    from filelock import FileLock, Timeout  # It imports asyncio, which finding a running server does not need.

    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say(waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def require_space(folder: Path, megabytes: int) -> None:
    free = shutil.disk_usage(folder).free // 2**20
    if free < megabytes:
        raise DatabaseError(
            f"The disk that holds {folder} is full: {free} MB are free and Neo4j needs {megabytes}. Free some space."
        )


@contextmanager
def explained(folder: Path, variable: str) -> Iterator[None]:
    """Report a failure to use `folder`, naming the setting that moves it."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DatabaseError(f"The disk that holds {folder} is full. Free some space.") from error
        raise DatabaseError(
            f"Cannot use {error.filename or folder}: {error.strerror or error}. "
            f"Make {folder} a folder that you can write to, or set {variable} to one."
        ) from error


@dataclass(frozen=True)
class Launch:
    """One start of the server. It is recorded before the process exists, so a kill can never orphan that."""

    token: str
    bolt_port: int
    http_port: int
    java: str
    idle_minutes: float
    pid: int | None = None
    watcher_pid: int | None = None
    ready: bool = False
    stopping: bool = False

    @property
    def mark(self) -> str:
        """The argument that only this launch's Java process has."""
        return f"-Dknowhen.launch={self.token}"

    @property
    def watcher_mark(self) -> str:
        return f"watch-{self.token}"

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.bolt_port}"

    @property
    def browser(self) -> str:
        return f"http://{HOST}:{self.http_port}/browser/"


class Home:
    """The paths of one server's folder, and the records kept in it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.data = root / "data"
        self.new_data = root / "data.new"
        """A whole store that is to replace `data`."""
        self.conf = root / "conf"
        self.console_log = root / "logs" / "console.log"
        self.watcher_log = root / "logs" / "watcher.log"
        self.password_file = root / "password"
        self.lock = root / "run" / "control.lock"
        self.leases = root / "run" / "leases"
        self.last_use = root / "run" / "last-use"
        self._launch_file = root / "run" / "launch.json"
        self._unfinished = self.data / "unfinished"

    @property
    def mark(self) -> str:
        """The argument that every server of this folder has."""
        return f"--home-dir={self.root}"

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Neo4j mounts Browser only if there is a web folder.
        for name in ("conf", "data", "logs", "plugins", "import", "web", "run/leases"):
            (self.root / name).mkdir(parents=True, exist_ok=True)

    def read_launch(self) -> Launch | None:
        try:
            return Launch(**json.loads(self._launch_file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None  # A missing or damaged record is replaced at the next start.

    def write_launch(self, launch: Launch) -> Launch:
        write_private(self._launch_file, json.dumps(asdict(launch)))
        return launch

    def read_password(self) -> str | None:
        try:
            return self.password_file.read_text(encoding="utf-8").strip() or None
        except FileNotFoundError:
            return None

    def prepare_store(self, say: Say = lambda _: None) -> None:
        """Make the store of a stopped server fit to start on."""
        self.take_up_new_store()
        if self._unfinished.exists() or not (self.data / "databases").exists():
            # Neo4j cannot always recover a store that it was killed while creating. No command has used this one.
            self._unfinished.touch()
            remove_tree(self.data / "databases")
            remove_tree(self.data / "transactions")
        for copy in mend_torn_logs(self.data / "transactions", self.data / "torn-logs"):
            say(f"Cut a broken write off Neo4j's log. The log as it was is kept as {copy}")
        password = self.read_password()
        if password is None:
            # The system database holds logins and none of the graph. Neo4j makes a new one from the seed below.
            remove_tree(self.data / "databases" / "system")
            remove_tree(self.data / "transactions" / "system")
            password = os.urandom(16).hex()
            write_private(self.password_file, password + "\n")
        (self.data / "dbms").mkdir(exist_ok=True)
        write_private(self.data / "dbms" / "auth.ini", _first_login(password))

    def take_up_new_store(self) -> None:
        """Put a prepared store in the place of the old one. It is safe to cut short and to run again."""
        if self.new_data.exists():
            remove_tree(self.data)
            self.new_data.rename(self.data)

    def finish_store(self) -> None:
        """Record that the store came up, and so may hold data from now on."""
        self._unfinished.unlink(missing_ok=True)

    def bytes_on_disk(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.data):
            for name in names:
                try:
                    total += Path(folder, name).stat().st_size
                except FileNotFoundError:
                    continue  # A running server merges and prunes its files.
        return total


def _first_login(password: str) -> str:
    """What `neo4j-admin dbms set-initial-password` writes, with no second Java and no password in its arguments."""
    rounds, salt = 1024, os.urandom(32)
    digest = salt + password.encode()
    for _ in range(rounds):
        digest = hashlib.sha256(digest).digest()
    return f"{USER}:SHA-256,{digest.hex().upper()},{salt.hex().upper()},{rounds}:\n"


@contextmanager
def hold_lease(home: Home) -> Iterator[None]:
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


def mend_torn_logs(transactions: Path, copies: Path) -> list[Path]:
    """Cut off the repeated data that a kill can leave in the newest logs of each database. The server must be stopped.

    A log is first copied whole into the folder `copies`, and is not cut if that fails. Returns the copies.
    """
    kept = []
    for database in transactions.glob("*/"):
        for pattern in ("neostore.transaction.db.*", "checkpoint.*"):
            if logs := [log for log in database.glob(pattern) if log.suffix[1:].isdecimal()]:
                log = max(logs, key=lambda log: int(log.suffix[1:]))
                if (length := _sound_length(log)) is not None:
                    kept.append(_copy(log, copies / f"{time.strftime('%Y-%m-%dT%H%M%S')}-{database.name}-{log.name}"))
                    os.truncate(log, length)
    return kept


def _copy(log: Path, copy: Path) -> Path:
    copy.parent.mkdir(exist_ok=True)
    partial = copy.with_name("partial")
    try:
        with log.open("rb") as source, partial.open("wb") as target:
            shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())
        return partial.replace(copy)
    finally:
        partial.unlink(missing_ok=True)


def _sound_length(log: Path) -> int | None:
    """Where the repeat begins, if there is one."""
    with log.open("rb") as file:
        start = file.seek(max(log.stat().st_size - _SEARCHED, 0) // _BLOCK * _BLOCK)
        data = file.read()
        ends = range(_BLOCK, len(data) - _UNIQUE + 1, _BLOCK)
        # If all that follows one place repeats earlier bytes, so does all that follows a later one.
        first = bisect_left(ends, True, key=lambda end: data[end:] in data[:end])
        is_torn = first < len(ends) and any(data[-_UNIQUE:])  # A log's header is padded with zeros.
        return start + ends[first] if is_torn else None
