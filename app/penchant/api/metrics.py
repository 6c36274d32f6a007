"""Prometheus metrics. Workers count their own requests; all else is read from the store, which they share."""

import os
import time
from collections.abc import Iterator
from functools import cache
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from penchant.domain.errors import UnavailableError
from penchant.domain.jobs import JobState
from penchant.service.service import Service

BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 60)
METHODS = frozenset(HTTPMethod)

_counted = CollectorRegistry()
_seconds = Histogram(
    "penchant_request_seconds", "Time to answer", ("method", "route", "status"), buckets=BUCKETS, registry=_counted
)
_answers = Counter("penchant_answers", "Predictions and lists, by their basis", ("kind", "basis"), registry=_counted)
_seconds_of, _answers_of = cache(_seconds.labels), cache(_answers.labels)  # `labels` costs more than counting


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _seconds_of(method if method in METHODS else "other", route, status).observe(seconds)


def count_answers(kind: str, basis: str, count: int = 1) -> None:
    _answers_of(kind, basis).inc(count)


def exposition(service: Service) -> bytes:
    """Return all metrics as text. This blocks on the store."""
    has_workers = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    counted = MultiProcessCollector(CollectorRegistry()) if has_workers else _counted  # type: ignore[no-untyped-call]
    return generate_latest(counted) + generate_latest(_State(service))


class _State(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        model, store = self._service.model, self._service.store
        live = model.serving
        yield _gauge("model_refused", "1 while the active version cannot be loaded", model.refusal is not None)
        if live:
            yield _gauges("model_info", "The version that serves", "version", {live.name: 1})
            yield _gauge("model_age_seconds", "Since it was stored", time.time() - live.version.created.timestamp())
        try:
            position, jobs, models = store.position(), store.jobs.count_by_state(), self._service.operations.models()
        except UnavailableError:
            yield _gauge("store_up", "1 while the store answers", 0)
            return
        yield _gauge("store_up", "1 while the store answers", 1)
        trained_to = live.version.position if live else 0
        yield _gauge("changes_since_training", "Writes that the version was not trained on", position - trained_to)
        yield _gauge("hold", "1 while a rollback keeps automatic retraining from activating", models.held)
        yield _gauges("jobs", "Retraining jobs", "state", {state: jobs.get(state, 0) for state in get_args(JobState)})
        errors = {each.version: each.live_rmse for each in models.models if each.live_rmse is not None}
        yield _gauges("live_rmse", "Of incoming ratings against what had been predicted", "version", errors)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"penchant_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(f"penchant_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
