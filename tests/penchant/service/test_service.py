import numpy as np
import pytest

from penchant.domain.errors import NoModelError
from penchant.domain.events import Events, Table
from penchant.domain.records import Event
from penchant.service import predictions
from penchant.service.service import Service
from penchant.service.writes import Write
from tests.serving import PLANTED, fill, train


@pytest.fixture
def service(settings):
    fill(settings)
    train(settings)
    with Service(settings) as service:
        service.writer.commit([Write.rate([Event(user, "1", 1.0, None) for user in ("9", "new")])])
        yield service


def test_a_table_is_predicted_as_each_of_its_pairs_is(service):
    users, items = ["8", "9", "new", "stranger"], ["2", "unheard of"]
    rows, columns = np.indices((4, 2), np.int32).reshape(2, -1)
    live = service.model.live()

    ratings = service.predict(Table(users, items, Events(rows, columns, np.zeros(8))))

    alone = [predictions.predict(live, live.person(user), user, item)["rating"] for user in users for item in items]
    np.testing.assert_allclose(ratings, alone, atol=1e-5)


def test_everyone_gets_a_list_whether_trained_or_new(service):
    lists = {each["user"]: [entry["item"] for entry in each["items"]] for each in service.recommend_to_everyone(100)}
    assert list(lists) == sorted([*PLANTED.ratings.user_ids, "new"])
    assert sorted(lists["new"]) == sorted(set(PLANTED.ratings.item_ids) - {"1"})


def test_an_own_write_does_not_hide_the_one_before_it_of_another_process(service):
    with service.store.transaction() as elsewhere:
        elsewhere.rate([Event("theirs", "1", 5, None)])
    service.writer.commit([Write.rate([Event("ours", "1", 5, None)])])

    service.model.catch_up()

    assert all(service.model.live().person(user).profile.known for user in ("theirs", "ours"))


def test_it_says_when_nothing_is_trained(settings):
    with Service(settings) as service, pytest.raises(NoModelError):
        service.predict(Table.empty())
