"""Prometheus metrics."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.multiprocess import MultiProcessCollector

registry = CollectorRegistry()
ProcessCollector(registry=registry)
_own: CollectorRegistry | None = registry
if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # Then each worker counts in a file there, and any reports them all.
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    _own = None
_requests = Counter("wellkept_requests", "Requests answered.", ["method", "route", "status"], registry=_own)
_seconds = Histogram("wellkept_request_seconds", "Time to answer.", ["method", "route"], registry=_own)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    """Count a request under its route's template, since a path or a query can hold a note's words."""
    _requests.labels(method, route, status).inc()
    _seconds.labels(method, route).observe(seconds)
