"""Planted ratings with long-tailed users and items, whose best possible RMSE is known."""

from dataclasses import dataclass

import numpy as np

from penchant.domain.arrays import Doubles, Floats
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.domain.scale import DEFAULT_SCALE
from penchant.scoring.factors import FactorScorer

GENRES = ("Adventure", "Comedy", "Crime", "Documentary", "Drama", "Fantasy", "Romance", "Science Fiction")
MOODS = ("Silent", "Golden", "Last", "Hidden", "Broken", "Distant", "Wild", "Winter", "Paper", "Midnight", "Little")
THINGS = ("Harbour", "Garden", "Signal", "River", "Orchard", "Engine", "Letter", "Summit", "Lantern", "Voyage")
START, DURATION = 1.6e9, 1e8  # Unix seconds


@dataclass(frozen=True, eq=False)
class Planted:
    """Ratings of 1 to 5 that are `truth` plus noise. Users pick, and like, the items of their own genre."""

    ratings: Table
    items: list[Description]
    users: list[Description]
    truth: FactorScorer  # in the numbering of `ratings`

    def best_rmse(self) -> float:
        """The RMSE of the model that made the ratings."""
        events = self.ratings.events
        errors = DEFAULT_SCALE.clip(self.truth.predict(events.users, events.items)) - events.values
        return float(np.sqrt(np.mean(errors**2)))

    def dataset(self) -> Dataset:
        return Dataset.assemble(self.ratings, DEFAULT_SCALE, users=self.users, items=self.items)


def plant(users: int, items: int, ratings: int, *, rank: int = 4, noise: float = 0.5, seed: int = 0) -> Planted:
    """Draw `ratings` pairs and keep the distinct ones. Users and items are named by their number from 1."""
    rng = np.random.default_rng(seed)
    genres = min(len(GENRES), items)
    centres = rng.standard_normal((genres, rank))
    user_genres, item_genres = rng.integers(genres, size=users), np.arange(items) % genres

    def factors(genre: np.ndarray) -> Floats:
        spread = 0.6 * rank**-0.25
        return np.asarray(spread * (centres[genre] + rng.standard_normal((len(genre), rank))), np.float32)

    biases = rng.normal(0, 0.3, users), rng.normal(0, 0.4, items)
    truth = FactorScorer.with_biases(3.3, factors(user_genres), factors(item_genres), *biases)

    who, what = (rng.choice(count, ratings, p=_long_tail(count)).astype(np.int32) for count in (users, items))
    in_own_genre = what - what % genres + user_genres[who]
    what = np.where((rng.random(ratings) < 0.5) & (in_own_genre < items), in_own_genre, what).astype(np.int32)
    values = DEFAULT_SCALE.clip(np.round(truth.predict(who, what) + rng.normal(0, noise, ratings)))
    events = Events(who, what, values, np.round(START + DURATION * rng.random(ratings))).one_per_pair()

    user_ids, item_ids = ([str(number + 1) for number in range(count)] for count in (users, items))
    years = rng.integers(1970, 2025, items).tolist()
    return Planted(
        Table(user_ids, item_ids, events),
        [
            Description(item_ids[i], {"genres": [GENRES[item_genres[i]]], "year": years[i]}, _title(i))
            for i in range(items)
        ],
        [Description(user_ids[u], {"favourite": GENRES[user_genres[u]]}) for u in range(users)],
        truth,
    )


def _long_tail(count: int) -> Doubles:
    shares = 1 / (np.arange(count) + 1 + count / 20)
    return np.asarray(shares / shares.sum())


def _title(item: int) -> str:
    part, name = divmod(item, len(MOODS) * len(THINGS))
    title = f"The {MOODS[name % len(MOODS)]} {THINGS[name % len(THINGS)]}"
    return f"{title} {part + 1}" if part else title
