import socket
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from neo4j.exceptions import Neo4jError

from kg import connection
from kg.connection import Address, connect, explain
from kg.errors import DatabaseError
from tests.server.support import query


def refusal(address):
    with pytest.raises(DatabaseError) as caught:
        connect(address)
    message = str(caught.value)
    assert "\n" not in message
    assert address.password not in message
    return message


@pytest.mark.parametrize(
    "uri",
    ["", "127.0.0.1:1", "http://127.0.0.1:1", "bolt://", "bolt://127.0.0.1:port", "bolt://[", "bolt://127.0.0.1:99999"],
)
def test_a_malformed_uri_is_refused(uri):
    assert "NEO4J_URI is not a Neo4j address" in refusal(Address(uri, "neo4j", "hunter22"))


def test_a_password_is_never_repeated():
    assert "NEO4J_PASSWORD" in refusal(Address("bolt://neo4j:hunter22@127.0.0.1:1", "neo4j", "hunter22"))
    assert "hunter22" not in repr(Address("bolt://127.0.0.1:1", "neo4j", "hunter22"))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "neo4j+s"])
def test_a_closed_port_is_named(scheme):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        message = refusal(Address(f"{scheme}://127.0.0.1:{held.getsockname()[1]}", "neo4j", "hunter22"))
    assert "no Neo4j answers" in message


@pytest.mark.parametrize("scheme", ["bolt", "neo4j+s"])
def test_a_silent_port_is_given_up_on(scheme, monkeypatch):
    monkeypatch.setattr(connection, "_LOGIN_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        message = refusal(Address(f"{scheme}://127.0.0.1:{silent.getsockname()[1]}", "neo4j", "hunter22"))
    assert "did not answer in time" in message


def test_the_routing_scheme_works(running):
    assert query(replace(running, uri=running.uri.replace("bolt:", "neo4j:")), "RETURN 7") == [7]


def test_each_wrong_setting_is_named(running):
    page, running = running.browser, replace(running, browser=None)  # As a server of the user's own.
    assert "paused" in refusal(replace(running, uri=f"bolt://{urlsplit(page).netloc}", browser=page))
    assert "NEO4J_PASSWORD" in refusal(replace(running, password="hunter22"))
    assert "NEO4J_DATABASE" in refusal(replace(running, database="absent"))
    assert "Bolt port" in refusal(replace(running, uri=f"bolt://{urlsplit(page).netloc}"))
    assert "Drop +s" in refusal(replace(running, uri=running.uri.replace("bolt:", "bolt+s:")))


def explained(address, statement, **options):
    with connect(address) as driver, driver.session(**options) as session, pytest.raises(Neo4jError) as caught:
        session.run(statement).consume()
    return str(explain(caught.value))


def test_a_statement_too_large_for_the_heap_is_explained(running):
    hungry = "WITH reduce(s = 'x', n IN range(1, 20) | s + s) AS s UNWIND range(1, 9999) AS n RETURN collect(s)"
    assert "out of memory" in explained(running, hungry)


def test_words_in_the_data_are_not_taken_for_a_fault(running):
    message = explained(running, "RETURN 'no space left \x1b[31m\n on device' +")
    assert message.startswith("Neo4j failed: ")
    assert message.isprintable()
