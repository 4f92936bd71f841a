"""Prometheus metrics."""

import os
from collections.abc import Mapping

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
_read = Counter("wellkept_capture_messages", "Logged messages that capture has read.", registry=_own)
_kept = Counter("wellkept_capture_facts", "Facts that capture has kept.", ["status"], registry=_own)
_dropped = Counter("wellkept_capture_dropped", "Facts and messages that capture left out.", ["reason"], registry=_own)
_failures = Counter("wellkept_capture_failures", "Attempts at capture that failed.", registry=_own)


def count_capture(messages: int, kept: Mapping[str, int], dropped: Mapping[str, int], *, failed: bool) -> None:
    _read.inc(messages)
    _failures.inc(failed)
    for counter, counts in ((_kept, kept), (_dropped, dropped)):
        for label, count in counts.items():
            counter.labels(label).inc(count)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    """Count a request under its route's template, since a path or a query can hold a note's words."""
    _requests.labels(method, route, status).inc()
    _seconds.labels(method, route).observe(seconds)
