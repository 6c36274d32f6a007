"""Top-N lists, their explanations, and similar items."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.scoring.history import History
from penchant.scoring.selection import LEAST_SHARE
from penchant_trainer.recommending import links
from tests.recommenders import fit, genres, history_of, numbers, planted_recommender, planted_split

TRAINED, ADDED = 240, 6
some_items = st.lists(st.integers(-1, TRAINED + ADDED - 1), max_size=40).map(lambda items: numbers(*items))


@cache
def with_a_tail():
    """A recommender whose head holds a quarter of its items, and that has added ones, three of them alike."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(links, "HEAD_SIZE", TRAINED // 4)
        return fit(planted_split()[0])[0].with_items([{"genres": ["Drama"]}, {}] * (ADDED // 2))


def by_formula(recommender, profile):
    """The score of every item, as the ranker's docstring states it."""
    ranker, shelves, people, row = recommender.ranker, recommender.shelves, profile.people, profile.row
    items, (own, weights) = np.arange(recommender.item_count), people.picked.row(row)
    picks = shelves.priors(items) + shelves.gains(items) * (shelves.vectors(items) @ people.vectors[row])
    picks = np.maximum(picks + weights @ ranker.link_parts(own, items), LEAST_SHARE * shelves.priors(items))
    likes = 1 / (1 + np.exp(-ranker.slope * shelves.tastes(items) @ people.tastes[row] - ranker.lean))
    return picks * likes**ranker.power


@pytest.mark.parametrize("user", [0, 7, 311, 599])
def test_scores_follow_the_formula(user):
    recommender = with_a_tail()
    profile = recommender.trained_profile(user)

    items, scores = recommender.top(profile, 1000, include_seen=True)

    assert len(items) == recommender.item_count
    np.testing.assert_allclose(scores, by_formula(recommender, profile)[items], rtol=2e-3, atol=1e-7)


@given(
    user=st.integers(-1, 599),
    rated=st.none() | some_items.map(np.unique),
    n=st.integers(0, 30),
    offset=st.sampled_from([0, 1, 10, 200, 300]),
    hidden=st.none() | some_items,
    exclude=some_items,
    include_seen=st.booleans(),
    candidates=st.none() | some_items,
)
def test_a_page_is_that_part_of_the_whole_list_that_qualifies(
    user, rated, n, offset, hidden, exclude, include_seen, candidates
):
    recommender, ratings = with_a_tail(), planted_split()[0].ratings
    if rated is None:
        profile, seen = recommender.trained_profile(user), ratings.items[ratings.users == user]
    else:
        profile, seen = recommender.profile(user, History(rated, rated % 5 + 1.0)), rated
    allowed = None if hidden is None else ~np.isin(np.arange(recommender.item_count), hidden)
    items, scores = recommender.top(profile, recommender.item_count, include_seen=True)

    page = recommender.top(
        profile, n, offset=offset, allowed=allowed, exclude=exclude, include_seen=include_seen, candidates=candidates
    )

    assert np.lexsort((items, -scores)).tolist() == list(range(recommender.item_count))
    qualifies = ~np.isin(items, exclude) & (include_seen | ~np.isin(items, seen))
    qualifies &= (True if allowed is None else allowed[items]) & (candidates is None or np.isin(items, candidates))
    assert page.items.tolist() == items[qualifies][offset : offset + n].tolist()
    assert page.scores.tolist() == scores[qualifies][offset : offset + n].tolist()


def test_a_mask_of_another_length_is_refused():
    recommender = with_a_tail()
    with pytest.raises(ValueError, match="240 entries for 246 items"):
        recommender.top(recommender.trained_profile(0), 5, allowed=np.ones(TRAINED, bool))


def test_a_stranger_gets_popular_items_that_are_well_liked():
    recommender = planted_recommender()
    stranger, everything = recommender.trained_profile(-1), np.arange(TRAINED, dtype=np.int32)
    items, most_picked = recommender.top(stranger, 10).items, np.argsort(-recommender.popularity)[:10]
    ratings = recommender.ratings(stranger, everything)

    assert not stranger.known
    assert recommender.popularity[items].min() > np.median(recommender.popularity)
    assert ratings[items].mean() > ratings[most_picked].mean() + 0.1


@pytest.mark.parametrize("genre", ["Comedy", "Romance"])
@pytest.mark.parametrize("evidence", ["attributes", "ratings", "interactions"])
def test_a_new_user_is_shown_their_genre(genre, evidence):
    recommender, genre_of = planted_recommender(), genres(planted_split()[0])
    own = np.flatnonzero(genre_of == genre)[:6].astype(np.int32)
    history = {
        "attributes": History(attributes={"favourite": genre}),
        "ratings": History(own, np.full(6, 5.0)),
        "interactions": History(touched=own, weights=np.ones(6)),
    }[evidence]

    profile = recommender.profile(-1, history)

    assert profile.known == (evidence != "attributes")
    assert (genre_of[recommender.top(profile, 10).items] == genre).sum() >= 5  # by chance, about 1


def test_an_added_item_goes_to_the_fans_of_its_genre():
    data = planted_split()[0]
    recommender = planted_recommender().with_items([{"genres": ["Comedy"]}, {"genres": ["Crime"]}])
    new = numbers(TRAINED, TRAINED + 1)
    for genre, item in zip(("Comedy", "Crime"), new, strict=True):
        fans = [user for user in range(600) if history_of(data, user).attributes["favourite"] == genre]
        firsts = [recommender.top(recommender.trained_profile(fan), 1, candidates=new).items[0] for fan in fans]
        assert np.mean(np.equal(firsts, item)) > 0.9
    assert not recommender.knows_item(TRAINED)


def test_describing_an_added_item_anew_equals_adding_it_so():
    comedy, crime, drama = ({"genres": [genre]} for genre in ("Comedy", "Crime", "Drama"))
    edited = planted_recommender().with_items([comedy, {}]).with_items([drama, crime], [TRAINED + 2, TRAINED])
    direct = planted_recommender().with_items([crime, {}, drama])
    for answer in (lambda each: each.top(each.trained_profile(3), 300), lambda each: each.similar(TRAINED, 300)):
        np.testing.assert_array_equal(answer(edited), answer(direct))


def test_reasons_are_the_users_own_items_and_largest_first():
    recommender, history = with_a_tail(), history_of(planted_split()[0], 5)
    profile = recommender.trained_profile(5)

    explained = recommender.explain(profile, recommender.top(profile, 10).items)

    given_ratings = dict(zip(history.rated.tolist(), history.ratings, strict=True))
    for reasons in explained:
        assert 1 <= len(reasons) <= 3
        assert all(given_ratings[item] == rating and part > 0 for item, part, rating in reasons)
        assert reasons == sorted(reasons, key=lambda reason: -reason.contribution)


def test_the_one_item_of_a_user_accounts_for_all_of_a_score_but_popularity():
    recommender = with_a_tail()
    profile = recommender.profile(-1, History(touched=numbers(3), weights=np.ones(1)))
    items, scores = recommender.top(profile, 3)
    likings = recommender.ranker.liking(recommender.shelves.tastes(items) @ profile.people.tastes[0])

    reasons = [only for (only,) in recommender.explain(profile, items)]

    assert {(reason.item, reason.rating) for reason in reasons} == {(3, None)}
    contributions = [reason.contribution for reason in reasons]
    np.testing.assert_allclose(contributions, scores - recommender.shelves.priors(items) * likings, rtol=1e-2)


def test_explaining_in_pieces_gives_the_same_reasons(monkeypatch):
    recommender = with_a_tail()
    profile = recommender.trained_profile(5)
    items = recommender.top(profile, 7).items
    at_once = recommender.explain(profile, items)
    monkeypatch.setattr("penchant.scoring.recommender.MOST_PARTS", 10)

    np.testing.assert_allclose(recommender.explain(profile, items), at_once, rtol=1e-4)


def test_a_stranger_has_no_reasons():
    recommender = with_a_tail()
    assert recommender.explain(recommender.trained_profile(-1), numbers(0, TRAINED)) == [[], []]


def test_similar_items_share_a_genre():
    recommender, genre_of = with_a_tail(), np.append(genres(planted_split()[0]), ["Drama", ""] * (ADDED // 2))
    for item in (*range(0, TRAINED, 20), TRAINED):
        items, scores = recommender.similar(item, 5)
        assert item not in items
        assert (np.diff(scores) <= 0).all()
        assert (genre_of[items] == genre_of[item]).sum() >= 4


def test_similar_items_obey_the_mask_and_fill_the_list():
    recommender = with_a_tail()
    allowed = np.arange(recommender.item_count) % 50 == 0
    assert sorted(recommender.similar(0, 10, allowed=allowed).items) == [50, 100, 150, 200]


@pytest.mark.parametrize("item", [-1, TRAINED + 1])
def test_nothing_is_like_an_item_of_which_nothing_is_known(item):
    assert len(with_a_tail().similar(item, 5).items) == 0


def test_hating_some_items_does_not_bring_up_their_like():
    recommender, genre_of = with_a_tail(), genres(planted_split()[0])
    dramas = np.flatnonzero(genre_of == "Drama").astype(np.int32)

    def dramas_listed(rating):
        profile = recommender.profile(-1, History(dramas[:3], np.full(3, rating)))
        items = recommender.top(profile, 10).items
        return np.isin(items, dramas).sum(), sum(map(len, recommender.explain(profile, items)))

    (if_loved, reasons_if_loved), (if_hated, reasons_if_hated) = dramas_listed(5.0), dramas_listed(1.0)
    assert if_hated <= 2 < 6 <= if_loved
    assert reasons_if_hated == 0 < reasons_if_loved
