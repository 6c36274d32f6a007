"""Koren's asymmetric SVD."""

from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, hstack

from penchant.domain.dataset import Dataset
from penchant.scoring.asymmetric import AsymmetricScorer
from penchant.scoring.factors import FactorScorer
from penchant_trainer.models.als_bias import AlsBias
from penchant_trainer.models.sgd import Design, SgdModel
from penchant_trainer.run import Run
from penchant_trainer.sets import implicit_sets


class AsymmetricSvd(SgdModel):
    """A factor model with no parameters for users, so that it scores a new one without being fitted again.

        r(u, i) = b_ui + q_i . (sum_{j in R(u)} (r_uj - b_uj) z_j / sqrt|R(u)| + sum_{j in N(u)} x_j / sqrt|N(u)|)
        b_ui = mean + b_u + c_i,   b_u = sum_{j in R(u)} (r_uj - mean - c_j) / (shrinkage + |R(u)|)

    R(u) is what the user rated, and N(u) adds what they interacted with. The item biases are fitted first, by least
    squares. A user with no history gets mean + c_i, and an unknown item has a bias and factors of 0.
    """

    learning_rate: float = Field(0.01, gt=0, le=1)
    """The size of a step in the first pass."""
    feature_regularization: float = Field(0.002, ge=0, le=1)
    """The pull on z and x. Each is pulled at every rating of every user who has it, so this is small."""
    shrinkage: float = Field(4.0, gt=0)
    """The number of ratings at which a user's bias counts half."""

    def fit(self, data: Dataset, run: Run) -> AsymmetricScorer:
        ratings, (user_count, item_count) = data.ratings, data.shape
        baseline = AlsBias(rank=0, iterations=5, user_bias_regularization=self.shrinkage).fit(
            data, Run(threads=run.threads)
        )
        item_biases = baseline.items[:-1, -1]
        errors = ratings.values - baseline.mean - item_biases[ratings.items]
        counts = np.bincount(ratings.users, minlength=user_count)
        user_biases = np.bincount(ratings.users, errors, user_count) / (self.shrinkage + counts)
        errors -= user_biases[ratings.users]

        unit = float(errors.std()) or 1.0  # the weights too must not depend on the scale
        weights = (errors / unit / np.sqrt(counts[ratings.users])).astype(np.float32)
        explicit = csr_array((weights, (ratings.users, ratings.items)), data.shape)
        features = hstack([explicit, implicit_sets(data)], format="csr")
        left = replace(ratings, values=errors)
        design = Design(
            left, item_count, features, [], feature_regularization=self.feature_regularization, own_factors=False
        )
        learnt = self.descend(design, run)
        trained = FactorScorer.with_biases(baseline.mean, learnt.z, learnt.q, user_biases, item_biases)
        z, x = np.split(learnt.y, 2)
        return AsymmetricScorer(trained.mean, trained.users, trained.items, z / unit, x, self.shrinkage)
