"""The ways in which a step of an experiment ends without a result."""

from kg.errors import KnowhenError, SourceError


class NoSandboxError(KnowhenError):
    """No sandbox works here, so nothing may be run."""


class StepError(SourceError):
    """A step failed. The session goes on, and the mind is told why."""
