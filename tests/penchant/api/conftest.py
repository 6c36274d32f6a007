import shutil

import pytest

from penchant.settings import Settings
from tests.serving import Worker, fill, train


def settings_of(home):
    """Session fixtures run before the developer's settings are cleared from the environment."""
    return Settings.model_construct(home=home)


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory):
    settings = settings_of(tmp_path_factory.mktemp("trained"))
    fill(settings)
    train(settings)
    return settings.home


@pytest.fixture
def trained(trained_home, settings):
    """Settings of a store that holds the planted ratings, with v1 trained on them."""
    shutil.copytree(trained_home, settings.home)
    return settings


@pytest.fixture
def api(trained):
    with Worker(trained) as worker:
        yield worker


@pytest.fixture(scope="session")
def unchanged_api(trained_home):
    """One worker for all the tests that store nothing."""
    with Worker(settings_of(trained_home)) as worker:
        yield worker
