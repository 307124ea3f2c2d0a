import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder of real files from outside, which are read in place."""
    default = Path(__file__).parents[2] / "shared" / "samples"
    folder = Path(os.environ.get("HEATPRINT_SAMPLES", default))
    if not folder.is_dir():
        stop = pytest.fail if "HEATPRINT_SAMPLES" in os.environ else pytest.skip
        stop(f"no outside samples at {folder}")
    return folder
