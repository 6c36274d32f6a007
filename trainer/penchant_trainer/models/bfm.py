"""The Bayesian factorization machine of the ETH Zurich report."""

from penchant.domain.dataset import Dataset
from penchant.scoring.scorer import Scorer
from penchant_trainer.machine.features import Feature
from penchant_trainer.machine.sampler import Sampling
from penchant_trainer.models.fm import Fm
from penchant_trainer.models.model import Model
from penchant_trainer.run import Run


class Bfm(Sampling, Model):
    """`fm` for regression on the user, the item and the user's count c_u: the posterior mean of

        r(u, i) = w_0 + w_u + w_i + v_u . v_i + c_u (w_c + v_c . v_u + v_c . v_i)

    An unknown user or item has its prior's mean, and an unknown user the lowest count.
    """

    count: bool = True
    """Whether to use c_u, the standardised logarithm of the number of the user's ratings."""

    def fit(self, data: Dataset, run: Run) -> Scorer:
        features: tuple[Feature, ...] = ("user", "item", "user_count") if self.count else ("user", "item")
        return Fm(features=features, **self.model_dump(exclude={"count"})).fit(data, run)
