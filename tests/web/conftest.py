"""The example team, served, and people who visit it with or without a browser."""

import shutil
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

import wellkept
from tests import components, servers
from tests.support import OWNER, missing
from tests.web.signing_on import Browser, running_provider
from tests.web.visitors import FLAGS, Plain, Tab
from wellkept.cli import example
from wellkept.local.backup import back_up, recover
from wellkept.system.settings import store_location

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOGNAME", OWNER)
        patch.setenv("WELLKEPT_EMBEDDINGS", "off")
        with wellkept.open(folder) as store:
            example.fill(store)
    back_up(store_location(folder), folder / "example.backup")
    return folder


@pytest.fixture
def example_store(filled, new_location):
    """The place of a store that holds the example team."""
    if "://" in (place := new_location()):
        recover(place, filled / "example.backup")
    else:
        shutil.copytree(filled, place)
    return place


@pytest.fixture
def site(example_store):
    with servers.in_thread(example_store) as served:
        yield served


@pytest.fixture
def checkout(site):
    """The example's main space, as its owner has it outside the app."""
    return site.local.space(example.SPACE)


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session: Playwright keeps an event loop running, which other tests cannot have."""
    program = components.CHROMIUM or missing(components.NEEDS_CHROMIUM)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="module")
def idle():
    """Tabs are used again, since a new one costs more than most tests."""
    return []


@pytest.fixture
def browse(chromium, idle, site):
    """Opens a browser as someone, or signed out. Whatever goes wrong in it fails the test."""
    tabs = []

    def open_as(name=OWNER, path="/"):
        tabs.append(tab := idle.pop() if idle else Tab(chromium))
        tab.arrive(site, name)
        tab.go(path)
        return tab

    yield open_as
    faults = [fault for tab in tabs for fault in tab.leave()]
    idle += tabs
    assert not faults


@pytest.fixture
def plain(site):
    with ExitStack() as stack:
        yield lambda name=OWNER: stack.enter_context(closing(Plain(site, name)))


@pytest.fixture(scope="module")
def provider(node_modules):
    with running_provider() as running:
        yield running


@pytest.fixture
def new_browser(chromium):
    """Opens a browser of its own for a server's address. A breach of a page's security policy fails the test."""
    opened = []
    yield lambda url: opened.append(Browser(chromium, url)) or opened[-1]
    for browser in opened:
        browser.page.context.close()
    assert not [fault for it in opened for fault in it.faults if "Content Security Policy" in fault]
