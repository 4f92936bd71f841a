"""The OpenAPI document, and the server held to it."""

import re
from itertools import cycle

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from jsonschema import Draft202012Validator
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance
from schemathesis.specs.openapi.definitions import OPENAPI_31_VALIDATOR

from tests.server.plain import client, ok
from wellkept.server import openapi

EXAMPLES = 4
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]

# Made-up values for these would be refused before any operation saw its own arguments.
CONTEXT = {"space", "Wellkept-Agent", "Wellkept-Run", "Idempotency-Key", "If-Match", "If-None-Match"}


def operations(document):
    return [operation for methods in document["paths"].values() for operation in methods.values()]


def values_of(name, node):
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from [value] if key == name else values_of(name, value)


def test_the_document_is_valid_openapi():
    document = openapi.document()
    OPENAPI_31_VALIDATOR.validate(document)
    components = document["components"]["schemas"]
    for schema in [*components.values(), *values_of("schema", document["paths"])]:
        Draft202012Validator.check_schema(schema)
    assert {ref.rpartition("/")[2] for ref in values_of("$ref", document)} <= components.keys()
    assert not [it for it in components if "." in it], "two types have one name, so each is named by its module"
    assert not [it for it in values_of("pattern", document) if re.search(r"\\[AZ]", it)], "only Python reads these"
    ids = [it["operationId"] for it in operations(document)]
    assert len(ids) == len(set(ids))
    assert [it["operationId"] for it in operations(document) if not it["summary"]] == []


@pytest.mark.slow
def test_generated_requests_get_no_server_error_and_answers_that_match_the_document(server, team):
    team.owner.configure({"public": True})
    run = team.owner.write("plan", "The plan.").run
    team.owner.write("web", "From a page.", untrusted=True)
    team.contributor.write("idea", "An idea.")
    real = {"path": "plan", "name": "colleague", "run": run}
    with client(server.url) as http:
        document = ok(http.get("/openapi.json"))
    del document["paths"]["/api/v1/events"]  # It never ends.
    for operation in operations(document):
        operation["parameters"] = [it for it in operation["parameters"] if it["name"] not in CONTEXT]
    every = [it.ok() for it in schemathesis.openapi.from_dict(document).get_all_operations()]
    token, done = server.token(spaces=["acme"]), set()

    # What destroys comes last, so that the rest have something to work on.
    for operation in sorted(every, key=lambda it: (it.path.endswith("/space"), it.method.upper() == "DELETE")):

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(case=operation.as_strategy())
        def check(turns, case):
            if next(turns) and case.path_parameters:
                case.path_parameters = {name: real.get(name, it) for name, it in case.path_parameters.items()}
            response = case.call(base_url=server.url, headers={"Authorization": f"Bearer {token}"})
            case.validate_response(response, checks=CHECKS)
            if response.status_code == 200:
                done.update([case.operation.label])

        check(cycle([True, False]))
    guessable = [it for it in every if not it.path.startswith("/api/v1/login")]
    assert len(done) > len(guessable) / 2, "too few requests got far enough to test an answer"
