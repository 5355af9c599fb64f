import pytest
from hypothesis import settings

from cutline import Cutline
from cutline_models.claims.reader import CaptionReader
from cutline_models.claims.spacy_parser import SpacyParser
from cutline_models.claims.syntax import Syntax
from cutline_models.runtime.downloads import default_cache
from cutline_models.runtime.hardware import stop_spinning
from tests.support.broker import Broker
from tests.support.cluster import Cluster
from tests.support.image_host import ImageHost
from tests.support.postgres import Postgres

stop_spinning()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def syntax():
    return Syntax(default_cache())


@pytest.fixture(scope="session")
def reader(syntax):
    return CaptionReader(syntax, SpacyParser())


@pytest.fixture(scope="module")
def cutline():
    """The real detector, with default settings."""
    with Cutline() as loaded:
        yield loaded


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    started = Broker(tmp_path_factory.mktemp("kafka")).start()
    yield started
    started.kill()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["embedded", "postgresql"])
def location(request, tmp_path):
    """Of an empty photo memory, in each of its stores."""
    if request.param == "embedded":
        return str(tmp_path / "memory")
    return request.getfixturevalue("postgres").database()


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """No test may touch the developer's own photo memory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def cluster(broker, tmp_path):
    made = Cluster(broker, tmp_path)
    yield made
    made.close()


@pytest.fixture
def host():
    """On a private address."""
    server = ImageHost()
    yield server
    server.close()


@pytest.fixture
def stranger():
    """On the one address that tests count as public."""
    server = ImageHost("127.0.0.2")
    yield server
    server.close()
