"""The dependencies that a project's manifests declare."""

import ast
import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from packaging.requirements import Requirement

Declared = Iterator[tuple[str, str, str]]
"""Each dependency's name, its versions, and its group if it is not needed to run the project."""

_REQUIREMENTS = re.compile(r"(?:^|/)(?:[^/]*requirements[^/]*|requirements/[^/]+)\.(?:txt|in)$")
_NO_GROUP = ("requirements", "base", "common", "main", "prod", "production")
"""Any other word in such a file's name, like "dev", names a group."""


def reader_for(path: str) -> Callable[[str], Declared] | None:
    """A reader raises `ValueError`, or the like, for a manifest that it cannot read whole."""
    if not _REQUIREMENTS.search(path):
        return _READERS.get(path.rpartition("/")[2])
    words = re.findall(r"[a-z0-9]+", path.rpartition("/")[2].lower())[:-1]
    return partial(_requirements, group=" ".join(word for word in words if word not in _NO_GROUP))


def _python(lines: Iterable[object], group: str = "") -> Declared:
    for line in lines:
        if isinstance(line, str):
            needed = Requirement(line)
            yield needed.name, str(needed.specifier), group


def _lines(text: str) -> list[str]:
    """Without comments, options and hashes."""
    lines = (re.split(r"(?:^|\s)(?:#|--)", line)[0].strip() for line in text.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("-")]


def _requirements(text: str, group: str) -> Declared:
    for line in _lines(text) + re.findall(r"(?m)^(?:-e|--editable)[ =]+(\S+)", text):
        if re.match(r"[./]|[\w+]+://", line):
            yield line.rpartition("#egg=")[2], "", group
        else:
            yield from _python([line], group)


def _table(table: Mapping[str, Any], group: str = "") -> Declared:
    for name, wanted in table.items():
        yield name, str(wanted.get("version", "")) if isinstance(wanted, dict) else str(wanted), group


def _pyproject(text: str) -> Declared:
    data = tomllib.loads(text)
    project, poetry = data.get("project", {}), data.get("tool", {}).get("poetry", {})
    yield from _python(project.get("dependencies", ()))
    for group, lines in (*project.get("optional-dependencies", {}).items(), *data.get("dependency-groups", {}).items()):
        yield from _python(lines, group)
    yield from _python(data.get("build-system", {}).get("requires", ()), "build")
    yield from (one for one in _table(poetry.get("dependencies", {})) if one[0] != "python")
    yield from _table(poetry.get("dev-dependencies", {}), "dev")
    for group, table in poetry.get("group", {}).items():
        yield from _table(table.get("dependencies", {}), group)


def _setup_cfg(text: str) -> Declared:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    yield from _python(_lines(parser.get("options", "install_requires", fallback="")))
    for group, lines in parser.items("options.extras_require") if "options.extras_require" in parser else ():
        yield from _python(_lines(lines), group)


def _setup_py(text: str) -> Declared:
    module = ast.parse(text)
    named = {ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}
    for node in ast.walk(module):
        if isinstance(node, ast.keyword) and node.arg in ("install_requires", "extras_require"):
            try:
                value = ast.literal_eval(named.get(ast.unparse(node.value), node.value))
            except ValueError:
                raise ValueError(f"its {node.arg} is known only by running it") from None
            for group, lines in value.items() if isinstance(value, dict) else [("", value)]:
                yield from _python(_lines(lines) if isinstance(lines, str) else lines, group)


def _package_json(text: str) -> Declared:
    data = json.loads(text)
    yield from _table(data.get("dependencies", {}))
    for group in ("dev", "peer", "optional"):
        yield from _table(data.get(f"{group}Dependencies", {}), group)


def _cargo(text: str) -> Declared:
    data = tomllib.loads(text)
    for owner in (data, data.get("workspace", {}), *data.get("target", {}).values()):
        yield from _table(owner.get("dependencies", {}))
        for group in ("dev", "build"):
            yield from _table(owner.get(f"{group}-dependencies", {}), group)


def _go_mod(text: str) -> Declared:
    for block, line in re.findall(r"(?ms)^require\s*(?:\((.*?)^\)|([^\n]*))", text):
        for name, version, rest in re.findall(r"(?m)^\s*(\S+)[ \t]+(v\d\S*)(.*)", block or line):
            yield name, version, "indirect" * ("indirect" in rest)


_READERS: dict[str, Callable[[str], Declared]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": _package_json,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
}
