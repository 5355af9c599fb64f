import pytest

from tests.support.memory import Memory


@pytest.fixture
def memory(location):
    opened = Memory(location)
    yield opened
    opened.database.close()
