"""`python -m penchant_cli.precompile` fills numba's cache, by training the default recipe and loading it to serve."""

from pathlib import Path
from tempfile import TemporaryDirectory

from penchant.artifacts import open_artifacts
from penchant.domain.scale import DEFAULT_SCALE
from penchant.service.service import Service
from penchant.settings import Settings
from penchant_trainer import pipeline
from penchant_trainer.recipe import load_recipe
from penchant_trainer.run import Run
from penchant_trainer.synthetic import plant


def main() -> None:
    planted = plant(users=300, items=200, ratings=20_000)
    with TemporaryDirectory() as home:
        settings = Settings(home=Path(home), database_url=None, artifacts=None)
        with Service(settings, warmed=True) as service:
            service.store.imports.ratings(planted.ratings, DEFAULT_SCALE)
            service.store.imports.items(planted.items)
            version = pipeline.train(service.store, open_artifacts(settings), load_recipe("default"), Run())
            service.model.activate(version.version)


if __name__ == "__main__":
    main()
