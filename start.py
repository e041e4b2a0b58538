"""Set knowhen up in `.venv`, then try it or test it. This needs only Python 3.11 or later and the network.

python start.py example       install what the default models need, and research the corpus in examples/
python start.py test [ARGS]   install everything; run ruff, mypy, import-linter and pytest, which is given ARGS
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
QUESTION = "When will Skarra Tidal open, and why was it delayed?"
DOWNLOAD_MODELS = """
import os
if hasattr(os, "nice"):
    os.nice(10)
from research.config import load
from research.models.loading import download_defaults
download_defaults(load({}).cache)
"""
"""Run at low priority beside the example, which would otherwise wait for Neo4j and then for each model in turn."""
LEFT_OUT = {"sentence-transformers", "torch", "transformers", "playwright", "matplotlib"}
"""Of the light install. They serve other models, rendered pages and plots, and each feature says what to install."""


def run(program: str, *arguments: str) -> int:
    return subprocess.run([str(PROGRAMS / program), *arguments], cwd=ROOT, check=False).returncode


def light_requirements() -> list[str]:
    import tomllib  # Here, so that an older Python gets as far as the message about its age.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [line for line in project["dependencies"] if re.split(r"[^\w.-]", line)[0] not in LEFT_OUT]


def install(kind: str, *steps: list[str]) -> None:
    """Give each step to `pip install`, unless that was done for this very `pyproject.toml`."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    mark, python = VENV / f"installed-{kind}", str(PROGRAMS / "python")
    if mark.is_file() and mark.read_text() == wanted:
        return
    print(f"Installing into {VENV} (once)", file=sys.stderr, flush=True)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not make {VENV}: {error}. On Debian or Ubuntu, install the package python3-venv.")
    pip = ["python", "-m", "pip", "install", "--quiet"]
    uv = ["python", "-m", "uv", "pip", "install", "--quiet", "--python", python]
    # uv is many times faster, but reads none of pip's settings, such as a mirror or its certificate.
    has_mirror = b"index" in subprocess.run([python, "-m", "pip", "config", "list"], capture_output=True).stdout
    by_uv = not has_mirror and not run(*pip, "uv>=0.8") and not any(run(*uv, *step) for step in steps)
    if not by_uv and any(run(*pip, *step) for step in steps):
        sys.exit("pip could not install knowhen. Its message is above; check the network and the free space.")
    mark.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"knowhen needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if sys.argv[1:] == ["example"]:
        install("light", light_requirements(), ["--no-deps", "--editable", "."])
        with subprocess.Popen([PROGRAMS / "python", "-c", DOWNLOAD_MODELS], cwd=ROOT, stderr=subprocess.DEVNULL):
            options = ["--docs", "examples/corpus", "--graph", "example", "--mind", "local"]
            return run("knowhen", "research", QUESTION, *options)
    if sys.argv[1:2] == ["test"]:
        install("all", ["--editable", ".[dev]"])
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each command that a test starts compiles every import.
        checks = [
            ["ruff", "check"],
            ["ruff", "format", "--check"],
            ["mypy"],
            ["lint-imports"],
            ["pytest", "--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder", *sys.argv[2:]],
        ]
        return max(abs(run(*check)) for check in checks)
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
