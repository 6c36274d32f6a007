"""The report's Tables II to V and its blend, by 5-fold cross-validation on CIL, with a verdict on each of its claims.

A claim that one model beats another is confirmed when it does so in every fold.
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from benchmarks.data import FILES, read
from benchmarks.measure import print_table
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.scale import DEFAULT_SCALE
from penchant.scoring.scorer import Scorer
from penchant_trainer.blend import Blend
from penchant_trainer.fitting import fit_model
from penchant_trainer.metrics import rmse, root_mean_square
from penchant_trainer.models import configure
from penchant_trainer.models.model import Model
from penchant_trainer.recipe import load_recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import Folds, hold_out

TABLE_I = dict(load_recipe("paper").members)
BASELINE = configure("baseline", {"rank": 3, "iterations": 20, "regularization": 0.1, "shrinkage": 0})
SIGMOID_BIAS = configure(
    "als-sigmoid-bias",
    {"rank": 5, "iterations": 90, "user_regularization": 19, "item_regularization": 19}
    | {"user_bias_regularization": 8, "item_bias_regularization": 20},
)

# The report's validation figures.
TABLE_II = {
    "baseline": 0.99239,
    "svd": 0.99379,
    "svd++": 0.99393,
    "svp": 0.99305,
    "als": 0.99111,
    "als-sigmoid": 0.99091,
    "als-bias": 0.98604,
    "bfm": 0.97898,
    "nnr": 0.99468,
}
TABLE_IV = {(3, 700): (1.0062, 0.994), (5, 1000): (1.0046, 0.991), (7, 700): (1.008, 0.992)}  # ranks 3 and 7 are ours
TABLE_V = {5: (0.98236, 0.98086), 10: (0.98024, 0.97898), 15: (0.98149, 0.97958)}

TOLERANCE = 0.002  # how far above the report a row of Table II may be
LARGE = 0.005  # a "large" or "severe" difference: that between `als` and `als-bias` in Table II
SLIGHT = 0.0001  # a gain under this is none
SETTLED = 0.001  # a fit has converged when it is this near its last RMSE
STAGES = (2, 5, 10, 20, 40, 60, 90)

Fold = tuple[Dataset, Events]
Rmses = np.ndarray  # one for each fold


@dataclass(frozen=True)
class Fits:
    scorers: list[Scorer]
    rmses: Rmses
    seconds: float  # of processor time, in the quickest fold


@cache
def cil_folds(rehearsal: bool) -> list[Fold]:
    """A rehearsal splits each fold's training ratings again, as a blend does to find its weights."""
    if rehearsal:
        return [hold_out(train) for train, _ in cil_folds(False)]
    return list(Folds(Dataset.assemble(read(FILES["cil"]), DEFAULT_SCALE), 5, "random", 0))


_fitted: dict[tuple[str, bool], Fits] = {}


def fits(model: Model, *, rehearsal: bool = False) -> Fits:
    if (key := (repr(model), rehearsal)) not in _fitted:
        scorers, rmses, seconds = [], [], []
        for train, test in cil_folds(rehearsal):
            start = time.process_time()
            scorers.append(fit_model(model, train, Run()))
            seconds.append(time.process_time() - start)
            rmses.append(rmse(scorers[-1], test, train.scale))
        _fitted[key] = Fits(scorers, np.array(rmses), min(seconds))
    return _fitted[key]


def changed(name: str, **parameters: Any) -> Model:
    return configure(name, TABLE_I[name].model_dump() | parameters)


def errors(name: str, **parameters: Any) -> Rmses:
    """Return the RMSEs of Table I's model with these changes."""
    return fits(changed(name, **parameters)).rmses


def cell(rmses: Rmses) -> str:
    return f"{rmses.mean():.5f} ± {rmses.std():.5f}"


def verdict(claim: str, holds: object, evidence: str) -> list[str]:
    return [claim, "confirmed" if holds else "does not hold", evidence]


