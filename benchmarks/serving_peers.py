"""What one would write without Penchant: each peer behind FastAPI, with no keys, metrics or logs.

Each is a uvicorn factory that learns from the `user,item,rating` file that PEER_RATINGS names. Ids are integers.
"""

import os
import sqlite3
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fastapi import FastAPI
from pydantic import BaseModel
from scipy.sparse import csr_matrix

Answer = dict[str, Any]


class Rating(BaseModel):
    user: int
    item: int
    rating: float


def nothing() -> FastAPI:
    async def answer() -> Answer:
        return {}

    return _serving("/v1/predictions", answer)


def surprise_prediction() -> FastAPI:
    model = _surprise_model()

    def answer(user: int, item: int) -> Answer:
        return {"user": user, "item": item, "rating": float(model.predict(user, item).est)}

    return _serving("/v1/predictions", answer)


def surprise_top() -> FastAPI:
    model = _surprise_model()
    trained = model.trainset

    async def answer(user: int) -> Answer:
        seen = {item for item, _ in trained.ur[trained.to_inner_uid(user)]}
        unseen = (trained.to_raw_iid(item) for item in trained.all_items() if item not in seen)
        best = sorted(((float(model.predict(user, item).est), item) for item in unseen), reverse=True)[:10]
        return {"user": user, "items": [{"item": item, "score": score} for score, item in best]}

    return _serving("/v1/recommendations", answer)


def implicit_def() -> FastAPI:
    return _serving("/v1/recommendations", _implicit_top())


def implicit_async() -> FastAPI:
    top = _implicit_top()

    async def answer(user: int) -> Answer:
        return top(user)

    return _serving("/v1/recommendations", answer)


def sqlite_commit() -> FastAPI:
    database = sqlite3.connect(os.environ["PEER_DATABASE"], check_same_thread=False)
    database.executescript("""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        CREATE TABLE ratings (user INTEGER, item INTEGER, rating REAL, PRIMARY KEY (user, item)) WITHOUT ROWID;
    """)
    upsert = "INSERT OR REPLACE INTO ratings VALUES (?, ?, ?)"
    with database:
        database.executemany(upsert, _ratings().itertuples(index=False))

    async def answer(rating: Rating) -> Answer:  # blocking the loop beats a thread, when each commit waits its turn
        with database:
            database.execute(upsert, (rating.user, rating.item, rating.rating))
        return {"stored": 1}

    return _serving("/v1/ratings", answer, "POST")


def _serving(path: str, endpoint: Callable[..., Any], method: str = "GET") -> FastAPI:
    app = FastAPI()
    app.add_api_route(path, endpoint, methods=[method])
    return app


def _ratings() -> pd.DataFrame:
    return pd.read_csv(os.environ["PEER_RATINGS"])


def _surprise_model() -> Any:
    from surprise import SVD, Dataset, Reader

    # One epoch: how well a model has learnt does not change how fast it answers.
    return SVD(n_epochs=1, random_state=0).fit(Dataset.load_from_df(_ratings(), Reader()).build_full_trainset())


def _implicit_top() -> Callable[[int], Answer]:
    from implicit.als import AlternatingLeastSquares

    ratings = _ratings()
    seen = csr_matrix((np.ones(len(ratings), np.float32), (ratings.user, ratings.item)))
    model = AlternatingLeastSquares(factors=64, iterations=2, num_threads=1, random_state=0)
    model.fit(seen, show_progress=False)

    def top(user: int) -> Answer:
        items, scores = model.recommend(user, seen[user], N=10)
        best = zip(items.tolist(), scores.tolist(), strict=True)
        return {"user": user, "items": [{"item": item, "score": score} for item, score in best]}

    return top
