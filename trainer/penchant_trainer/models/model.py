"""What every model has in common."""

from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from penchant.domain.dataset import Dataset
from penchant.scoring.scorer import Scorer
from penchant_trainer.run import Run


class Model(BaseModel, ABC):
    """A model's validated parameters, and how to fit it. Its docstring gives its formula."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    shards: ClassVar[bool] = False  # it visits the ratings through `blocks.hold`, so a cluster can share one fit

    @abstractmethod
    def fit(self, data: Dataset, run: Run) -> Scorer:
        """Fit on at least one rating. The result depends on `run.seed`, and never on `run.threads`."""
