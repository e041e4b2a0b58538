"""Set knowhen up in `.venv`, then try it or test it. This needs only Python 3.11 or later and the network.

python start.py example       research the invented corpus in examples/
python start.py test [ARGS]   run ruff, mypy, import-linter and pytest, which is given ARGS
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
QUESTION = "When will Skarra Tidal open, why was it delayed, and does it harm the seals?"


def run(program: str, *arguments: str) -> int:
    return subprocess.run([str(PROGRAMS / program), *arguments], cwd=ROOT, check=False).returncode


def install(extras: str) -> None:
    """Install the project, unless this very `pyproject.toml` was installed before."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    mark = VENV / f"installed{extras}"
    if mark.is_file() and mark.read_text() == wanted:
        return
    print(f"Installing into {VENV}. The first time takes some minutes.", file=sys.stderr, flush=True)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not make {VENV}: {error}. On Debian or Ubuntu, install the package python3-venv.")
    if run("python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"):
        sys.exit("pip could not install knowhen. Its message is above; check the network and the free space.")
    mark.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"knowhen needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if sys.argv[1:] == ["example"]:
        install("")
        return run(
            "knowhen", "research", QUESTION, "--docs", "examples/corpus", "--graph", "example", "--mind", "local"
        )
    if sys.argv[1:2] == ["test"]:
        install("[dev]")
        checks = [
            ["ruff", "check"],
            ["ruff", "format", "--check"],
            ["mypy"],
            ["lint-imports"],
            ["pytest", "--numprocesses=2", "--dist=loadfile", *sys.argv[2:]],
        ]
        return max(abs(run(*check)) for check in checks)
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
