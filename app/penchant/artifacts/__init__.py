"""Trained versions, in a folder or in a bucket."""

from penchant.artifacts.folder import Artifacts
from penchant.artifacts.manifest import Artifact
from penchant.artifacts.opening import open_artifacts

__all__ = ["Artifact", "Artifacts", "open_artifacts"]
