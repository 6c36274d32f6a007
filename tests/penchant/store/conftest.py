import pytest

from penchant.settings import Settings
from penchant.store import Store


@pytest.fixture
def store(database_url):
    with Store.open(Settings()) as store:
        yield store
