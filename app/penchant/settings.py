"""Configuration, from `PENCHANT_*` environment variables."""

import re
import secrets
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from penchant.domain.errors import InputError


class Keys(NamedTuple):
    api: str
    admin: str


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PENCHANT_", env_ignore_empty=True, frozen=True)

    home: Path = Path("penchant-data")
    database_url: str | None = Field(None, repr=False)
    artifacts: str | None = Field(None, repr=False)  # a folder or a URL
    api_key: SecretStr | None = None
    admin_key: SecretStr | None = None
    threads: PositiveInt | None = None
    cluster: str | None = None  # the address of a Dask scheduler
    retrain_every: NonNegativeFloat = 86_400  # seconds
    retrain_after: NonNegativeInt = 10_000  # changes

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            causes = (f"PENCHANT_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
            raise InputError("; ".join(causes)) from None

    def with_cluster(self, address: str | None) -> Self:
        """Let a given address override the setting. An empty one means no cluster."""
        return self if address is None else self.model_copy(update={"cluster": address})

    def make_home(self) -> Path:
        """Return the home, which only its owner may enter when it is made here."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.home

    def artifact_url(self) -> str | None:
        """Return the bucket's URL, if the artifacts are in one. It holds no secret, so messages may show it."""
        if not self.artifacts or "://" not in self.artifacts:
            return None
        if re.search(r"://.*:.*@|\?", self.artifacts):
            raise InputError(
                "PENCHANT_ARTIFACTS may hold no password or query: "
                "set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL instead"
            )
        return self.artifacts

    def artifact_folder(self) -> Path:
        """Return the folder from which artifacts are mapped."""
        if self.artifact_url():
            return self.make_home() / "artifact-cache"
        return Path(self.artifacts) if self.artifacts else self.make_home() / "artifacts"

    def training_threads(self) -> int:
        from joblib import cpu_count  # slow to import; unlike os.cpu_count, it respects a container's quota

        return self.threads or int(cpu_count())

    def keys(self) -> Keys:
        """Return the keys. One that the environment does not give is generated once and kept in the home."""
        return Keys(
            self.api_key.get_secret_value() if self.api_key else self._kept_key("api"),
            self.admin_key.get_secret_value() if self.admin_key else self._kept_key("admin"),
        )

    def _kept_key(self, name: str) -> str:
        path = self.make_home() / f"{name}.key"
        with FileLock(self.home / "keys.lock"):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(secrets.token_hex(24) + "\n")
            return path.read_text().strip()
