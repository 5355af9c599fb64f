import pytest

from cutline_models.runtime.downloads import default_cache
from cutline_models.words.places import Gazetteer


@pytest.fixture(scope="session")
def gazetteer():
    return Gazetteer(default_cache())
