"""A pytest plugin that leaves out the slow tests, and those that need more than Python, unless `--all` is given.

Mark a test `slow` by hand when it takes long. What a test needs is marked from the fixtures that it asks for.
A test that is named as `file.py::test` always runs, and so does a choice of files, -k or -m that holds no quick test.
"""

import pytest

MARKERS = {
    "slow": "takes long",
    "postgres": "needs PostgreSQL",
    "browser": "needs Chromium",
    "clients": "needs what scripts/install-clients installs",
    "model": "needs the embedding model",
    "root": "needs the right to mount a file system",
}
FIXTURE_MARKERS = {
    "chromium": "browser",
    "model_files": "model",
    "node_modules": "clients",
    "start_postgres": "postgres",
}
LEFT_OUT = pytest.StashKey[int]()


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also run the slow tests and those that need more than Python.")


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}; runs with --all")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        for fixture in FIXTURE_MARKERS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKERS[fixture])
        if hasattr(item, "callspec") and item.callspec.params.get("new_location") == "postgres":
            item.add_marker("postgres")
    yield  # -k and -m choose here, so they see the markers, and the count is of what they chose.
    if config.getoption("all"):
        return
    left_out = {item for item in items if any(map(item.get_closest_marker, MARKERS)) and not is_named(item)}
    if len(left_out) == len(items):
        return
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=list(left_out))
    config.stash[LEFT_OUT] = len(left_out)
    if hasattr(config, "workeroutput"):
        config.workeroutput["left_out"] = len(left_out)


def is_named(item):
    start, names = item.config.invocation_params.dir, (item.originalname, item.name)
    named = (argument.partition("::") for argument in item.config.args)
    return any((start / file).resolve() == item.path and name in names for file, _, name in named)


def pytest_testnodedown(node):
    """With xdist only the workers collect, and each has the same count."""
    node.config.stash[LEFT_OUT] = getattr(node, "workeroutput", {}).get("left_out", 0)


def pytest_terminal_summary(terminalreporter, config):
    if count := config.stash.get(LEFT_OUT, 0):
        terminalreporter.write_line(
            f"Left out: {count} that are slow or need more than Python. `scripts/test --all` runs them.", yellow=True
        )
