"""Plain HTTP, so that a test sees exactly what any client would."""

import json
from contextlib import closing
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlencode

import pytest

sqlite_only = pytest.mark.parametrize("new_location", ["sqlite"], indirect=True)


@dataclass(frozen=True)
class Reply:
    status: int
    text: str
    headers: HTTPMessage = field(repr=False)

    @property
    def ok(self):
        assert self.status == 200, self.text
        return json.loads(self.text)


@dataclass(frozen=True)
class Client:
    url: str
    token: str | None = None
    headers: dict = field(default_factory=dict)

    def using(self, token):
        return replace(self, token=token)

    def sending(self, **headers):
        return replace(self, headers=self.headers | {name.replace("_", "-"): it for name, it in headers.items()})

    def send(self, method, path, body=None):
        """A path without a leading slash is under the API's prefix."""
        headers = self.headers | ({"Authorization": f"Bearer {self.token}"} if self.token else {})
        with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=60)) as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path if path[0] == "/" else f"/api/v1/{path}", data, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(), response.headers)

    def call(self, operation, space="acme", /, **arguments):
        calls = [{"operation": operation, "arguments": arguments}]
        return self.send("POST", f"batch?{urlencode({'space': space})}", {"calls": calls})

    def do(self, operation, space="acme", /, **arguments):
        return self.call(operation, space, **arguments).ok["items"][0]

    @property
    def is_let_in(self):
        return {200: True, 401: False}[self.send("GET", "me").status]


def client_of(server, *principal, **limits):
    return Client(server.url, server.token(*principal, **limits))


def stored(server):
    """Every value in every table, as text."""
    database = server.local._client.backend.database
    with database.transaction() as db:
        rows = [row for table in db.column(database.list_tables) for row in db.all(f"SELECT * FROM {table}")]
    return repr([bytes(it) if isinstance(it, memoryview) else it for row in rows for it in row])
