"""Attributes as the models see them: each category, list member and band of a number is one binary feature."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from penchant.domain.arrays import Frozen, Indices, Sparse
from penchant.domain.ids import Ids
from penchant.domain.records import AttributeValue

BANDS = 8  # a number is cut into this many bands of equal count

Described = Mapping[str, AttributeValue | None]


@dataclass(frozen=True, eq=False)
class Features(Frozen):
    """The features of every user, or of every item."""

    names: Ids
    edges: dict[str, list[float]]  # where the bands of each numeric attribute meet
    rows: Sparse  # a row for each user or item, with 1 for each feature that it has

    @classmethod
    def of(cls, described: Mapping[int, Described], count: int) -> Self:
        """Learn the features from the attributes of some of `count` users or items, keyed by their number."""
        edges = _band_edges(list(described.values()))
        named = {row: set(_feature_names(described[row], edges)) for row in sorted(described)}
        uses = Counter(name for names in named.values() for name in names)
        shared = sorted(name for name, used in uses.items() if used > 1)  # a feature of one row tells nothing new
        numbers = {name: number for number, name in enumerate(shared)}
        lengths, columns = np.zeros(count + 1, np.int64), []
        for row, names in named.items():
            found = sorted(numbers[name] for name in names if name in numbers)
            lengths[row + 1] = len(found)
            columns += found
        rows = Sparse(np.cumsum(lengths), np.array(columns, np.int32), np.ones(len(columns), np.float32))
        return cls(Ids.of(shared), edges, rows)

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, attributes: Described) -> Indices:
        """Return the known features among these attributes."""
        found = np.unique(self.names.find_all(_feature_names(attributes, self.edges)))
        return found[found >= 0]


def _band_edges(described: Sequence[Described]) -> dict[str, list[float]]:
    numbers = defaultdict(list)
    for attributes in described:
        for key, value in attributes.items():
            if isinstance(value, int | float):
                numbers[key].append(value)
    return {key: _edges(values) for key, values in numbers.items()}


def _edges(values: list[float]) -> list[float]:
    distinct = np.unique(values)
    # Few distinct values are often codes, such as an occupation: each gets a band of its own.
    edges = distinct[1:] if len(distinct) <= 4 * BANDS else np.unique(np.quantile(values, np.arange(1, BANDS) / BANDS))
    return [float(edge) for edge in edges]


def _feature_names(attributes: Described, edges: Mapping[str, list[float]]) -> Iterator[str]:
    for key, value in attributes.items():
        if isinstance(value, str):
            yield f"{key}:{value}"
        elif isinstance(value, list):
            yield from (f"{key}:{member}" for member in value)
        elif value is not None:
            yield f"{key}#{bisect_right(edges.get(key, []), value)}"
