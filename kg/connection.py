"""Reaching a Neo4j server, and saying in one line why it could not be reached or used."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from kg.errors import DatabaseError

if TYPE_CHECKING:
    import neo4j

_SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
_CONNECT_SECONDS = 5.0
_LOGIN_SECONDS = 10.0  # The driver would wait a minute on a port that accepts and then says nothing.

# Words in an error, its code or its causes, and what they mean to the user. The first match wins.
_CAUSES = (
    (
        ("no space left", "not enough space", "disk quota"),
        "Neo4j's disk is full. Free some space, run `knowhen db stop` and try again; what was saved is safe.",
    ),
    (
        ("outofmemory", "java heap space", "memorylimit"),
        "Neo4j ran out of memory. Give it a larger heap, or add less at a time; what was saved is safe.",
    ),
    (
        ("readonly", "read-only", "read only", "notaleader"),
        "Neo4j is read-only. Make its data folder and database writable, or point NEO4J_URI at a server that is.",
    ),
    (
        ("authenticationratelimit",),
        "Neo4j has locked this user after too many wrong logins. Check NEO4J_PASSWORD, and retry in a few seconds.",
    ),
    (("credentialsexpired",), "Neo4j wants its first password changed. Change it, then set NEO4J_PASSWORD."),
    (
        ("security.unauthorized",),
        "Neo4j refused the login. Check NEO4J_USER and NEO4J_PASSWORD; "
        "for knowhen's own server, delete neo4j/password in KNOWHEN_HOME to get a new one.",
    ),
    (("security.forbidden",), "Neo4j does not allow this user to do that. Grant the right, or change NEO4J_USER."),
    (("databasenotfound",), "Neo4j has no database of that name. Check NEO4J_DATABASE."),
    (
        ("transactioncommitfailed", "transactionlogerror", "critical error", "databaseunavailable"),
        "Neo4j cannot use its store, often because the disk is full. Check the free space, restart it "
        "(`knowhen db stop`) and try again; what was saved is safe.",
    ),
)


@dataclass(frozen=True)
class Address:
    """Where a server is, and how to log in. `browser` is the page of its Neo4j Browser, where that is known."""

    uri: str
    user: str
    password: str = field(repr=False)
    database: str | None = None
    browser: str | None = None


def connect(address: Address) -> neo4j.Driver:
    """Return a driver that has logged in and found the database. The caller closes it."""
    import neo4j

    _check_uri(address.uri)
    # With no handler, Python prints the driver's warnings about retries over the caller's own messages.
    logger = logging.getLogger("neo4j")
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())
    try:
        driver = neo4j.GraphDatabase.driver(
            address.uri,
            auth=(address.user, address.password),
            telemetry_disabled=True,
            notifications_min_severity="OFF",
            connection_timeout=_CONNECT_SECONDS,
            max_transaction_retry_time=15.0,
        )
    except (ValueError, neo4j.exceptions.ConfigurationError) as error:
        raise DatabaseError(f"NEO4J_URI cannot be used ({_one_line(error)}). Write it as bolt://HOST:7687.") from error
    try:
        _verify(driver, address)
    except BaseException:
        driver.close()
        raise
    return driver


def explain(error: BaseException) -> DatabaseError:
    """Turn what the driver raised into an error whose one line names the cause and the mend."""
    from neo4j.exceptions import IncompleteCommit, ServiceUnavailable, SessionExpired

    if isinstance(error, DatabaseError):
        return error
    code = str(getattr(error, "code", None) or "")
    # The message of a faulty statement may quote a document, so its words say nothing about the server.
    quotes_data = code.startswith(("Neo.ClientError.Statement.", "Neo.ClientError.Schema."))
    words = (code if quotes_data else " ".join(f"{code} {cause}" for cause in _causes(error))).lower()
    for signs, message in _CAUSES:
        if any(sign in words for sign in signs):
            return DatabaseError(message)
    if isinstance(error, ServiceUnavailable | SessionExpired | IncompleteCommit | ConnectionError | TimeoutError):
        return DatabaseError("The connection to Neo4j was lost. Run the command again; what was saved is safe.")
    return DatabaseError(f"Neo4j failed: {_one_line(error)}. If it happens again, run `knowhen doctor`.")


def _check_uri(uri: str) -> None:
    """Refuse a malformed URI without repeating it, since it may hold a password."""
    if "@" in uri:
        raise DatabaseError("NEO4J_URI must not hold a login. Put that in NEO4J_USER and NEO4J_PASSWORD.")
    try:
        parts = urlsplit(uri)
        well_formed = parts.scheme in _SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        well_formed = False
    if not well_formed:
        raise DatabaseError(
            f"NEO4J_URI is not a Neo4j address. Write it as bolt://HOST:7687; the schemes are {', '.join(_SCHEMES)}."
        )


def _verify(driver: neo4j.Driver, address: Address) -> None:
    from neo4j.exceptions import DriverError, Neo4jError

    try:
        # Only a statement proves that the database exists. Unlike a transaction function, `run` is not retried.
        with driver.session(database=address.database, connection_acquisition_timeout=_LOGIN_SECONDS) as session:
            session.run("RETURN 1").consume()
    except Neo4jError as error:
        raise explain(error) from error
    except (DriverError, OSError, ValueError) as error:
        if address.browser:  # Only knowhen's own server has a known one.
            raise DatabaseError(
                f"knowhen's own Neo4j at {address.uri} does not answer: it is paused, or too busy. "
                "Try again, or run `knowhen db stop` so that the next command starts it afresh."
            ) from error
        raise DatabaseError(f"Cannot reach Neo4j at {address.uri}: {_why_unreachable(error)}") from error


def _why_unreachable(error: BaseException) -> str:
    words = " ".join(f"{type(cause).__name__} {cause}" for cause in _causes(error)).lower()
    if "looks like http" in words:
        return "that port serves HTTP. Put the Bolt port, usually 7687, in NEO4J_URI."
    if "certificate" in words:
        return "its certificate is not trusted. Use the +ssc scheme in NEO4J_URI if it is self-signed."
    if "timed out" in words or "timeout" in words:
        return "it did not answer in time. Check NEO4J_URI and any firewall, or try again when it is less busy."
    if "ssl" in words or "encrypted connection" in words:
        return "it does not speak TLS. Drop +s or +ssc from the scheme in NEO4J_URI."
    if "resolve" in words and "gaierror" in words:
        return "no host has that name. Check NEO4J_URI."
    return "no Neo4j answers there. Start it, check NEO4J_URI (a TLS server needs +s), or unset it to have one run."


def _causes(error: BaseException) -> list[BaseException]:
    found, waiting = [], [error]
    while waiting:
        cause = waiting.pop()
        if cause not in found:
            found.append(cause)
            waiting.extend(link for link in (cause.__cause__, cause.__context__) if link)
            waiting.extend(cause.exceptions if isinstance(cause, BaseExceptionGroup) else ())
    return found


def _one_line(error: BaseException) -> str:
    text = str(getattr(error, "message", None) or error) or type(error).__name__
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split())[:300].rstrip(".")
