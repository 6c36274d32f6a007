import pytest

from penchant_trainer.pipeline import build
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.run import Run
from penchant_trainer.synthetic import plant


@pytest.fixture(scope="session")
def data():
    return plant(40, 30, 500).dataset()


@pytest.fixture(scope="session")
def built(data):
    """A recommender and its report."""
    return build(Recipe.of(Member.of("als-bias", {})), data, Run())
