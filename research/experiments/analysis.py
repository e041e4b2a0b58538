"""A project's dependencies, imports and definitions, found by parsing. None of its code is run."""

import ast
import configparser
import json
import re
import sys
import tomllib
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from packaging.requirements import Requirement

from research.experiments.tree import File
from research.ui import counted

if TYPE_CHECKING:
    from tree_sitter import Parser, Query

_LARGEST_FILE = 1_000_000
_NAMES_A_LINE = 25
_FILES_NAMED = 5
_MOST_DEFINING = 300
_FAULTS = (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError, configparser.Error)
_SCRIPT = """
    (import_statement source: (string (string_fragment) @import))
    (export_statement source: (string (string_fragment) @import))
    (call_expression function: [(import) (identifier)] @_call
        arguments: (arguments . (string (string_fragment) @import))
        (#match? @_call "^(require|import)$"))
    (function_declaration name: (_) @function) (class_declaration name: (_) @class)
    (variable_declarator name: (identifier) @function value: [(arrow_function) (function_expression)])"""
_TYPESCRIPT = f"{_SCRIPT} (interface_declaration name: (_) @type) (type_alias_declaration name: (_) @type)"
_GO = """(import_spec path: (_ (_) @import)) (function_declaration name: (_) @function) (type_spec name: (_) @type)"""
_RUST = """(use_declaration argument: (_) @import) (extern_crate_declaration name: (_) @import)
    (function_item name: (_) @function) (struct_item name: (_) @type) (enum_item name: (_) @type)
    (trait_item name: (_) @type)"""
_GRAMMARS = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), ("javascript", "language", _SCRIPT)),
    ".ts": ("typescript", "language_typescript", _TYPESCRIPT),
    ".tsx": ("typescript", "language_tsx", _TYPESCRIPT),
    ".go": ("go", "language", _GO),
    ".rs": ("rust", "language", _RUST),
}
_OTHER_CODE = ".c .cc .cpp .cs .java .kt .php .r .rb .scala .swift .jl .ipynb .vue .pyx".split()
_OF_NODE = """assert async_hooks buffer child_process cluster crypto dgram dns events fs http http2 https module net os
    path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm worker_threads
    zlib""".split()
_OF_RUST = ("std", "core", "alloc", "proc_macro")

Found = Iterator[tuple[str, str]]
"""Pairs of "import", "function", "class" or "type", and a name."""

Declared = Iterator[tuple[str, str, str]]
"""Each dependency's name, its versions, and its group if it is not needed to run the project."""

_REQUIREMENTS = re.compile(r"(?:^|/)(?:[^/]*requirements[^/]*|requirements/[^/]+)\.(?:txt|in)$")
_NO_GROUP = ("requirements", "base", "common", "main", "prod", "production")
"""Any other word in such a file's name, like "dev", names a group."""


def analyse(files: Mapping[str, File], project: str, whole: Mapping[str, File]) -> dict[str, list[str]]:
    """Sentences on some `files` of the `whole` workspace, by heading. What could not be parsed is among them."""
    defined, gaps = list[str](), list[str]()
    listed: dict[str, list[tuple[str, str, str]]] = {}
    importers: defaultdict[str, list[str]] = defaultdict(list)
    paths = [path for path in sorted(files) if "node_modules" not in path.split("/")]
    modules = _Modules(whole)
    parsed = 0
    for path in paths:
        reader, suffix = reader_for(path), PurePosixPath(path).suffix
        try:
            if reader:
                listed[path] = list(reader(_text(files[path].content)))
            if suffix == ".py" or suffix in _GRAMMARS:
                found = list(dict.fromkeys(_parse(files[path].content, suffix)))
                parsed += 1
                for name in (name for kind, name in found if kind == "import"):
                    importers[modules.described(name, path)].append(path)
                defined += _definitions(found, path, project)
        except _FAULTS as error:
            gaps.append(f"The file {path} of {project} could not be parsed: {' '.join(str(error).split())[:200]}.")
    declared = [line for path, found in listed.items() for line in _declarations(found, path, project)]
    if listed and not gaps and all(group for found in listed.values() for _, _, group in found):
        declared.insert(0, f"{project} declares no required dependencies in {_and(list(listed))}.")
    others = Counter(suffix for path in paths if (suffix := PurePosixPath(path).suffix.lower()) in _OTHER_CODE)
    gaps += [f"{counted(n, f'{suffix} file')} of {project} went unparsed." for suffix, n in sorted(others.items())]
    if len(defined) > _MOST_DEFINING:
        gaps.append(f"Only some definitions of {project} are listed: analyse one folder for the rest.")
    imports = [*_imports(importers, project, parsed)] if parsed else []
    sections = {"Dependencies": declared, "Imports": imports, "Not analysed": gaps}
    return {name: lines for name, lines in (sections | {"Definitions": defined[:_MOST_DEFINING]}).items() if lines}


