"""The ways in which a source fails, told apart by how to recover."""

from kg.errors import SourceError


class BusyError(SourceError):
    """The service is overloaded or unreachable. Try again after `wait` seconds."""

    def __init__(self, message: str, wait: float = 1.0) -> None:
        super().__init__(message)
        self.wait = wait


class ThrottledError(BusyError):
    """The service works, but asks for fewer requests."""


class UnreachableError(BusyError):
    """No connection was made, so the service never saw the request."""


class TimedOutError(SourceError):
    """The reply was too slow. Try again with more patience."""


class QueryRefusedError(SourceError):
    """The service will not take this query. Reword it."""


class FinalError(SourceError):
    """Trying again cannot help: it is blocked, too large or gone, or the key is bad. Look for another copy."""


class MissingError(FinalError):
    """The service has nothing at that address."""


class BlockedError(FinalError):
    """One of our own rules forbids the request: a private address, a domain list or robots.txt."""


class ClosedError(FinalError):
    """The catalogue was closed before or during the request."""

    def __init__(self) -> None:
        super().__init__("The sources were closed: open them again to go on.")
