"""How long a worker takes to load a model of Netflix-Prize size, and how much of it is the worker's own memory.

    python -m benchmarks.loading

The model is made up: one trained on synthetic ratings, with its users repeated a hundred times. Its files are in the
page cache, as they are after a training or a download. If PENCHANT_ARTIFACTS names a bucket, the download is timed too.
"""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import print_table
from penchant.artifacts import open_artifacts
from penchant.artifacts.folder import remove
from penchant.domain.arrays import Sparse
from penchant.domain.ids import Ids
from penchant.domain.versions import Candidate
from penchant.scoring.recommender import Recommender
from penchant.scoring.tables import People
from penchant.service.active import ActiveModel
from penchant.service.warming import warm
from penchant.settings import Settings
from penchant.store import Store
from penchant_trainer.pipeline import build
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.run import Run
from penchant_trainer.synthetic import plant

USERS, ITEMS, RATINGS, COPIES = 4_800, 18_000, 1_000_000, 100
RECIPE = Recipe.of(Member.of("als-bias", {"rank": 64, "iterations": 1}))


def enlarged(model: Recommender) -> Recommender:
    users, people = len(model.user_ids), model.people

    def rows(array: np.ndarray) -> np.ndarray:  # the unknown user's row stays last
        return np.concatenate([array[:users]] * COPIES + [array[users:]])

    def sparse(table: Sparse) -> Sparse:
        starts = np.append(0, rows(np.diff(table.starts)).cumsum())
        return Sparse(starts, np.tile(table.columns, COPIES), np.tile(table.values, COPIES))

    dense = map(rows, (people.vectors, people.tastes, people.spreads))
    return replace(
        model,
        user_ids=Ids.of([f"user-{number}" for number in range(users * COPIES)]),
        user_features=replace(model.user_features, rows=sparse(model.user_features.rows)),
        scorer=replace(model.scorer, users=rows(model.scorer.users)),
        people=People(sparse(people.picked), np.tile(people.ratings, COPIES), sparse(people.features), *dense),
    )


def own_megabytes() -> float:
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def step(label: str, work) -> list[str]:
    wall, cpu, memory = time.perf_counter(), time.process_time(), own_megabytes()
    work()
    spent = time.perf_counter() - wall, time.process_time() - cpu
    return [label, *(f"{seconds:.2f}" for seconds in spent), f"{own_megabytes() - memory:.0f}"]


def as_a_worker(settings: Settings, name: str) -> list[list[str]]:
    with Store.open(settings) as store:
        artifacts = open_artifacts(settings)
        model = ActiveModel(store, artifacts, warm)
        steps = [
            ("check every byte and map", lambda: artifacts.load(name, store.identity, 0)),
            ("first load of a process, with its compiled kernels", model.refresh),
            ("swap: check, map and warm", lambda: model.activate("v1")),
        ]
        if settings.artifact_url():
            remove(artifacts.path(name))
            steps.insert(0, ("download", steps[0][1]))
        return [step(*each) for each in steps]


def main() -> None:
    model, report = build(RECIPE, plant(USERS, ITEMS, RATINGS).dataset(), Run())
    with TemporaryDirectory() as home, Store.open(settings := Settings(home=home, database_url=None)) as store:
        artifacts = open_artifacts(settings)
        name = artifacts.publish(enlarged(model), store.identity, 0, report)
        try:
            store.versions.publish(Candidate(name, 0, RECIPE.document(), report, None))
            size = sum(file.stat().st_size for file in artifacts.path(name).iterdir())
            print(f"{report.ratings * COPIES:,} ratings by {report.users * COPIES:,} users: {size / 1e9:.2f} GB\n")
            for _ in range(2):  # the first worker may have to compile
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    rows = pool.submit(as_a_worker, settings, name).result()
        finally:
            artifacts.delete(name)
    print_table(["step", "s", "CPU s", "own MB added"], rows)


if __name__ == "__main__":
    main()
