"""The TypeScript client, packed and installed as a user would, against a real server. The cases are in `*.test.ts`."""

import difflib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import servers
from tests.components import TYPESCRIPT
from tests.guards.keys import made_up_key
from tests.support import REPOSITORY, missing

pytestmark = [pytest.mark.stores("sqlite"), pytest.mark.xdist_group("typescript")]

HERE = Path(__file__).parent
PAGES = [REPOSITORY / "docs/guides/typescript.md", TYPESCRIPT / "README.md"]


@pytest.fixture(scope="module")
def tools(node_modules):
    """The folder with the client's development tools."""
    folder = TYPESCRIPT / "node_modules"
    return folder if folder.exists() else missing("the TypeScript client's tools: run scripts/install-clients")


@pytest.fixture(scope="module")
def node(node_modules):
    """A Node that runs TypeScript and the AI SDK, which the machine's own may be too old for."""
    return node_modules / ".bin/node"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Gives a function that runs a command with a home of its own, and returns what it prints."""
    clean = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path_factory.mktemp("home")),
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }

    def run(folder, *command, **environment):
        done = subprocess.run(command, cwd=folder, env=clean | environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def app(run, tools, tmp_path_factory):
    """A project that has installed the tarball and nothing else. Only its folder `typed` has the SDKs in reach."""
    source, app = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("app")
    shutil.copytree(TYPESCRIPT, source, ignore=shutil.ignore_patterns("node_modules", "dist"), dirs_exist_ok=True)
    (source / "node_modules").symlink_to(tools)
    tarball = run(source, "npm", "pack").split()[-1]
    (app / "package.json").write_text('{"type": "module"}')
    run(app, "npm", "install", "--no-audit", source / tarball)

    typed = shutil.copytree(HERE, app / "typed", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    shutil.copytree(TYPESCRIPT / "examples", typed / "examples")
    (typed / "node_modules").symlink_to(tools)
    for page in PAGES:
        (example,) = re.findall(r"(?ms)^```ts\n(.*?)^```", page.read_text("utf-8"))
        (typed / f"{page.stem}.ts").write_text(example)
        (app / f"{page.stem}.js").write_text(example)
    return app


@pytest.fixture
def environment(server):
    """What a bot is started with that is a contributor to the space `support`."""
    support = server.local.space("support", create=True)
    support.add_member("bot", "contributor", agent=True)
    support.remember("Refunds take five days.")
    return {"WELLKEPT_SERVER": server.url, "WELLKEPT_TOKEN": server.token("bot")}


@pytest.mark.usefixtures("tools")
def test_the_types_are_those_of_the_openapi_document(run, tmp_path):
    run(tmp_path, REPOSITORY / "scripts/generate-types", tmp_path / "openapi.ts", PYTHON=sys.executable)
    kept, fresh = ((it / "openapi.ts").read_text("utf-8").splitlines() for it in (TYPESCRIPT / "src", tmp_path))
    if drift := list(difflib.unified_diff(kept, fresh, "committed", "generated", lineterm="")):
        pytest.fail("\n".join(["The API has changed. Run scripts/generate-types.", *drift[:60]]), pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_manuals_example_runs_as_plain_javascript(run, node, app, environment, page):
    assert "Prefers German." in run(app, node, f"{page.stem}.js", **environment)
    assert [it.name for it in (app / "node_modules").glob("[!.]*")] == ["wellkept"]


def test_programs_that_use_the_package_compile(run, app, tools):
    run(app / "typed", tools / ".bin/tsc")


@pytest.mark.parametrize("cases", sorted(it.name for it in HERE.glob("*.test.ts")))
def test_the_client_works_against_a_server(run, node, app, environment, location, cases):
    with servers.in_thread(location, rate=1) as limited:
        more = {"LIMITED_SERVER": limited.url, "MADE_UP_KEY": made_up_key()}
        report = run(app / "typed", node, "--test-reporter", "tap", cases, **environment, **more)
    assert re.search(r"(?m)^# pass [1-9]", report), report