def beats(claim: str, pairs: Iterable[tuple[Rmses, Rmses]], by: float = 0.0) -> list[str]:
    """Judge the claim that the first of each pair has the lower RMSE, by more than this."""
    gains = np.array([worse - better for better, worse in pairs])
    means = ", ".join(f"{gain:+.5f}" for gain in gains.mean(axis=1))
    return verdict(
        claim, (gains > by).all(), f"gain {means}; over {by:g} in {(gains > by).sum()} of {gains.size} folds"
    )


def print_verdicts(*verdicts: list[str]) -> None:
    print_table(["claim", "verdict", "evidence"], verdicts)


def table_ii() -> None:
    rows = []
    for name, reported in TABLE_II.items():
        ours = fits(TABLE_I.get(name, BASELINE))
        gap = ours.rmses.mean() - reported
        within = "yes" if gap <= TOLERANCE else "NO"
        rows.append([name, f"{reported:.5f}", cell(ours.rmses), f"{gap:+.5f}", within, f"{ours.seconds:.1f}"])
    print_table(["Table II", "report", "ours", "difference", f"at most {TOLERANCE} above", "CPU s a fold"], rows)


def table_iii() -> None:
    plain, biased = ([fits(changed(name, iterations=stage)) for stage in STAGES] for name in ("als", "als-bias"))
    rows = [[stage, cell(a.rmses), cell(b.rmses)] for stage, a, b in zip(STAGES, plain, biased, strict=True)]
    print_table(["Table III: iterations", "als", "als-bias"], rows)

    def settles(curve: list[Fits]) -> int:
        gaps = [abs(each.rmses.mean() - curve[-1].rmses.mean()) for each in curve]
        return next(stage for n, stage in enumerate(STAGES) if max(gaps[n:]) < SETTLED)

    sweeps, cost = (settles(plain), settles(biased)), biased[-1].seconds / plain[-1].seconds
    print_verdicts(
        beats("als-bias beats als at every stage", [(b.rmses, a.rmses) for a, b in zip(plain, biased, strict=True)]),
        beats("biases lower the RMSE by 0.05", [(errors("als-bias"), errors("als"))], by=0.05),
        verdict(
            "both converge after about as many iterations",
            max(sweeps) <= 2 * min(sweeps),
            f"within {SETTLED} of the end from {sweeps[0]} (als) and {sweeps[1]} (als-bias); up to twice is similar",
        ),
        verdict("als-bias costs little more", cost < 1.5, f"{cost:.2f} times the CPU time; under 1.5 is little"),
    )


def table_iv() -> None:
    def adam(link: str, rank: int, iterations: int) -> Rmses:
        # The best lambda at rank 5. A mean of squares weighs each factor by 1 / rank, which this undoes.
        penalty = {"plain": 0.25, "sigmoid": 0.3}[link] * (rank / 5)
        sizes = {"rank": rank, "iterations": iterations}
        return errors("als-sigmoid", link=link, user_regularization=penalty, item_regularization=penalty, **sizes)

    ours = {size: (adam("plain", *size), adam("sigmoid", *size)) for size in TABLE_IV}
    print_table(
        ["Table IV: rank", "iterations", "plain: report", "ours", "sigmoid: report", "ours"],
        [
            [*size, plain, cell(ours[size][0]), sigmoid, cell(ours[size][1])]
            for size, (plain, sigmoid) in TABLE_IV.items()
        ],
    )
    als_loss = TABLE_I["als"].model_dump(include={"user_regularization", "item_regularization"})
    same_loss = errors("als-sigmoid", link="plain", reduction="sum", **als_loss)
    deep = fits(configure("deep-sigmoid", TABLE_I["als-sigmoid"].model_dump(exclude={"link"}))).rmses
    pairs = [(sigmoid, plain) for plain, sigmoid in ours.values()]
    print_verdicts(
        beats("under Adam, the sigmoid beats the plain link", pairs),
        beats("... by a large margin", pairs, by=LARGE),
        beats("ALS finds a much better plain model than Adam", [(errors("als"), ours[5, 1000][0])], by=LARGE),
        beats("... also when Adam is given the loss of als", [(errors("als"), same_loss)], by=LARGE),
        beats("deep-sigmoid falls short of als-sigmoid", [(errors("als-sigmoid"), deep)]),
    )


