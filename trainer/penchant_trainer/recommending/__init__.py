"""Fitting, tuning and measuring what turns a scorer into a recommender."""

from penchant_trainer.recommending.assembly import fit_recommender
from penchant_trainer.recommending.quality import ranking_report

__all__ = ["fit_recommender", "ranking_report"]
