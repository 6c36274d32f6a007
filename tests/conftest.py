import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from penchant.settings import Settings
from penchant.store import Store

pytest_plugins = ["tests.buckets", "tests.databases"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and sees none of the developer's settings."""
    for name in Settings.model_fields:
        monkeypatch.delenv(f"PENCHANT_{name.upper()}", raising=False)
    monkeypatch.setenv("PENCHANT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def settings(home):
    return Settings()


@pytest.fixture
def store(settings):
    with Store.open(settings) as store:
        yield store


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets."""
    folder = Path(os.environ.get("PENCHANT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set PENCHANT_TEST_DATA to their folder")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, a skip means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("PENCHANT_TEST_FORBID_SKIPS"):
        report.outcome = "failed"
    return report
