"""Trained versions on disk."""

from penchant.artifacts.folder import Artifact, Artifacts

__all__ = ["Artifact", "Artifacts"]
