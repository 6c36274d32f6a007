"""Matrix factorisation under a sigmoid link."""

from typing import Literal

import numpy as np

from penchant.domain.arrays import Floats
from penchant.domain.dataset import Dataset
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer
from penchant_trainer.models.adam import AdamModel
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run


class AlsSigmoid(AdamModel):
    """r(u, i) = low + width * sigmoid(p_u . q_i), which cannot leave the scale.

    Adam minimises the squared error + lambda_u |P|^2 + lambda_v |Q|^2; the name is the report's. A user or item with
    no ratings gets the average row.
    """

    link: Literal["sigmoid", "plain"] = "sigmoid"
    """`plain` fits the model of `als`, r(u, i) = p_u . q_i, by the same optimiser."""

    def fit(self, data: Dataset, run: Run) -> Scorer:
        if self.link == "sigmoid":
            return self.fit_sigmoids(0, data, run)
        standard = Standard.of(data.ratings.values) if self.standardize else Standard()
        targets = standard.values(data.ratings.values).astype(np.float32)

        def gradients(scores: Floats) -> tuple[float, Floats]:
            errors = scores - targets
            return float(errors @ errors), errors

        scores = self.descend(gradients, data, run, width=standard.deviation)
        return FactorScorer(standard.mean, scores.users, scores.items * standard.deviation)
