"""BibTeX and JSON."""

import json
import re
from dataclasses import replace
from pathlib import Path

from evaluation import score
from kg.records import Source
from research.report.exports import as_bibtex, as_data
from research.report.view import View, view_of
from tests.evaluation import library as ferry

GUIDE = Path(__file__).parents[2] / "docs" / "schema.md"
PAPER = Source(
    "https://arxiv.org/abs/2401.01234v2", None, "The GIL & you", "2024-01-05", 0.95, authors=("Ana Müller", "Li, Bo")
)


def entries(report, *sources):
    return as_bibtex(View(report.model_copy(update={"known_at": "2025-03-01T10"}), {}, {s.uri: s for s in sources}))


def test_an_entry_has_what_is_known_of_its_source(report):
    assert re.sub(r"-[0-9a-f]{6},", "-…,", entries(report, PAPER)) == (
        "@misc{mullergil-…,\n"
        "  author = {Ana Müller and Li, Bo},\n"
        "  title = {{The GIL \\& you}},\n"
        "  year = {2024},\n"
        "  month = jan,\n"
        "  date = {2024-01-05},\n"
        "  eprint = {2401.01234v2},\n"
        "  archiveprefix = {arXiv},\n"
        "  url = {https://arxiv.org/abs/2401.01234v2},\n"
        "  urldate = {2025-03-01},\n"
        "}\n"
    )


def test_keys_are_distinct_and_do_not_depend_on_the_report(report):
    twin, bare = replace(PAPER, uri="https://doi.org/10.1000/x_1"), Source("urn:말로", None, None, None, 0.3)
    keys = re.findall(r"@misc\{([a-z0-9-]+),", entries(report, twin, bare, PAPER))
    assert len(set(keys)) == 3
    assert keys[2] in entries(report, replace(PAPER, published="2025"))
    assert "doi = {10.1000/x_1}" in entries(report, twin)


def test_text_from_a_source_is_never_tex(report):
    text = "}, 100% \\input{x} $a_b^c$ #1 ~\n@misc{other,"
    source = Source(f"https://a.example/{text}", None, text, None, 0.3, text, ("Food and Drug Agency", text))
    lines = entries(report, source).splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["author", "title", "howpublished", "url", "urldate", "}"]
    assert all(line.count("{") == line.count("}") for line in lines[1:-1])
    assert lines[1].startswith("  author = {{Food and Drug Agency} and ")
    assert not re.search(r"\\input|(?<!\\)[%$#_^~]", "".join(lines[1:4]))
    assert not re.search(r"[\\ ^]", lines[4].removeprefix("  url = "))


def shape(data):
    if isinstance(data, dict):
        return {key: shape(value) for key, value in data.items()}
    return shape(data[0]) if isinstance(data, list) and data else None


def test_json_has_the_documented_shape_and_leads_from_sentence_to_quote(library, report):
    data = json.loads(json.dumps(as_data(view_of(library.graph, report), score(library.graph, report, library.embed))))
    documented = json.loads(re.search(r"```json\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1])
    assert shape(data) == shape(documented)

    sentence = data["sections"][0]["blocks"][0]["rows"][0][0]
    [evidence] = next(fact for fact in data["facts"] if fact["id"] == sentence["facts"][0])["evidence"]
    assert evidence["quote"] == ferry.BATTERY
    assert [source["number"] for source in data["sources"] if source["uri"] == evidence["uri"]] == sentence["sources"]