def _text(content: bytes) -> str:
    """PowerShell saves the output of `pip freeze` as UTF-16."""
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig").replace("\r\n", "\n")


def _parse(content: bytes, suffix: str) -> Found:
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"it is larger than {_LARGEST_FILE:,} bytes")
    return _python(content) if suffix == ".py" else _by_grammar(_text(content).encode(), suffix)


def _python(content: bytes) -> Found:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(content, "it")
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (("import", alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield "import", node.module.partition(".")[0]
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield "class" if isinstance(node, ast.ClassDef) else "function", node.name


def _by_grammar(content: bytes, suffix: str) -> Found:
    from tree_sitter import QueryCursor

    parser, query = _grammar(suffix)
    root = parser.parse(content).root_node
    if root.has_error:
        raise ValueError("it has a syntax error, or syntax that the parser does not know")
    for kind, nodes in sorted(QueryCursor(query).captures(root).items()):
        for node in sorted(nodes, key=lambda node: node.start_byte) if not kind.startswith("_") else ():
            name = content[node.start_byte : node.end_byte].decode().lstrip(":").partition("::")[0]
            if not name.startswith((".", "{")) and name not in ("crate", "self", "super"):
                yield kind, name


@cache
def _grammar(suffix: str) -> "tuple[Parser, Query]":
    from tree_sitter import Language, Parser, Query

    package, function, patterns = _GRAMMARS[suffix]
    language = Language(getattr(import_module(f"tree_sitter_{package}"), function)())
    return Parser(language), Query(language, patterns)


class _Modules:
    """Tells a project's own modules from standard ones and from outside packages."""

    def __init__(self, files: Mapping[str, File]) -> None:
        paths = [PurePosixPath(path) for path in files]
        self._packages = {path.parent for path in paths if path.name == "__init__.py"}
        self._python = {one for path in paths if path.suffix == ".py" for one in (path.with_suffix(""), *path.parents)}
        self._tops = {one.name for one in self._packages if one.parent not in self._packages}
        self._tops |= {one.name for one in self._python if str(one.parent) in (".", "src")}
        self._go, self._rust = set[str](), set[str]()
        for path, file in zip(paths, files.values(), strict=True):
            if path.name == "go.mod":
                self._go.update(re.findall(r"(?m)^module\s+(\S+)", file.text or ""))
            elif path.suffix == ".rs":
                self._rust.update(re.findall(r"\bmod (\w+)", file.text or ""))
            elif path.name == "Cargo.toml":
                self._rust.update(re.findall(r'(?m)^name\s*=\s*"(.+)"', (file.text or "").replace("-", "_")))

    def described(self, name: str, importer: str) -> str:
        path = PurePosixPath(importer)
        if path.suffix == ".py":
            beside = path.parent not in self._packages and path.with_name(name) in self._python
            standard, own = name in sys.stdlib_module_names, beside or name in self._tops
        elif path.suffix == ".go":
            own = any(f"{name}/".startswith(f"{module}/") for module in self._go)
            standard = not own and "." not in name.partition("/")[0]
        elif path.suffix == ".rs":
            standard, own = name in _OF_RUST, name in self._rust or name[:1].isupper()
        else:
            name = "/".join(name.split("/")[: 1 + name.startswith("@")])
            standard, own = name.startswith("node:") or name in _OF_NODE, name.startswith(("@/", "~", "#")) or not name
        return f"{'standard module' if standard else 'own module' if own else 'package'} {name}"


def _declarations(found: Sequence[tuple[str, str, str]], path: str, project: str) -> Iterator[str]:
    needed = list(dict.fromkeys(name for name, _, group in found if not group))
    if needed:
        yield f"The {path} of {project} requires {counted(len(needed), 'package')} and no others: {_and(needed)}."
    for name, versions, group in dict.fromkeys(found):
        named = f"{name} {versions}".strip()
        if group:
            yield f"{project} lists {named} only among its {group} dependencies in {path}."
        else:
            yield f"{project} depends on {named}, as declared in {path}."


def _imports(importers: Mapping[str, list[str]], project: str, parsed: int) -> Iterator[str]:
    outside = sorted(module.removeprefix("package ") for module in importers if module.startswith("package "))
    count = f"{len(outside) or 'no'} third-party {'dependency' if len(outside) == 1 else 'dependencies'}"
    among = f"{project} has {count}, by the imports in {counted(parsed, 'file')} of its code"
    yield f"{among}: {_and(outside)}." if outside else f"{among}."
    for module in sorted(importers):
        paths = list(dict.fromkeys(importers[module]))
        more = [f"{len(paths) - _FILES_NAMED} more"] * (len(paths) > _FILES_NAMED)
        where = _and(paths[:_FILES_NAMED] + more)
        if module.startswith("package "):
            yield f"{project} depends on the {module}, which it imports in {where}."
        elif not module.startswith("own "):
            yield f"The code of {project} imports the {module} in {where}."


def _definitions(found: Sequence[tuple[str, str]], path: str, project: str) -> Iterator[str]:
    names = [f"the {kind} {name}" for kind, name in found if kind != "import"]
    for start in range(0, len(names), _NAMES_A_LINE):
        yield f"The file {path} of {project} defines {_and(names[start : start + _NAMES_A_LINE])}."


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def reader_for(path: str) -> Callable[[str], Declared] | None:
    """The reader for a manifest's name, if any. It raises `ValueError`, or the like, unless it can read all of it."""
    if not _REQUIREMENTS.search(path):
        return _READERS.get(path.rpartition("/")[2])
    words = re.findall(r"[a-z0-9]+", path.rpartition("/")[2].lower())[:-1]
    return partial(_requirements, group=" ".join(word for word in words if word not in _NO_GROUP))


def _python_requirements(lines: Iterable[object], group: str = "") -> Declared:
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
            yield from _python_requirements([line], group)


def _table(table: Mapping[str, Any], group: str = "") -> Declared:
    for name, wanted in table.items():
        yield name, str(wanted.get("version", "")) if isinstance(wanted, dict) else str(wanted), group


def _pyproject(text: str) -> Declared:
    data = tomllib.loads(text)
    project, poetry = data.get("project", {}), data.get("tool", {}).get("poetry", {})
    yield from _python_requirements(project.get("dependencies", ()))
    for group, lines in (*project.get("optional-dependencies", {}).items(), *data.get("dependency-groups", {}).items()):
        yield from _python_requirements(lines, group)
    yield from _python_requirements(data.get("build-system", {}).get("requires", ()), "build")
    yield from (one for one in _table(poetry.get("dependencies", {})) if one[0] != "python")
    yield from _table(poetry.get("dev-dependencies", {}), "dev")
    for group, table in poetry.get("group", {}).items():
        yield from _table(table.get("dependencies", {}), group)


def _setup_cfg(text: str) -> Declared:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    yield from _python_requirements(_lines(parser.get("options", "install_requires", fallback="")))
    for group, lines in parser.items("options.extras_require") if "options.extras_require" in parser else ():
        yield from _python_requirements(_lines(lines), group)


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
                yield from _python_requirements(_lines(lines) if isinstance(lines, str) else lines, group)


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
