"""Files are renamed, moved, deleted and brought back."""

import random
import shutil
from dataclasses import replace

import pytest

from kg import integrity
from tests.loop.world import BUDGET, COST

DRAFT = "The budget of Skarra Tidal is £75 million."
DIRECTOR = "The director of Skarra Tidal is Ewan Brodie."
CHAIR = "Who chairs the harbour board?"
SITE = "Skarra Tidal lies in the sound between the two largest islands, where the current is strongest."


def statuses(engine, **when):
    return {fact.text: fact.status for fact in engine.facts(all=True, **when)}


def test_a_deleted_draft_stops_being_the_answer_until_it_is_back(local, folder, tmp_path):
    docs = folder("docs", plan=("2023-01-10", COST), draft=("2024-06-01", DRAFT))
    done = local.research(BUDGET, docs=docs, preset="fast")
    before, then = statuses(local), local._graph.clock()
    assert (before[COST], before[DRAFT]) == ("superseded", "current")

    kept = shutil.move(docs / "draft.md", tmp_path / "elsewhere.md")
    assert local.refresh().edits
    assert (statuses(local)[COST], statuses(local)[DRAFT]) == ("current", "withdrawn")
    assert "£61" in done.report.read_text(encoding="utf-8").partition("\n## ")[2].partition("\n## ")[0]
    assert [source.gone for source in local.sources()] == [True, False]
    assert DRAFT not in [passage.text for passage in local.search_passages(BUDGET)]
    assert statuses(local, known_at=then) == before

    shutil.move(kept, docs / "draft.md")
    local.add(docs, index_only=True)
    assert ({text: statuses(local)[text] for text in before}, integrity.check(local._graph)) == (before, [])


def test_a_folder_that_is_missing_or_unmounted_withdraws_nothing(local, folder, heard, tmp_path):
    docs = folder("docs", plan=("2023-01-10", COST))
    local.add(docs)
    docs.rename(tmp_path / "away")
    assert local.add(docs).skipped
    docs.mkdir()
    local.add(docs)
    assert "not mounted" in heard.lines[-1]
    assert (statuses(local), local.sources()[0].gone) == ({COST: "current"}, False)


def test_a_renamed_file_is_the_same_source_and_its_old_name_is_free(local, folder, new_graph, tmp_path):
    docs = folder("docs", plan=("2023-01-10", f"{COST} {SITE}"))
    local.add(docs)
    then, before = local._graph.clock(), local.facts()
    (docs / "plan.md").rename(docs / "final.md")
    assert local.add(docs).added == 0
    assert {e.uri for fact in local.facts() for e in fact.evidence} == {(docs / "final.md").as_uri()}
    assert local.facts(known_at=then) == before

    (docs / "final.md").unlink()
    folder("docs", last=("2023-01-10", f"{DRAFT} {SITE}"), plan=("2020-01-01", DIRECTOR))
    for _ in range(2):
        local.add(docs)
    moved = docs.rename(tmp_path / "moved")
    assert local.add(moved).added == 0
    listed = {source.uri: source.versions for source in local.sources()}
    assert listed == {(moved / "last.md").as_uri(): 2, (moved / "plan.md").as_uri(): 1}
    assert [statuses(local)[text] for text in (COST, DRAFT, DIRECTOR)] == ["superseded", "current", "current"]

    copy = new_graph()
    copy.import_(local.export(tmp_path / "graph.jsonl").path)
    assert copy.sources() == local.sources()
    assert [change.text for change in local.retract((moved / "plan.md").as_uri(), "Wrong.")] == [DIRECTOR]


class Desk:
    """A folder that someone works in. Its files are of one date, so that no date orders what they say."""

    def __init__(self, root, seed):
        self.root, self.dice, self.made = root, random.Random(seed), 0
        (root / "old").mkdir(parents=True)
        for _ in range(4):
            self.write(self.new_path())

    def files(self):
        return sorted(self.root.rglob("*.md"))

    def new_path(self):
        paths = [self.root / place / f"{name}.md" for place in ("", "old") for name in "abcdef"]
        return self.dice.choice([path for path in paths if not path.exists()])

    def write(self, path):
        self.made += 1
        said = [
            f"The CEO of {firm} is {self.dice.choice(['Ilse Varga', 'Tomas Reyl'])}."
            for firm in self.dice.sample(["Corvane Foods", "Dunmore Optics", "Ellery Marine"], 2)
        ]
        said.append(f"{self.dice.choice(['Morag Sinclair', 'Ida Quennell', 'Ewan Brodie'])} chairs the harbour board.")
        # Twenty words alike would make two files one origin, and they would stay one after an edit.
        own = f"The Garrow Line ships {self.made * 110} tonnes of grain to the northern ports on voyage {self.made}."
        path.write_text("---\ndate: 2024-03-01\n---\n\n" + "\n\n".join([own, *said]), encoding="utf-8")

    def change(self, engine):
        path = self.dice.choice(self.files())
        match self.dice.choice(["edit", "add", "rename", "delete", "forget"]) if len(self.files()) > 2 else "add":
            case "edit":
                self.write(path)
            case "add":
                self.write(self.new_path())
            case "rename":
                path.rename(self.new_path())
            case "delete":
                path.unlink()
            case "forget" if any(source.path == str(path) for source in engine.sources()):
                engine.forget(path)
                if self.dice.random() < 0.7:
                    path.unlink()


def current(engine):
    """A fact still shows its quotes in earlier versions, and was first seen when it was; all else must agree."""
    texts = {source.uri: open(source.path, encoding="utf-8").read() for source in engine.sources() if not source.gone}  # noqa: SIM115, PTH123
    return {
        fact.text: replace(fact, recorded_at="", valid_from=None, evidence=frozenset(quotes))
        for fact in engine.facts()
        for quotes in [{(e.uri, e.quote) for e in fact.evidence if e.quote in texts[e.uri]}]
    }


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
def test_after_any_changes_the_beliefs_are_those_of_the_final_folder(local, new_graph, tmp_path, seed):
    desk, fresh = Desk(tmp_path / "desk", seed), new_graph()
    local.watch(CHAIR)
    for _ in range(6):
        local.add(desk.root)
        for _ in range(desk.dice.randint(1, 3)):
            desk.change(local)
    local.add(desk.root)
    fresh.add(desk.root)
    assert fresh.watch(CHAIR).state == local.watched()[0].state != "unknown"
    assert current(local) == current(fresh)
    assert {one.uri for one in local.sources() if not one.gone} == {path.as_uri() for path in desk.files()}
    assert integrity.check(local._graph) == []
