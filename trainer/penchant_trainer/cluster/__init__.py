"""Training on a Dask cluster. The trainer keeps all the state, so the work of a lost worker can be done again."""

from penchant_trainer.cluster.cluster import Cluster

__all__ = ["Cluster"]
