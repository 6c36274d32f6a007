import pytest

from penchant.settings import Settings
from tests.serving import fill, train


@pytest.fixture
def settings(database_url):
    """Every test here runs on both databases."""
    return Settings()


@pytest.fixture
def trained(settings):
    """Settings of a store that holds the planted ratings, with v1 trained on them."""
    fill(settings)
    train(settings)
    return settings
