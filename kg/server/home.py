"""One server's folder: its store, its password and the record of its last launch."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from kg.server import torn_logs
from kg.server.disk import Say, remove_tree, write_private

USER = "neo4j"
HOST = "127.0.0.1"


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
        for copy in torn_logs.mend(self.data / "transactions", self.data / "torn-logs"):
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
        """It may be cut short at any point, and run again."""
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
