"""The peers of the training-speed table, each fitted on one thread. Only the fit is timed."""

import numpy as np
from scipy.sparse import coo_matrix, csr_matrix, eye_array, hstack

from benchmarks.data import Split, reported_split
from benchmarks.measure import Measured, timed
from penchant.domain.arrays import Doubles
from penchant.domain.events import Events
from penchant_trainer.metrics import root_mean_square
from penchant_trainer.sets import unit_rows


def myfm(data: str, rank: int, iterations: int = 300) -> Measured:
    """Its most accurate form: ordered probit, with both implicit sets in relation blocks."""
    from myfm import MyFMOrderedProbit, RelationBlock

    split = reported_split(data)
    train, test = split.train.ratings, split.test
    rated = _matrix(split, train, np.ones(len(train)))
    tables = [csr_matrix(hstack([eye_array(side.shape[0]), unit_rows(side.tocsr())])) for side in (rated, rated.T)]

    def blocks(events: Events) -> list:
        sides = zip((events.users, events.items), tables, strict=True)
        return [RelationBlock(rows % table.shape[0], table) for rows, table in sides]

    levels, classes = np.unique(train.values, return_inverse=True)
    options = {"X_rel": blocks(train), "n_iter": iterations, "group_shapes": [*rated.shape, *rated.shape[::-1]]}
    seconds, fitted = timed(lambda: MyFMOrderedProbit(rank=rank).fit(None, classes, **options))
    return Measured(seconds, _rmse(split, fitted.predict_proba(None, blocks(test)) @ levels))


def smurff(data: str, rank: int, iterations: int, burn_in: int, precision: float) -> Measured:
    """On centred ratings with a fixed noise precision, which beat raw ratings and its other noise models."""
    from smurff import FixedNoise, TrainSession

    split = reported_split(data)
    train, test = split.train.ratings, split.test
    mean = train.values.mean()
    sweeps = {"burnin": burn_in, "nsamples": iterations - burn_in}
    session = TrainSession(num_latent=rank, num_threads=1, seed=0, verbose=0, **sweeps)
    centred = (_matrix(split, each, each.values - mean) for each in (train, test))
    session.addTrainAndTest(*centred, FixedNoise(precision))

    def sample() -> None:
        session.init()
        while session.step():
            pass

    seconds, _ = timed(sample)
    predicted, real = np.array([(each.pred_avg, each.val) for each in session.getTestPredictions()]).T + mean
    return Measured(seconds, root_mean_square(split.train.scale.clip(predicted) - real))


def cmfrec(data: str, rank: int, iterations: int, penalty: float, conjugate_gradients: bool) -> Measured:
    from cmfrec import CMF

    split = reported_split(data)
    ratings = _matrix(split, split.train.ratings, split.train.ratings.values.astype(np.float32))
    solver = {"use_cg": conjugate_gradients, "finalize_chol": False, "precompute_for_predictions": False}
    seconds, fitted = timed(lambda: CMF(rank, penalty, niter=iterations, nthreads=1, **solver).fit(ratings), repeats=3)
    users, items = split.test.users % ratings.shape[0], split.test.items % ratings.shape[1]
    return Measured(seconds, _rmse(split, fitted.predict(users, items)))


def _matrix(split: Split, events: Events, values: Doubles) -> coo_matrix:
    """The last row and column stand for the unknown user and item."""
    rows, columns = (size + 1 for size in split.train.shape)
    return coo_matrix((values, (events.users % rows, events.items % columns)), shape=(rows, columns))


def _rmse(split: Split, predicted: Doubles) -> float:
    return root_mean_square(split.train.scale.clip(predicted) - split.test.values)
