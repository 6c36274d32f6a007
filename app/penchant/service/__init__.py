"""Use cases: the active model, plus what has changed since it was trained."""
