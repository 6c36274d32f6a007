"""Planted ratings with long-tailed users and items, whose best possible RMSE is known."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, ndtri

from penchant.domain.arrays import Doubles, Floats, Indices, Offsets
from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.domain.scale import DEFAULT_SCALE
from penchant.scoring.factors import FactorScorer

GENRES = ("Adventure", "Comedy", "Crime", "Documentary", "Drama", "Fantasy", "Romance", "Science Fiction")
MOODS = ("Silent", "Golden", "Last", "Hidden", "Broken", "Distant", "Wild", "Winter", "Paper", "Midnight", "Little")
THINGS = ("Harbour", "Garden", "Signal", "River", "Orchard", "Engine", "Letter", "Summit", "Lantern", "Voyage")
START, DURATION = 1.6e9, 1e8  # Unix seconds
PIECE_RATINGS = 1_000_000
DRAWS = 4  # of an item that the user has rated already, before the next free one is taken
# Deviations of the logarithms of activity and popularity, which give counts like the Netflix Prize's at its density.
USER_TAIL, ITEM_TAIL, NETFLIX_DENSITY = 1.25, 2.7, 1 / 85
MAX_ITEM_DEVIATIONS = 2.7  # beyond this, the first items would be rated by nearly everyone


class Generator:
    """Makes exactly `ratings` ratings of distinct pairs. Low numbers are the busy users and the popular items.

    A rating is `truth` plus Gaussian noise, rounded and clipped to 1 to 5. Users pick, and like, their own genre.
    """

    def __init__(self, users: int, items: int, ratings: int, rank: int, noise: float, seed: int) -> None:
        if ratings > users * items:
            raise InputError(f"{users:,} users and {items:,} items have too few pairs for {ratings:,} ratings")
        self._rng = rng = np.random.default_rng(seed)
        self._noise, self._genres = noise, min(len(GENRES), items)
        centres = rng.standard_normal((self._genres, rank))
        self.user_genres, self.item_genres = rng.integers(self._genres, size=users), np.arange(items) % self._genres

        def factors(genre: Offsets) -> Floats:
            spread = 0.6 * rank**-0.25
            return np.asarray(spread * (centres[genre] + rng.standard_normal((len(genre), rank))), np.float32)

        biases = rng.normal(0, 0.3, users), rng.normal(0, 0.4, items)
        self.truth = FactorScorer.with_biases(3.3, factors(self.user_genres), factors(self.item_genres), *biases)

        room = min(1, np.log(ratings / (users * items)) / np.log(NETFLIX_DENSITY))  # a full matrix has no tails
        self._counts = _apportion(ratings, _long_tail(users, room * USER_TAIL), most=items)
        self._popularity = _long_tail(items, room**2 * ITEM_TAIL, MAX_ITEM_DEVIATIONS)

    def pieces(self) -> Iterator[Events]:
        """Yield the ratings of some users at a time, each piece in order of time."""
        piece_of_user = np.cumsum(self._counts) // PIECE_RATINGS
        for first, end in pairwise([*np.unique(piece_of_user, return_index=True)[1], len(piece_of_user)]):
            users, items = self._pairs(first, self._counts[first:end])
            values = self.truth.predict(users, items) + self._rng.normal(0, self._noise, len(users))
            order = self._rng.permutation(len(users))
            times = np.sort(np.round(START + DURATION * self._rng.random(len(users))))
            yield Events(users[order], items[order], DEFAULT_SCALE.clip(np.round(values[order])), times)

    def least_squared_error(self, events: Events) -> float:
        """Return the summed squared error of each rating's expectation, which no model can expect to beat."""
        truth = self.truth.predict(events.users, events.items)
        steps = np.arange(DEFAULT_SCALE.low, DEFAULT_SCALE.high) + 0.5
        expected = DEFAULT_SCALE.low + sum(ndtr((truth - step) / self._noise) for step in steps)
        return float(np.sum((expected - events.values) ** 2))

    def _pairs(self, first: int, counts: Offsets) -> tuple[Indices, Indices]:
        """Draw so many distinct items for each user from the `first` on."""
        width, users = len(self._popularity), np.arange(len(counts))
        keys = np.empty(0, np.int64)
        for _ in range(DRAWS):
            keys = keys[np.diff(keys, prepend=-1) > 0]
            short = np.repeat(users, counts - np.bincount(keys // width, minlength=len(counts)))
            keys = np.sort(np.append(keys, short * width + self._picks(first + short)))
        # Repeats move up to the next free item, and back from the end of the user's row if they pass it.
        who, place = keys // width, np.arange(len(keys))
        free = np.maximum.accumulate(keys - place + who * width) - who * width
        keys = place + np.minimum(free, (who + 1) * width - np.cumsum(counts)[who])
        return (first + who).astype(np.int32), (keys - who * width).astype(np.int32)

    def _picks(self, users: Offsets) -> Offsets:
        items = self._rng.choice(len(self._popularity), len(users), p=self._popularity)
        in_own_genre = items - items % self._genres + self.user_genres[users]
        loyal = (self._rng.random(len(users)) < 0.5) & (in_own_genre < len(self._popularity))
        return np.where(loyal, in_own_genre, items)


@dataclass(frozen=True, eq=False)
class Planted:
    """All of a generator's ratings, with a catalogue. Users and items are named by their number from 1."""

    ratings: Table
    items: list[Description]
    users: list[Description]
    generator: Generator

    @property
    def truth(self) -> FactorScorer:
        return self.generator.truth

    def best_rmse(self) -> float:
        events = self.ratings.events
        return float(np.sqrt(self.generator.least_squared_error(events) / len(events)))

    def dataset(self) -> Dataset:
        return Dataset.assemble(self.ratings, DEFAULT_SCALE, users=self.users, items=self.items)


def plant(users: int, items: int, ratings: int, *, rank: int = 4, noise: float = 0.5, seed: int = 0) -> Planted:
    generator = Generator(users, items, ratings, rank, noise, seed)
    user_ids, item_ids = ([str(number + 1) for number in range(count)] for count in (users, items))
    years = np.random.default_rng([seed, 1]).integers(1970, 2025, items).tolist()
    return Planted(
        Table(user_ids, item_ids, Events.joined(list(generator.pieces())).one_per_pair()),
        [
            Description(item_ids[i], {"genres": [GENRES[genre]], "year": years[i]}, _title(i))
            for i, genre in enumerate(generator.item_genres)
        ],
        [Description(user_ids[u], {"favourite": GENRES[genre]}) for u, genre in enumerate(generator.user_genres)],
        generator,
    )


def _long_tail(count: int, deviation: float, max_deviations: float = np.inf) -> Doubles:
    """Return falling shares: the quantiles of a log-normal distribution, cut off at the top."""
    shares = np.exp(deviation * ndtri(ndtr(max_deviations) * (np.arange(count, 0, -1) - 0.5) / count))
    return np.asarray(shares / shares.sum())


def _apportion(total: int, shares: Doubles, most: int) -> Offsets:
    """Split a total by falling shares into whole numbers of at most `most`, and at least 1 if there is enough."""
    least = int(total >= len(shares))
    total, most = total - least * len(shares), most - least
    left, remaining = total - most * np.arange(len(shares)), np.cumsum(shares[::-1])[::-1]
    full = int(np.argmax(left * (shares / remaining) <= most))  # how many get the most
    ends = np.round(left[full] * np.cumsum(shares[full:] / remaining[full])).astype(np.int64)
    return np.append(np.full(full, most + least), np.diff(ends, prepend=0) + least)


def _title(item: int) -> str:
    part, name = divmod(item, len(MOODS) * len(THINGS))
    title = f"The {MOODS[name % len(MOODS)]} {THINGS[name % len(THINGS)]}"
    return f"{title} {part + 1}" if part else title
