"""Two people and an agent, each with a home folder of their own, who do only what the manual says."""

import json
import os
import re
import secrets
import subprocess
import urllib.request
from pathlib import Path

import pytest

from tests import servers
from tests.mcp.clients import call
from tests.support import REPOSITORY, WELLKEPT

MANUAL = "".join((REPOSITORY / "docs" / it).read_text("utf-8") for it in ("guides/server.md", "walkthroughs/team.md"))
FACT, LEARNED = "Deploys happen on Tuesdays.", "The staging database is reset nightly."


class Machine:
    def __init__(self, home):
        self.folder = home / "shop"
        subprocess.run(["git", "init", "--quiet", self.folder], check=True)
        path = f"{Path(WELLKEPT).parent}{os.pathsep}{os.environ['PATH']}"
        self._environment = {name: value for name, value in os.environ.items() if name != "WELLKEPT_HOME"}
        self._environment |= {"HOME": str(home), "LOGNAME": home.name, "PATH": path}

    def run(self, line, input="", status=0):
        options = {"cwd": self.folder, "env": self._environment, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run(line, shell=True, input=input, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def follow(self, line, input="", status=0, **blanks):
        assert line in MANUAL
        for blank, value in blanks.items():
            line = line.replace(blank, value)
        return self.run(line, input, status)

    def brief(self):
        event = {"hook_event_name": "SessionStart", "session_id": secrets.token_hex(8), "cwd": str(self.folder)}
        return self.run("wellkept hook claude", json.dumps(event))


@pytest.mark.slow
def test_two_people_and_an_agent_share_memory(tmp_path):
    ana, dana, bot = (Machine(tmp_path / name) for name in ("ana", "dana", "bot"))
    with servers.as_process(tmp_path / "log", LOGNAME="ana") as server:
        ana.follow("wellkept login 'LINK'", secrets.token_hex(8), LINK=server.link)
        ana.follow("wellkept space create acme --kind workspace")
        link = ana.follow("wellkept member invite dana --role reviewer --space acme").split()[-1]
        ana.follow("wellkept member add ci-bot --agent --role contributor --space acme")
        token = ana.follow("wellkept token create ci-bot --space acme --expires 90d")

        dana.follow("wellkept login 'LINK'", secrets.token_hex(8), LINK=link)
        dana.follow("wellkept init --space acme")
        dana.follow(f'wellkept remember "{FACT}"')
        dana.follow("wellkept connect claude")

        (bot.folder / "token.txt").write_text(token)
        bot.follow("wellkept login URL --token < token.txt", URL=server.url)
        bot.follow("wellkept init --space acme")
        assert FACT in bot.brief()
        assert "waits for review" in bot.run("wellkept mcp", call("remember", text=LEARNED, path="staging").decode())
        assert LEARNED not in dana.brief()
        bot.follow("wellkept confirm PATH", status=1, PATH="staging")

        assert "ci-bot" in dana.follow("wellkept pending")
        dana.follow("wellkept confirm PATH", PATH="staging")
        assert LEARNED in dana.brief()

        ana.follow("wellkept space set acme public=on")
        stranger = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with stranger.open(f"{server.url}/api/v1/public/notes?space=acme") as public:
            assert len(json.load(public)["items"]) == 2

        id = re.search(r"(\w{8}) +ci-bot", ana.follow("wellkept token list"))[1]
        ana.follow("wellkept token revoke ID", ID=id)
        assert FACT not in bot.brief()
    assert list(tmp_path.rglob("wellkept.db")) == [tmp_path / "home/wellkept.db"]
