from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real judging data, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real judging data is absent")
    return SHARED / "data"
