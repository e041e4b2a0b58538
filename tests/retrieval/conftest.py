from tests.kg.conftest import models, new_teller, sample, teller

__all__ = ["models", "new_teller", "sample", "teller"]
