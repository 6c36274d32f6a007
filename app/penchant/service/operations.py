"""What an operator asks for: retraining, and the state of versions and jobs."""

from pydantic import BaseModel, Field

from penchant.domain.jobs import Job
from penchant.domain.versions import Version
from penchant.service.active import ActiveModel
from penchant.store import Store

SWAP_WAIT_SECONDS = 3.0


class Models(BaseModel):
    models: list[Version] = Field(description="Newest first")
    held: bool = Field(description="Whether a rollback keeps automatic retraining from activating its versions")
    serving: str | None = Field(description="The version that the answering worker serves")
    refused: str | None = Field(description="Why that worker cannot serve the active version")


class Operations:
    """Every call blocks on the store."""

    def __init__(self, store: Store, model: ActiveModel) -> None:
        self._store, self._model = store, model

    def retrain(self, recipe: str | None) -> Job:
        """Queue a job for a built-in recipe, or by default for the active version's."""
        return self._store.jobs.enqueue({"name": recipe} if recipe else self._store.versions.recipe_to_retrain())

    def job(self, number: int) -> Job:
        job = self._store.jobs.get(number)
        # Whoever sees a job succeed will expect its version in their next answer.
        if job.version and job.version == self._store.status().active_version:
            self._model.wait_for(job.version, SWAP_WAIT_SECONDS)
        return job

    def models(self) -> Models:
        live, refusal = self._model.serving, self._model.refusal
        return Models(
            models=self._store.versions.all(),
            held=self._store.status().held,
            serving=live.name if live else None,
            refused=refusal.reason if refusal else None,
        )
