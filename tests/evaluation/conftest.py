from tests.evaluation.library import library  # noqa: F401
