import numpy as np
import pytest

from penchant.linalg.sparse import group
from penchant_trainer.blocks import Blocks, chunks
from penchant_trainer.metrics import rmse
from penchant_trainer.models.als import Als
from penchant_trainer.models.als_bias import AlsBias
from penchant_trainer.models.half_sweep import half_sweep
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant

SMALL = plant(30, 20, 200).dataset()


def ridge(seen, targets, fixed, penalty):
    """Solve each row densely; `seen` holds the weights."""
    rows = zip(seen, targets, strict=True)
    return np.array([np.linalg.solve(fixed.T * w @ fixed + penalty, fixed.T * w @ target) for w, target in rows])


def dense(data):
    seen, values = np.zeros((2, *data.shape))
    seen[data.ratings.users, data.ratings.items] = 1
    values[data.ratings.users, data.ratings.items] = data.ratings.values
    return seen, values


def every_cell(scorer, shape):
    return scorer.predict(*np.indices(shape, np.int32).reshape(2, -1)).reshape(shape)


@pytest.mark.parametrize("size", [1, 4, 15, 16, 21, 31, 32, 33, 64])
def test_a_half_sweep_solves_each_rows_normal_equations(size):
    rng = np.random.default_rng(size)
    densities = np.c_[[0, 0.01, 0.6, 0.02, 0.03, 0.05, 0.2, 1, 0.005]]  # from no entries to several batches
    seen = rng.random((9, 250)) < densities
    weights, values = rng.random(seen.shape) * seen, rng.standard_normal(seen.shape)
    fixed, offsets, root = rng.standard_normal((250, size)), rng.standard_normal(250), rng.random((size, size))
    penalty, x = 5 * np.eye(size) + root @ root.T / size, rng.standard_normal((9, size))
    entries = group(*np.array(np.nonzero(seen), np.int32), values[seen], 9)

    before = np.sum(weights * (values - offsets - x @ fixed.T) ** 2)
    errors = [
        half_sweep(Blocks(entries, Run(), np.float32(weights[seen])), x, fixed, penalty, offsets)
        for _ in range(1 if size < 32 else 60)
    ]

    assert errors[0] == pytest.approx(before, rel=1e-4)
    np.testing.assert_allclose(x, ridge(weights, values - offsets, fixed, penalty), atol=1e-3)


def test_als_can_add_lambda_itself_on_raw_ratings():
    (seen, values), q = dense(SMALL), Run().rng().normal(0, 0.1, (20, 3))
    for _ in range(4):
        p = ridge(seen, values, q, 1.3 * np.eye(3))
        q = ridge(seen.T, values.T, p, 1.7 * np.eye(3))
    model = Als(rank=3, iterations=4, user_regularization=1.3, item_regularization=1.7, standardize=False)
    np.testing.assert_allclose(every_cell(model.fit(SMALL, Run()), SMALL.shape), p @ q.T, atol=2e-3)


@pytest.mark.parametrize("rank", [0, 3])
def test_als_bias_has_a_lambda_for_each_part(rank):
    (seen, values), mean = dense(SMALL), SMALL.ratings.values.mean()
    q, c = Run().rng().normal(0, 0.1, (20, rank)), np.zeros((20, 1))
    for _ in range(4):
        p, b = np.hsplit(ridge(seen, values - mean - c.T, np.c_[q, np.ones(20)], np.diag([2] * rank + [1])), [rank])
        q, c = np.hsplit(ridge(seen.T, values.T - mean - b.T, np.c_[p, np.ones(30)], np.diag([3] * rank + [9])), [rank])
    lambdas = {"user_regularization": 2, "item_regularization": 3}
    lambdas |= {"user_bias_regularization": 1, "item_bias_regularization": 9}
    scorer = AlsBias(rank=rank, iterations=4, standardize=False, **lambdas).fit(SMALL, Run())
    np.testing.assert_allclose(every_cell(scorer, SMALL.shape), mean + b + c.T + p @ q.T, atol=2e-3)


@pytest.mark.parametrize("model", [Als(), AlsBias(), AlsBias(rank=40)], ids=str)
def test_planted_ratings_are_recovered_alike_on_any_threads(model):
    planted = plant(1500, 200, 70_000)
    train, test = hold_out(planted.dataset())
    assert len(chunks(group(train.ratings.users, train.ratings.items, train.ratings.values, 1500))) > 2
    one, three = (model.fit(train, Run(threads=threads)) for threads in (1, 3))
    assert rmse(one, test, train.scale) < 1.2 * planted.best_rmse()
    np.testing.assert_array_equal(one.users, three.users)
