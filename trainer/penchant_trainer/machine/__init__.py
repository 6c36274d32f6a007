"""The factorization machine: one sampler for `fm`, `bfm` and any sparse matrix."""

from penchant_trainer.machine.general import FactorizationMachine, FittedMachine

__all__ = ["FactorizationMachine", "FittedMachine"]
