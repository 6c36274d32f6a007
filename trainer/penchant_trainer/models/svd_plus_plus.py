"""Koren's SVD++."""

from pydantic import Field
from scipy.sparse import hstack

from penchant.domain.dataset import Dataset
from penchant.scoring.scorer import Scorer
from penchant_trainer.models.sgd import BiasedSgdModel, Design, bias_terms
from penchant_trainer.run import Run
from penchant_trainer.sets import attribute_sets, implicit_sets

# An attribute is shared by many users. At full weight it learns so fast that it chases whoever came last.
ATTRIBUTE_WEIGHT = 0.4


class SvdPlusPlus(BiasedSgdModel):
    """Matrix factorisation that also learns from which items a user chose, and from who the user is.

        r(u, i) = mean + b_u + c_i + q_i . z_u
        z_u = p_u + sum_{j in N(u)} x_j / sqrt|N(u)| + 0.4 sum_{a in A(u)} y_a / sqrt|A(u)|

    N(u) is what the user rated or interacted with, and A(u) the user's attributes. A user with no ratings is
    scored from those two sums. An unknown user or item has a bias and factors of 0.
    """

    feature_regularization: float = Field(0.005, ge=0, le=1)
    """The pull on x and y. Each is pulled at every rating of every user who has it, so this is small."""

    def fit(self, data: Dataset, run: Run) -> Scorer:
        return self.descend(self.design(data), run).scorer()

    def design(self, data: Dataset) -> Design:
        features = hstack([implicit_sets(data), ATTRIBUTE_WEIGHT * attribute_sets(data.user_features)], format="csr")
        terms = bias_terms(data.ratings, data.shape)
        return Design(
            data.ratings, data.shape[1], features, terms, self.bias_regularization, self.feature_regularization
        )
