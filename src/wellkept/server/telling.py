"""Logs and metrics. Both name a request by its route's template, since a path or a query can hold a note's words."""

import json
import logging
import sys
import traceback
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from wellkept.model.times import now

registry = CollectorRegistry()
ProcessCollector(registry=registry)
_requests = Counter("wellkept_requests", "Requests answered.", ["method", "route", "status"], registry=registry)
_seconds = Histogram("wellkept_request_seconds", "Time to answer.", ["method", "route"], registry=registry)


def log(event: str, **fields: object) -> None:
    sys.stderr.write(json.dumps({"at": now().isoformat(timespec="milliseconds"), "event": event, **fields}) + "\n")


def answered(method: str, route: str, status: int, seconds: float, principal: str | None) -> None:
    _requests.labels(method, route, status).inc()
    _seconds.labels(method, route).observe(seconds)
    log("request", method=method, route=route, status=status, ms=round(seconds * 1000, 1), principal=principal)


def failed(error: BaseException) -> None:
    """Where it failed, but not its message, which may quote the request."""
    frames = traceback.extract_tb(error.__traceback__)
    log("failure", type=type(error).__name__, stack=[f"{Path(it.filename).name}:{it.lineno}" for it in frames])


class Relay(logging.Handler):
    """Libraries' messages, in the same form and without their arguments."""

    def emit(self, record: logging.LogRecord) -> None:
        log("message", source=record.name, level=record.levelname.lower(), message=str(record.msg))
        if record.exc_info and record.exc_info[1]:
            failed(record.exc_info[1])
