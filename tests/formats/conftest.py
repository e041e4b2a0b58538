"""Chromium, kept off the network, and a report that has one of everything."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from kg.store.statements import fact_id
from kg.trail import Block, Hypothesis, Section
from tests.evaluation import library as ferry
from tests.evaluation.library import library, said  # noqa: F401

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@pytest.fixture(scope="module")
def chromium():
    """For one module at a time: while Playwright runs, no other test could start an event loop."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"Chromium is not installed: none of {', '.join(_PROGRAMS)} is on PATH.")
    with sync_playwright() as playwright:
        no_other_hosts = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        browser = playwright.chromium.launch(executable_path=program, args=[no_other_hosts, "--no-proxy-server"])
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Makes pages. Each lists in `refused` the requests that it was not allowed to make."""
    contexts = []

    def make(**options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.refused = []

        def refuse(route):
            page.refused.append(route.request.url)
            route.abort()

        def is_outside(url):
            return not url.startswith("file:") and urlsplit(url).hostname not in ("127.0.0.1", "localhost")

        contexts[-1].route(is_outside, refuse)
        return page

    yield make
    for context in contexts:
        context.close()


@pytest.fixture(scope="session")
def report(library):  # noqa: F811
    prices = Block(
        kind="table",
        title="Prices",
        rows=(
            (said("Year"), said("Single ticket")),
            (said("2021"), said("6 euros", ferry.OLD_FARE)),
            (said("2024"), said("8 euros", ferry.FARE)),
        ),
    )
    notes = [
        said("So `tickets` cost more than they did.", ferry.FARE, ferry.OLD_FARE, inference=True),
        said("The crew is the largest on the coast.", ferry.CREW, doubtful=True),
        said("It was built in 2017 and has a battery.", ferry.BUILT, ferry.BATTERY),
    ]
    listed = Block(kind="list", rows=tuple((note,) for note in notes))
    guess = {"version": 1, "confidence": 0.6, "supporting": (fact_id(ferry.FARE),)}
    return library.report(
        [*ferry.good_sections(), Section(heading="Notes", blocks=(prices, listed))],
        unknown=("Who built the ferry?",),
        failures=("arxiv: it asked us to slow down",),
        hypotheses=(
            Hypothesis(
                id="a", text="Fares will rise again.", agreement=0.6, opposing=(fact_id(ferry.KOREAN[0]),), **guess
            ),
            Hypothesis(id="b", text="Demand is firm.", agreement=0.8, **guess),
        ),
    )
