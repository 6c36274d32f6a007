"""Learning the weights of the ranker's parts from held-out picks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.domain.events import Events
from penchant.scoring.recommender import Recommender
from penchant.scoring.selection import LEAST_SHARE, add_rows
from penchant_trainer.recommending.parts import SLOPE, Mix, Parts
from penchant_trainer.recommending.quality import hits, ideal_gains

SHORTLIST = 100
PULL = 1.0  # towards the default mix, in users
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
        found = hits(users, items, wanted)
        prizes = found / ideal_gains(np.bincount(wanted.users)[users])[:, None]
        useful = found.any(axis=1)
        return cls(users[useful], items[useful], prizes[useful].astype(np.float32))

    def links(self, parts: Parts) -> Floats:
        """Return the head's and the neighbours' sums over each user's liked items, and over their lukewarm ones."""
        sums, out = np.zeros((2, 2, *self.items.shape), np.float32), np.zeros(parts.picks.shape[1], np.float32)
        # Read-only, as when serving, so that the kernels compile once.
        ranker, people = (whole := parts.assemble(Mix(neighbours=1, lukewarm=1))).ranker, whole.people
        for row, (user, items) in enumerate(zip(self.users.tolist(), self.items, strict=True)):
            own, strengths = people.picked.row(user)
            lukewarm = people.ratings_of(user) < np.float32(whole.scale.liked)
            for kind, chosen in enumerate((~lukewarm, lukewarm)):
                sources, weights = own[chosen], strengths[chosen]
                sources.flags.writeable = weights.flags.writeable = False
                out[items] = 0
                ranker.head.add(sources, weights, out)
                sums[kind, 0, row], out[items] = out[items], 0
                add_rows(ranker.neighbours, sources, weights, out)
                sums[kind, 1, row] = out[items]
        return sums

    def best_mix(self, parts: Parts, links: Floats, start: Mix) -> tuple[float, Mix]:
        """Return the least loss and its mix, where a user chooses among their shortlist in proportion to score^t."""
        users, items, prizes = self.users, self.items, self.prizes
        dots = np.einsum("uk,uck->uc", parts.vectors.users[users], parts.vectors.items[items])
        in_head = parts.head.slots[items] >= 0
        others = np.stack([dots * in_head, dots * ~in_head, parts.shares[items]])
        tastes = np.float32(SLOPE) * np.einsum("uk,uck->uc", parts.image.users[users], parts.image.items[items])
        absent, totals = np.where(items < 0, np.float32(-1e4), np.float32(0)), prizes.sum(axis=1, keepdims=True)
        usual = _point(Mix())

        def loss(point: Doubles) -> tuple[float, Doubles]:
            weights, (lukewarm, power, sharpness) = np.split(np.exp(point[:-1]).astype(np.float32), [5])
            linked = links[0] + lukewarm * links[1]
            floor = LEAST_SHARE * weights[4] * others[2]
            picks = np.tensordot(weights[:2], linked, 1) + np.tensordot(weights[2:], others, 1)
            free, picks = picks > floor, np.maximum(picks, floor)
            likes = expit(tastes + np.float32(point[-1])) + np.float32(1e-20)
            log_likes = np.log(likes)
            scores = sharpness * (np.log(picks) + power * log_likes)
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
            ]
            value = (prizes * (np.log(sums) - scores)).sum(dtype=float)
            return value + PULL * np.square(point - usual).sum() / 2, slope + PULL * (point - usual)

        bounds = [(centre - 6, centre + 6) for centre in usual]
        best = minimize(
            loss, _point(start), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 40, "ftol": 1e-6}
        )
        return best.fun, Mix(*np.exp(best.x[:-2]).tolist(), lean=float(best.x[-1]))


def _point(mix: Mix) -> Doubles:
    """The logarithms of the weights and of t, then the lean."""
    return np.append(np.log([*mix[:-1], SHARPNESS]), mix.lean)
