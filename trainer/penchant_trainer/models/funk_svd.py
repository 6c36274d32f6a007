"""Simon Funk's matrix factorisation."""

import numpy as np
from scipy.sparse import csr_array

from penchant.domain.dataset import Dataset
from penchant.scoring.scorer import Scorer
from penchant_trainer.models.sgd import BiasedSgdModel, Design, bias_terms
from penchant_trainer.run import Run


class FunkSvd(BiasedSgdModel):
    """r(u, i) = mean + b_u + c_i + p_u . q_i, by stochastic gradient descent on the rated pairs alone.

    An unknown user or item has a bias and factors of 0.
    """

    biases: bool = True
    """Without them, r(u, i) = mean + p_u . q_i."""

    def fit(self, data: Dataset, run: Run) -> Scorer:
        user_count, item_count = data.shape
        no_features = csr_array(np.empty((user_count, 0), np.float32))
        terms = bias_terms(data.ratings, data.shape) if self.biases else []
        design = Design(data.ratings, item_count, no_features, terms, self.bias_regularization)
        return self.descend(design, run).scorer()
