"""The SQL store: ratings, the catalogue, jobs and versions, on SQLite or PostgreSQL."""

from penchant.store.store import Store

__all__ = ["Store"]
