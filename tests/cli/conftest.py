import pytest


@pytest.fixture
def shop(memory, monkeypatch):
    monkeypatch.setenv("WELLKEPT_SPACE", "shop")
    return memory


@pytest.fixture
def acme(team, monkeypatch):
    monkeypatch.setenv("WELLKEPT_SPACE", "acme")
    return team
