"""Learning the weights of the ranker's parts from held-out picks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.domain.events import Events
from penchant.linalg.sparse import group, row_numbers
from penchant.scoring.ranker import Head
from penchant.scoring.recommender import Recommender
from penchant.scoring.selection import LEAST_SHARE, add_rows
from penchant.scoring.tables import take_rows
from penchant_trainer.recommending.parts import SLOPE, Mix, Parts
from penchant_trainer.recommending.quality import hits, ideal_gains

SHORTLIST = 100
PULL = 1.0  # towards the default mix, in users
NOVELTIES = (0.0, 0.5)  # past these, items that no shortlist shows could take over
SHARPNESS = 2.0  # the usual t


@dataclass(frozen=True, eq=False)
class Contest:
    """Users' shortlists, each of which holds a held-out item that its user wanted."""

    users: Indices
    items: Indices  # a row for each user
    prizes: Floats  # what each of those is worth to its user's nDCG

    @classmethod
    def of(cls, recommender: Recommender, users: Indices, wanted: Events) -> Self:
        items = np.full((len(users), min(SHORTLIST, recommender.item_count)), -1, np.int32)
        for row, user in enumerate(users.tolist()):
            found = recommender.top(recommender.trained_profile(user), SHORTLIST).items
            items[row, : len(found)] = found
        won = hits(users, items, wanted)
        prizes = won / ideal_gains(np.bincount(wanted.users)[users])[:, None]
        useful = won.any(axis=1)
        return cls(users[useful], items[useful], prizes[useful].astype(np.float32))

    def links(self, parts: Parts) -> Floats:
        """Return the head's and the neighbours' sums over each user's liked items, and over their lukewarm ones."""
        sums, out = np.zeros((2, 2, *self.items.shape), np.float32), np.zeros(parts.picks.shape[1], np.float32)
        head, picks = Head.of(parts.together.members, parts.together.slots, parts.ease), parts.picks
        picked, regards, ratings = (
            take_rows(picks.by_user._replace(values=values), self.users)
            for values in (picks.by_user.values, picks.regards, picks.ratings)
        )
        picked = picked._replace(values=picked.values * regards.values)
        lukewarm = ratings.values < np.float32(parts.data.scale.liked)
        for kind, chosen in enumerate((~lukewarm, lukewarm)):
            own = group(row_numbers(picked)[chosen], picked.columns[chosen], picked.values[chosen], len(self.users))
            own.columns.flags.writeable = own.values.flags.writeable = False  # as served, so kernels compile once
            for row, items in enumerate(self.items):
                out[items] = 0
                head.add(*own.row(row), out)
                sums[kind, 0, row], out[items] = out[items], 0
                add_rows(parts.together.neighbours, *own.row(row), out)
                sums[kind, 1, row] = out[items]
        return sums

    def best_mix(self, parts: Parts, links: Floats, start: Mix) -> tuple[float, Mix]:
        """Return the least loss and its mix, where a user chooses among their shortlist in proportion to score^t."""
        users, items, prizes = self.users, self.items, self.prizes
        dots = np.einsum("uk,uck->uc", parts.vectors.users[users], parts.vectors.items[items])
        in_head = parts.together.slots[items] >= 0
        others = np.stack([dots * in_head, dots * ~in_head, parts.shares[items]])
        tastes = np.float32(SLOPE) * np.einsum("uk,uck->uc", parts.image.users[users], parts.image.items[items])
        absent, totals = np.where(items < 0, np.float32(-1e4), np.float32(0)), prizes.sum(axis=1, keepdims=True)
        rarities, usual = np.log(parts.rarities)[items], _point(Mix())

        def loss(point: Doubles) -> tuple[float, Doubles]:
            weights, (lukewarm, power, sharpness) = np.split(np.exp(point[:-2]).astype(np.float32), [5])
            lean, novelty = point[-2:].astype(np.float32)
            linked = links[0] + lukewarm * links[1]
            floor = LEAST_SHARE * weights[4] * others[2]
            picks = np.tensordot(weights[:2], linked, 1) + np.tensordot(weights[2:], others, 1)
            free, picks = picks > floor, np.maximum(picks, floor)
            likes = expit(tastes + lean) + np.float32(1e-20)
            log_likes = np.log(likes)
            scores = sharpness * (np.log(picks) + power * log_likes + novelty * rarities)
            scores -= (scores + absent).max(axis=1, keepdims=True)
            chances = np.exp(scores + absent)
            sums = chances.sum(axis=1, keepdims=True)
            by_score = chances * (totals / sums) - prizes
            by_pick = sharpness * by_score * free / picks
            by_weights = weights * np.append(np.tensordot(linked, by_pick, 2), np.tensordot(others, by_pick, 2))
            by_weights[4] += sharpness * by_score[~free].sum()
            slope = [
                *by_weights,
                lukewarm * weights[:2] @ np.tensordot(links[1], by_pick, 2),
                sharpness * power * np.vdot(by_score, log_likes),
                np.vdot(by_score, scores),
                sharpness * power * np.vdot(by_score, 1 - likes),
                sharpness * np.vdot(by_score, rarities),
            ]
            value = (prizes * (np.log(sums) - scores)).sum(dtype=float)
            return value + PULL * np.square(point - usual).sum() / 2, slope + PULL * (point - usual)

        bounds = [(centre - 6, centre + 6) for centre in usual[:-1]] + [NOVELTIES]
        best = minimize(
            loss, _point(start), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 40, "ftol": 1e-6}
        )
        return best.fun, Mix(*np.exp(best.x[:-3]).tolist(), *best.x[-2:].tolist())


def _point(mix: Mix) -> Doubles:
    """The logarithms of the weights and of t, then the lean and the novelty."""
    return np.append(np.log([*mix[:-2], SHARPNESS]), mix[-2:])
