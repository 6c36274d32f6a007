"""Penchant from Python, with no store or server: fit, cross-validate and predict from arrays or a data frame."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from penchant.domain.arrays import Doubles, Indices
from penchant.domain.dataset import Dataset, renumber
from penchant.domain.errors import InputError
from penchant.domain.events import Events, Table
from penchant.domain.ids import Ids
from penchant.domain.records import Attributes, Description
from penchant.domain.scale import Scale, infer_scale
from penchant.scoring.scorer import Scorer
from penchant.settings import Settings
from penchant_trainer.evaluation import Evaluation, evaluate
from penchant_trainer.fitting import fit_scorer
from penchant_trainer.metrics import predictions
from penchant_trainer.recipe import Recipe, choose_recipes
from penchant_trainer.run import Run
from penchant_trainer.splits import Folds, SplitKind


@dataclass(frozen=True)
class Predictor:
    """A fitted model that knows users and items by their ids."""

    scorer: Scorer
    user_ids: Ids
    item_ids: Ids
    scale: Scale

    def predict(self, users: ArrayLike, items: ArrayLike, times: ArrayLike | None = None) -> Doubles:
        """Return a rating on the scale for each pair. Ids that the model has not seen are no error."""
        pairs = renumber(_table(users, items, None, times), self.user_ids, self.item_ids)
        return predictions(self.scorer, pairs, self.scale)


def from_arrays(
    users: ArrayLike,
    items: ArrayLike,
    ratings: ArrayLike,
    times: ArrayLike | None = None,
    *,
    scale: tuple[float, float] | None = None,
    interactions: Sequence[ArrayLike] | None = None,
    user_attributes: Mapping[Any, Attributes] | None = None,
    item_attributes: Mapping[Any, Attributes] | None = None,
) -> Dataset:
    """Gather ratings from lists, arrays or a frame's columns.

    Ids are text or whole numbers, and times are dates or Unix seconds. `interactions` is (users, items), then
    optionally weights and times. Attributes are keyed by id.
    """
    table = _table(users, items, ratings, times)
    values = table.events.values
    if len(values) == 0:
        raise InputError("there are no ratings")
    chosen = Scale(*scale) if scale else infer_scale(values)
    if len(off := np.flatnonzero(~chosen.holds(values))):
        raise InputError(f"row {off[0]}: the rating {values[off[0]]:g} is off the scale of {chosen}; see `scale`")
    touches = None if interactions is None else _table(*interactions)
    return Dataset.assemble(table, chosen, touches, _described(user_attributes), _described(item_attributes))


def from_frame(
    frame: Any, user: str = "user", item: str = "item", rating: str = "rating", time: str | None = None, **more: Any
) -> Dataset:
    """Gather ratings from the named columns of a pandas or Polars frame. `more` is as for `from_arrays`."""
    names = [user, item, rating] + ([time] if time else [])
    if missing := [name for name in names if name not in frame]:
        raise InputError(f"the frame has no column {missing[0]!r}; name its own with user=, item=, rating= and time=")
    return from_arrays(*(frame[name] for name in names), **more)


def fit(
    data: Dataset,
    model: str | None = None,
    *,
    recipe: str | Path | None = None,
    seed: int = 0,
    cluster: str | None = None,
    **parameters: Any,
) -> Predictor:
    """Fit a model with its parameters, or a recipe: `default` if neither is named."""
    chosen = _recipe(recipe, model, parameters)
    with _run(seed, cluster) as run:
        return Predictor(fit_scorer(chosen, data, run), data.user_ids, data.item_ids, data.scale)


def cross_validate(
    data: Dataset,
    model: str | None = None,
    *,
    recipe: str | Path | None = None,
    folds: int = 5,
    split: SplitKind = "random",
    seed: int = 0,
    cluster: str | None = None,
    **parameters: Any,
) -> Evaluation:
    """Measure what `fit` would make. The result has `rmse`, `rmse_std`, `mae` and `fit_seconds`."""
    chosen = _recipe(recipe, model, parameters)
    with _run(seed, cluster) as run:
        return evaluate([chosen], Folds(data, folds, split, seed), run)[0]


def _recipe(recipe: str | Path | None, model: str | None, parameters: Mapping[str, Any]) -> Recipe:
    return choose_recipes(recipe, [model] if model else [], parameters)[0]


def _run(seed: int, cluster: str | None) -> AbstractContextManager[Run]:
    settings = Settings.from_environment().with_cluster(cluster)
    return Run(seed, settings.training_threads()).on_cluster(settings.cluster)


def _table(
    users: ArrayLike, items: ArrayLike, values: ArrayLike | None = None, times: ArrayLike | None = None
) -> Table:
    (user_ids, rows), (item_ids, columns) = _numbered(users, "user"), _numbered(items, "item")
    numbers = np.ones(len(rows)) if values is None else np.array(values, np.float64)
    seconds = None if times is None else _seconds(times)
    if any(column.shape != rows.shape for column in (columns, numbers, seconds) if column is not None):
        raise InputError("the columns differ in length")
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        raise InputError(f"row {bad[0]}: {numbers[bad[0]]} is not a finite number")
    return Table(user_ids, item_ids, Events(rows, columns, numbers, seconds))


def _numbered(ids: ArrayLike, role: str) -> tuple[list[str], Indices]:
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise InputError(f"give the {role}s as a list or an array, such as [{ids!r}]")
    texts = pc.utf8_trim_whitespace(pa.chunked_array([pa.array(ids, from_pandas=True)]).cast(pa.large_string()))
    if (empty := pc.index(texts.fill_null(""), "").as_py()) >= 0:
        raise InputError(f"row {empty}: the {role} is empty")
    encoded = texts.combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), np.array(encoded.indices, np.int32)


def _seconds(times: ArrayLike) -> Doubles:
    column = pa.array(times, from_pandas=True)
    if not pa.types.is_temporal(column.type):
        return np.array(column.cast(pa.float64(), safe=False), np.float64)
    microseconds = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return np.array(microseconds, np.float64) / 1e6


def _described(attributes: Mapping[Any, Attributes] | None) -> list[Description]:
    return [Description(str(key).strip(), value) for key, value in (attributes or {}).items()]
