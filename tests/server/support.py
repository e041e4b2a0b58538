import time
from collections.abc import Callable

import platformdirs

from kg.connection import Address, connect

CACHE = platformdirs.user_cache_path("knowhen")


def quiet(message: str) -> None:
    pass


def query(address: Address, statement: str) -> list:
    with connect(address) as driver:
        return [record[0] for record in driver.execute_query(statement).records]


def eventually(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
