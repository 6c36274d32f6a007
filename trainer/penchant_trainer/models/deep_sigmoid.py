"""Matrix factorisation under a learnt monotone link."""

from pydantic import Field

from penchant.domain.dataset import Dataset
from penchant.scoring.link import LinkScorer
from penchant_trainer.models.adam import AdamModel
from penchant_trainer.run import Run


class DeepSigmoid(AdamModel):
    """r(u, i) = low + width * f_L(... f_1(sigmoid(p_u . q_i))), where f_l(x) = sigmoid(w_l x + b_l).

    Adam minimises the squared error + lambda_u |P|^2 + lambda_v |Q|^2 in P, Q and every w_l and b_l. A user or item
    with no ratings gets the average row.
    """

    user_regularization: float = Field(16.0, ge=0, le=1e12)
    """lambda_u. The layers can steepen to undo part of it, so it is higher than in `als-sigmoid`."""
    item_regularization: float = Field(16.0, ge=0, le=1e12)
    """lambda_v."""
    layers: int = Field(1, ge=1, le=16)
    """L."""

    def fit(self, data: Dataset, run: Run) -> LinkScorer:
        return self.fit_sigmoids(self.layers, data, run)
