import pickle

import numpy as np
import pandas as pd
import pytest

from penchant.domain.errors import InputError
from penchant_trainer.library import cross_validate, fit, from_arrays, from_frame
from penchant_trainer.synthetic import plant

PLANTED = plant(100, 60, 2000)
EVENTS = PLANTED.ratings.events
FRAME = pd.DataFrame(
    {
        "who": EVENTS.users,
        "item": EVENTS.items.astype(str),
        "rating": EVENTS.values,
        "when": pd.to_datetime(EVENTS.times, unit="s"),
    }
)


def test_a_frame_and_arrays_in_any_order_give_one_model():
    framed = from_frame(FRAME.sample(frac=1, random_state=0), user="who", time="when")
    plain = from_arrays(EVENTS.users.tolist(), EVENTS.items, EVENTS.values, EVENTS.times)
    np.testing.assert_array_equal(framed.ratings.times, plain.ratings.times)
    first, second = (fit(data, "gibbs", rank=4).predict(FRAME.who, FRAME["item"]) for data in (framed, plain))
    np.testing.assert_array_equal(first, second)
    assert np.corrcoef(first, PLANTED.truth.predict(EVENTS.users, EVENTS.items))[0, 1] > 0.85


def test_cross_validation_tells_a_better_model_from_a_worse():
    data = from_frame(FRAME, user="who")
    enough, too_few = (cross_validate(data, "gibbs", rank=rank, folds=3).rmse for rank in (4, 1))
    assert PLANTED.best_rmse() < enough < too_few


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ((["a", None], [1, 2], [3, 4]), "row 1: the user is empty"),
        ((["a", "b"], [1, np.nan], [3, 4]), "row 1: the item is empty"),
        ((["a", "b"], [1, 2], [np.nan, 4]), "row 0: nan is not a finite number"),
        ((["a", "b"], [1, 2], [3, 55]), "row 1: the rating 55 is off the scale"),
        ((["a", "b"], [1], [3, 4]), "differ in length"),
        (("17", "31", [3, 4]), "give the users as a list"),
    ],
)
def test_bad_columns_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        from_arrays(*columns)


def test_a_used_predictor_can_be_pickled():
    predictor = fit(from_frame(FRAME, user="who"), "als-bias")
    expected = predictor.predict([1], [2])
    assert pickle.loads(pickle.dumps(predictor)).predict([1], [2]) == expected
