"""Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

registry = CollectorRegistry()
ProcessCollector(registry=registry)
_requests = Counter("wellkept_requests", "Requests answered.", ["method", "route", "status"], registry=registry)
_seconds = Histogram("wellkept_request_seconds", "Time to answer.", ["method", "route"], registry=registry)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    """Count a request under its route's template, since a path or a query can hold a note's words."""
    _requests.labels(method, route, status).inc()
    _seconds.labels(method, route).observe(seconds)
