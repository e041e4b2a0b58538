from collections.abc import Iterator

import pytest

from tests.claude.bench import Bench
from tests.standins.anthropic_api import KEY, AnthropicAPI


@pytest.fixture
def api() -> Iterator[AnthropicAPI]:
    with AnthropicAPI() as api:
        yield api
    assert not api.rejected


@pytest.fixture
def bench(api: AnthropicAPI) -> Bench:
    return Bench(api)


@pytest.fixture
def paying(api: AnthropicAPI, new_engine):
    """An engine with a key, on an empty graph."""
    return new_engine(anthropic_api_key=KEY, anthropic_base_url=api.url)
