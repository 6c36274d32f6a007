"""From the settings to the artifacts."""

from penchant.artifacts.cache import CachedArtifacts
from penchant.artifacts.folder import Artifacts
from penchant.settings import Settings


def open_artifacts(settings: Settings) -> Artifacts:
    """This makes no request, so a process can start while its bucket is down."""
    if url := settings.artifact_url():
        return CachedArtifacts(url, settings.artifact_folder())
    return Artifacts(settings.artifact_folder())
