"""A factorization machine on any sparse matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.domain.errors import InputError
from penchant_trainer.machine.sampler import Block, Sampling, sample, states_of
from penchant_trainer.machine.tasks import Classification, Ranking, Task, TaskName
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run

LARGEST = 1e100  # squares of targets must add up to a finite number
MOST_DRAWS = 50  # each holds rank + 1 numbers for every column


@dataclass(frozen=True, eq=False)
class FittedMachine:
    """Draws from the posterior, for a matrix whose columns are divided by `units`."""

    task: TaskName
    standard: Standard
    units: Doubles
    biases: list[float]  # w_0 of each draw
    parameters: list[Floats]  # each draw's (v_j, w_j) for each column

    def predict(self, features: Any) -> Doubles:
        """Return for each row its target, its probability of being positive, or the score that ranks it."""
        matrix = _matrix(features)
        if matrix.shape[1] != len(self.units):
            raise InputError(f"the machine was fitted on {len(self.units)} columns, not {matrix.shape[1]}")
        matrix, total = _divided(matrix, self.units), np.zeros(matrix.shape[0])
        for bias, parameters in zip(self.biases, self.parameters, strict=True):
            scores = bias + states_of(matrix, parameters)[:, -1]
            total += ndtr(scores) if self.task == "classification" else scores
        return self.standard.mean + self.standard.deviation * total / len(self.biases)


class FactorizationMachine(Sampling):
    """y(x) = w_0 + sum of w_j x_j + sum over j < l of (v_j . v_l) x_j x_l, averaged over its posterior.

    The strength of the priors is learnt, so there is no learning rate or regularisation to choose.
    """

    task: TaskName = "regression"
    """What the targets are: numbers; 1 or True for a positive case; or grades whose order alone counts."""

    def fit(
        self,
        features: Any,
        targets: ArrayLike,
        *,
        fields: ArrayLike | None = None,
        queries: ArrayLike | None = None,
        seed: int = 0,
    ) -> FittedMachine:
        """Fit a SciPy sparse matrix, or a dense one, with a row for each target.

        `fields` labels each column: those of one label share a prior. `queries` labels each row: ranking compares
        those of one label.
        """
        matrix = _matrix(features)
        count, width = matrix.shape
        if count == 0 or width == 0:
            raise InputError("the features need at least one row and one column")
        task, standard = self._task(_numbers(targets, count), queries)
        units = abs(matrix).max(axis=0).toarray()
        units[units == 0] = 1
        labels = _labels(fields, width, "fields", "column")
        order, by_column = np.argsort(labels, kind="stable"), _divided(matrix, units).tocsc()
        groups = [by_column[:, columns].tocsr() for columns in np.split(order, np.cumsum(np.bincount(labels))[:-1])]

        biases, parameters, places = [], [], np.argsort(order)
        draws = sample([Block(groups, np.arange(count, dtype=np.int32))], task, self, Run(seed))
        for number, draw in enumerate(draws):
            if number % -(-self.kept // MOST_DRAWS) == 0:
                biases.append(draw.bias)
                parameters.append(np.vstack(draw.parameters)[places])
        return FittedMachine(self.task, standard, units, biases, parameters)

    def _task(self, targets: Doubles, queries: ArrayLike | None) -> tuple[Task, Standard]:
        if self.task == "ranking":
            _, grades, counts = np.unique(targets, return_inverse=True, return_counts=True)
            normal_scores = ndtri((np.cumsum(counts) - counts / 2) / len(targets))[grades]
            return Ranking(normal_scores, _labels(queries, len(targets), "queries", "row"), anchored=False), Standard()
        if queries is not None:
            raise InputError("queries are for the task 'ranking'")
        if self.task == "regression":
            standard = Standard.of(targets)
            return Task(standard.values(targets)), standard
        if not any(np.isin(targets, (negative, 1)).all() for negative in (0, -1)):
            raise InputError("the targets of classification are 0 and 1, -1 and 1, or False and True")
        return Classification(targets > 0), Standard()


def _matrix(features: Any) -> csr_array:
    try:
        matrix = csr_array(features, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"the features are not a matrix of numbers: {error}") from None
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if matrix.ndim != 2 or not np.isfinite(matrix.data).all():
        raise InputError("the features must be a matrix of finite numbers")
    return matrix


def _numbers(targets: ArrayLike, count: int) -> Doubles:
    values = np.asarray(targets)
    if values.shape != (count,) or values.dtype.kind not in "biuf" or not (np.abs(values) <= np.float64(LARGEST)).all():
        raise InputError(f"the targets must be one number within ±{LARGEST:g} for each of the {count} rows")
    return values.astype(np.float64)


def _labels(labels: ArrayLike | None, count: int, name: str, what: str) -> Indices:
    """Number the labels. With none given, all are the same."""
    values: NDArray[Any] = np.zeros(count) if labels is None else np.asarray(labels)
    if values.shape != (count,):
        raise InputError(f"{name} must have one label for each of the {count} {what}s")
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


def _divided(matrix: csr_array, units: Doubles) -> csr_array:
    values = (matrix.data / units[matrix.indices]).astype(np.float32)
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
