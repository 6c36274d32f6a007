"""Errors whose message is written for the user. Anything else that escapes is a bug."""


class PenchantError(Exception):
    """The command line prints the message; the API turns it into a problem document."""


class InputError(PenchantError, ValueError):
    """A file, request, setting or parameter is wrong, and nothing of it was stored."""


class NotFoundError(PenchantError):
    """There is no such job, version or record."""


class UnavailableError(PenchantError):
    """The store cannot be used right now; the same call may work later."""


class NoModelError(PenchantError):
    """Nothing has been trained yet."""

    def __init__(self) -> None:
        super().__init__("no model is active yet: add ratings, then run `penchant train` or POST /v1/admin/retrain")


class ArtifactError(PenchantError):
    """A stored model is missing, damaged or not for this store."""


class BucketError(ArtifactError):
    """The bucket of artifacts cannot be used right now; the same call may work later."""


class ClusterError(PenchantError):
    """The Dask cluster cannot be reached, or cannot do the work."""


class DivergenceError(PenchantError):
    """A fit produced numbers that are not finite."""


def needs_extra(name: str) -> str:
    return f"needs the extra `{name}`: in Penchant's folder, run `pip install -c requirements.txt '.[{name}]'`"
