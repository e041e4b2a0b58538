"""What `add` does with a key, and what commands say of the money that they spend."""

import signal
import subprocess
import time

import pytest

from tests.claude.replies import sighting
from tests.claude.test_slots import CHAIR, chair, note
from tests.standins.anthropic_api import hang, refusal, reply


def test_add_alone_retires_a_value_however_it_is_worded(api, paying, records):
    paying.add(records(chair(2021, "Ida Voss")))
    reworded = "Per Holm now presides over the board of Norland Rail."
    entry = {"slot": "S1", "sightings": [sighting("P1", reworded, "Per Holm")]}
    api.script("notice", reply({"entries": [entry]}))
    paying.add(records(note(2023, reworded)))
    assert api.requests("notice")[1].data["slots"] == [{"id": "S1", "question": "What is the chair of Norland Rail?"}]
    facts = {fact.text: fact for fact in paying.facts(all=True)}
    new = facts["What is the chair of Norland Rail? Per Holm"]
    assert new.status == "current"
    assert facts["What is the chair of Norland Rail? Ida Voss"].superseded_by == new.id
    assert facts["The chair of Norland Rail is Ida Voss."].outdated_by == new.id


def test_two_wordings_of_one_value_retire_nothing_and_need_no_judge(api, paying, records):
    seen = [sighting("P1", "Ida Voss", "Ida Voss"), sighting("P2", "idav", "idav", same_as="Ida Voss")]
    api.script("notice", reply({"entries": [{"question": CHAIR, "sightings": seen}]}))
    paying.add(records(chair(2021, "Ida Voss"), note(2023, "Norland Rail has idav as its chair.")))
    [value] = [fact for fact in paying.facts(all=True) if fact.text.startswith(CHAIR)]
    assert (value.status, len(value.evidence), api.requests("fill")) == ("current", 2, [])


def test_values_that_the_model_declines_to_find_are_left_for_a_question(api, paying, records):
    api.script("notice", refusal(), refusal())
    assert paying.add(records(chair(2021, "Ida Voss"))).added == 1
    assert paying.ask(CHAIR).value == "Ida Voss"


@pytest.mark.slow
def test_a_command_says_what_it_spent_even_if_interrupted_and_the_local_mind_sends_nothing(
    api, engine, knowhen, records
):
    engine.add(records(chair(2021, "Ida Voss")), index_only=True)
    assert "Spent" not in knowhen("ask", "Who leads Norland Rail?", "--mind", "local", env=api.environment).stderr
    assert not api.headers
    assert "on 2 calls to claude-haiku-5-5 at 127.0.0.1" in knowhen("ask", CHAIR, "--json", env=api.environment).stderr
    assert "Spent" not in knowhen("ask", CHAIR, env=api.environment).stderr
    assert len(engine.sessions()) == 1

    api.script("fill", hang())
    line, env = knowhen.line("ask", "What is the fare of Norland Rail?"), knowhen.env(api.environment)
    with subprocess.Popen(line, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as running:
        while len(api.requests("fill")) < 2 and running.poll() is None:
            time.sleep(0.05)
        running.send_signal(signal.SIGINT)
        assert "Spent" in running.communicate()[1]
