from collections.abc import Iterator

import pytest

from tests.claude.bench import Bench
from tests.standins.anthropic_api import AnthropicAPI


@pytest.fixture
def api() -> Iterator[AnthropicAPI]:
    with AnthropicAPI() as api:
        yield api
    assert not api.rejected


@pytest.fixture
def bench(api: AnthropicAPI) -> Bench:
    return Bench(api)
