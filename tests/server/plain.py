"""A plain HTTP client of the API, as a program in another language would have."""

import json
from contextlib import contextmanager

import httpx2


def client(url, token=None, **params):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # There is no TLS here, and loading the certificates would take longer than most tests.
    options = {"verify": False, "trust_env": False, "timeout": 60}
    return httpx2.Client(base_url=f"{url}/api/v1", headers=headers, params=params, **options)


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response):
    return response.status_code, response.json()["error"]["code"]


@contextmanager
def feed(http, **options):
    """The events of a stream, once it has begun."""
    with http.stream("GET", "/events", **options) as response:
        assert response.status_code == 200, response.read()
        assert response.headers["content-type"].startswith("text/event-stream")
        yield _events(response.iter_lines())


def _events(lines):
    id, quiet = None, 0
    for line in lines:
        field, _, value = line.partition(": ")
        if field == "id":
            quiet, id = quiet + 1 if value == id else 0, value
            assert quiet < 4, "only heartbeats came"
        elif field == "data":
            event = json.loads(value)
            assert event["seq"] == int(id)
            yield event
