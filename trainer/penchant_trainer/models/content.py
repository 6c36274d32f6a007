"""Content-based prediction."""

from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.sparse.linalg import lsqr

from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer
from penchant_trainer.models.sgd import BiasedSgdModel, Design, bias_terms
from penchant_trainer.run import Run
from penchant_trainer.sets import attribute_sets

ATTRIBUTE_PRIOR = 5.0  # an attribute's bias is shrunk as if this many more items had shown none


class Content(BiasedSgdModel):
    """An item is the sum of its attributes A(i), and a user is a taste for those.

        r(u, i) = mean + b_u + c_i + sum_{a in A(i)} (w_a + p_u . y_a) / sqrt|A(i)|

    w is a ridge regression of the items' mean ratings, and gradient descent fits the rest. An item with no
    ratings is scored from its attributes. An unknown user or item has a bias and factors of 0.
    """

    feature_regularization: float = Field(0.02, ge=0, le=1)
    """The pull towards 0 on y, in each step."""

    def fit(self, data: Dataset, run: Run) -> Scorer:
        if len(data.item_features) == 0:
            raise InputError(
                "the content model needs item attributes that two or more items share: import them with"
                " `penchant import --kind items`, or give `--items FILE`"
            )
        ratings, (user_count, item_count) = data.ratings, data.shape
        attributes = attribute_sets(data.item_features)
        counts = np.bincount(ratings.items, minlength=item_count)
        rated = np.flatnonzero(counts)
        means = np.bincount(ratings.items, ratings.values - ratings.values.mean())[rated] / counts[rated]
        appeal = attributes @ lsqr(attributes[rated], means, damp=ATTRIBUTE_PRIOR**0.5)[0]

        # The descent makes its users of features, so here the items play that part.
        swapped = replace(
            ratings, users=ratings.items, items=ratings.users, values=ratings.values - appeal[ratings.items]
        )
        terms = bias_terms(swapped, (item_count, user_count))
        design = Design(
            swapped,
            user_count,
            attributes,
            terms,
            self.bias_regularization,
            self.feature_regularization,
            own_factors=False,
        )
        learnt = self.descend(design, run)
        item_biases, user_biases = learnt.biases
        return FactorScorer.with_biases(learnt.mean, learnt.q, learnt.z, user_biases, item_biases + appeal)