def table_v() -> None:
    both = False, True
    ours = {(rank, count): errors("bfm", rank=rank, count=count) for count, rank in product(both, TABLE_V)}
    print_table(
        ["Table V: rank", "features", "report", "ours"],
        [
            [rank, "one-hot and count" if count else "one-hot", f"{TABLE_V[rank][count]:.5f}", cell(rmses)]
            for (rank, count), rmses in ours.items()
        ],
    )
    print_verdicts(
        beats("rank 5 is too low: 10 beats it", [(ours[10, count], ours[5, count]) for count in both]),
        beats("rank 15 is too high: 10 beats it", [(ours[10, count], ours[15, count]) for count in both]),
        beats("the count helps at every rank", [(ours[rank, True], ours[rank, False]) for rank in TABLE_V]),
    )


def blended(blend: Blend, names: Sequence[str]) -> tuple[Rmses, np.ndarray]:
    """Return the blend's RMSEs, and its members' mean weights."""
    rehearsal, rmses, weights = blend.fit_on == "held-out", [], []
    for fold, (train, test) in enumerate(cil_folds(False)):
        judged = [fits(TABLE_I[name], rehearsal=rehearsal).scorers[fold] for name in names]
        bias, found = blend.weigh(judged, train.ratings, cil_folds(True)[fold][1])
        members = [fits(TABLE_I[name]).scorers[fold].predict(test.users, test.items) for name in names]
        rmses.append(root_mean_square(train.scale.clip(bias + found @ members) - test.values))
        weights.append(found)
    return np.array(rmses), np.mean(weights, axis=0)


def blends() -> None:
    paper, everyone = load_recipe("paper").blend, list(TABLE_I)
    options = {"as in the recipe": {}, "with a bias": {"bias": True}, "free weights": {"weights": "free"}}
    teams = {"all": everyone, "without bfm": [name for name in everyone if name != "bfm"]}
    rows, ours = [], {}
    for team, fit_on, option in product(teams, ("held-out", "training"), options):
        blend = paper.model_copy(update={"fit_on": fit_on, **options[option]})
        ours[team, fit_on, option], weights = blended(blend, teams[team])
        shares = ", ".join(f"{name} {w:.2f}" for name, w in zip(teams[team], weights, strict=True) if abs(w) >= 0.005)
        rows.append([team, fit_on, option, cell(ours[team, fit_on, option]), shares])
    print_table(["blend of", "weighed on", "options", "ours", "mean weights"], rows)

    verdicts = []
    for team, fit_on in product(teams, ("held-out", "training")):
        best = min(teams[team], key=lambda name: errors(name).mean())
        plain, biased, free = (ours[team, fit_on, option] for option in options)
        gain = (plain - biased).mean()
        verdicts += [
            beats(f"{team}, {fit_on}: the blend beats {best}", [(plain, errors(best))]),
            verdict(f"{team}, {fit_on}: a bias does not help", gain < SLIGHT, f"gain {gain:+.5f}"),
            beats(f"{team}, {fit_on}: free weights do severe harm", [(plain, free)], by=LARGE),
        ]
    pairs = [(ours[team, "held-out", "as in the recipe"], ours[team, "training", "as in the recipe"]) for team in teams]
    print_verdicts(*verdicts, beats("held-out weights beat training weights", pairs))


def open_problem() -> None:
    ours = {name: errors(name) for name in ("als-sigmoid", "als-bias")} | {"als-sigmoid-bias": fits(SIGMOID_BIAS).rmses}
    print_table(["rank 5", "ours"], [[name, cell(rmses)] for name, rmses in ours.items()])
    *others, joined = ours
    print_verdicts(*(beats(f"{joined} beats {name}", [(ours[joined], ours[name])]) for name in others))


TABLES = {"II": table_ii, "III": table_iii, "IV": table_iv, "V": table_v, "blend": blends, "sigmoid-bias": open_problem}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    for table in parser.parse_args().tables:
        TABLES[table]()


if __name__ == "__main__":
    main()
