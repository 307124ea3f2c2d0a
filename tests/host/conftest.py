from contextlib import closing

import pytest

from tests.host.rig import Rig, new_site


@pytest.fixture
def site(tmp_path):
    """A site that nobody is serving."""
    with closing(new_site(tmp_path)) as site:
        yield site


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig
