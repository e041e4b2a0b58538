"""The loop's fixtures: every base URL is on loopback, and one graph is emptied between tests."""

from tests.loop.conftest import api, claude, heard, local, new_engine, services  # noqa: F401
