"""Koren's SVD++."""

from scipy.sparse import csr_array, eye_array, hstack

from penchant.domain.dataset import Dataset
from penchant.scoring.scorer import Scorer
from penchant_trainer.models.sgd import SgdModel, bias_terms
from penchant_trainer.run import Run
from penchant_trainer.sets import attribute_sets, implicit_sets


class SvdPlusPlus(SgdModel):
    """Matrix factorisation that also learns from which items a user chose, and from who the user is.

        r(u, i) = mean + b_u + c_i + q_i . (p_u + sum_{j in N(u)} x_j / sqrt|N(u)| + sum_{a in A(u)} y_a / sqrt|A(u)|)

    N(u) is what the user rated or interacted with, and A(u) the user's attributes. A user with no ratings is
    scored from those two sums. An unknown user or item has a bias and factors of 0.
    """

    def fit(self, data: Dataset, run: Run) -> Scorer:
        terms = bias_terms(data.ratings, data.shape)
        return self.descend(data.ratings, len(data.item_ids), user_features(data), terms, run).scorer()


def user_features(data: Dataset) -> csr_array:
    """Return each user's weights on p, x and y."""
    own = eye_array(len(data.user_ids), format="csr")
    return hstack([own, implicit_sets(data), attribute_sets(data.user_features)], format="csr")
