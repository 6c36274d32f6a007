"""Vectors for users and items whose dot product says who picks what."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Sparse
from penchant_trainer.blocks import Blocks, hold
from penchant_trainer.models.half_sweep import half_sweep
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.run import Run


class Vectors(NamedTuple):
    users: Floats
    items: Floats
    penalty: Doubles  # what the users were solved with


def fit_implicit_als(
    picks: PickMatrix,
    rank: int,
    confidence: float,
    regularization: float,
    sweeps: int,
    run: Run,
    final_targets: Floats | None = None,
) -> Vectors:
    """Minimise regularization * (|X|^2 + |V|^2) + the sum over all pairs of c (p - x_u . v_i)^2.

    A pick has p = 1 and c = 1 + confidence * its strength; any other pair has p = 0 and c = 1. With
    `final_targets`, the users are solved once more at the end with those as the picks' p.
    """

    def held(picked: Sparse, targets: Floats | None = None) -> Blocks:
        # The penalty counts every pair once, with p = 0. These weights and targets make up the difference for a pick.
        extra = np.float32(confidence) * picked.values
        values = 1 + 1 / extra
        return hold(picked._replace(values=values if targets is None else values * targets), run, extra)

    def solve(side: Blocks, x: Floats, fixed: Floats) -> Doubles:
        penalty = fixed.T @ fixed + regularization * np.eye(rank)
        half_sweep(side, x, fixed, penalty)
        return penalty

    by_user, by_item = held(picks.by_user), held(picks.by_item)
    users = 0.1 * run.rng().standard_normal((picks.shape[0], rank), np.float32)
    items, penalty = np.zeros((picks.shape[1], rank), np.float32), np.eye(rank)
    for _ in run.steps(sweeps):
        solve(by_item, items, users)
        penalty = solve(by_user, users, items)
    if final_targets is not None:
        del by_user, by_item
        solve(held(picks.by_user, final_targets), users, items)
    return Vectors(users, items, penalty)
