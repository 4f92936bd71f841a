from functools import partial

import pytest

from tests.local.capture.parts import Endpoint, Talk
from wellkept.local.capture.jobs import Job


@pytest.fixture
def endpoint(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with Endpoint() as scripted:
        yield scripted


@pytest.fixture
def started(monkeypatch):
    """The passes that would each have had a process of their own."""
    jobs = []
    monkeypatch.setattr(Job, "start", lambda job, *_: jobs.append(job))
    return jobs


@pytest.fixture
def talk(memory, started):
    return partial(Talk, started)
