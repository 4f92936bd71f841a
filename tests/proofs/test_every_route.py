"""One contributor sends the same text by every way in."""

import html
from contextlib import closing
from pathlib import Path

import pytest

import wellkept
from tests.guards.keys import made_up_key
from tests.mcp.clients import connect
from tests.server.calling import client_of
from tests.support import Quick
from tests.web.visitors import Plain
from wellkept.memory.notes import gate

cli = Quick()
AS_CONTRIBUTOR = ("--space", "acme", "--as", "contributor", "--json")
LIVE = "Close at six."


@pytest.fixture
def routes(team, server):
    """Each sends a text for the note `hours`, and gives all that the sender is told."""
    rest = client_of(server, "contributor")

    def typed(*arguments):
        return cli.run(*arguments, *AS_CONTRIBUTOR).stdout

    def python(text):
        try:
            return team.contributor.write("hours", text).status
        except wellkept.WellkeptError as error:
            return error.message

    def tool(text):
        arguments = {"text": text, "path": "hours", "overwrite": True}
        return agent.portal.call(agent.client.call_tool, "remember", arguments).content[0].text

    def web(path, do, **fields):
        reply = browser.submit(path, do, **fields)
        # A refused form comes back filled in as it was sent, so that nothing typed is lost.
        return html.unescape(reply.text).replace(fields.get("body", "\0"), "")

    def imported(text):
        Path("hours.md").write_text(text)
        return typed("import", "hours.md")

    def synced(text):
        typed("checkout", folder := f"folder-{len(text)}")
        Path(folder, "knowledge/hours.md").write_text(text)
        return cli.run("sync", folder, "--as", "contributor", "--json").stdout

    with connect("--space", "acme", "--agent", "bot") as agent, closing(Plain(server, "contributor")) as browser:
        yield {
            "Python": python,
            "MCP": tool,
            "CLI": lambda text: typed("write", "hours", "--body", text),
            "REST": lambda text: rest.send("PUT", "notes/hours?space=acme", {"body": text}).text,
            "editor": lambda text: web("/note/edit?space=acme&path=hours", "save", body=text, kind="fact", seen=4),
            "upload": lambda text: web(
                "/settings/data?space=acme", "import_files", files={"files": ("hours.md", text)}
            ),
            "import": imported,
            "sync": synced,
            "restore": lambda text: typed(
                "restore", "hours", "--revision", next(n for n in (1, 2, 3) if said(team, n) == text)
            ),
        }


def said(team, revision):
    return team.owner.read("hours", revision=revision).body


@pytest.mark.stores("sqlite")
def test_every_route_reaches_the_same_verdict(team, routes, monkeypatch):
    key = made_up_key()
    large, secret, edit = "loaf " * 3000, f"The till takes {key}.", "Close at nine."
    with monkeypatch.context() as laxer:  # For `restore`, a history from before today's rules.
        laxer.setattr(gate, "screen", lambda *_: ())
        laxer.setattr(gate.limits, "check_size", lambda *_, **__: None)
        for text in (large, secret, edit, LIVE):
            team.owner.write("hours", text)
    for text, refusal in ((large, wellkept.TooLarge), (secret, wellkept.CredentialRefused)):
        with pytest.raises(refusal) as refused:
            team.owner.write("hours", text)
        reason = refused.value.message.partition(". ")[0][1:]  # A page starts it with a capital.
        for name, send in routes.items():
            told = send(text)
            assert (reason in told, key in told) == (True, False), (name, told)
            assert (len(team.owner.history("hours")), team.owner.pending()) == (4, []), name
    for name, send in routes.items():
        send(edit)
        assert [it.body for it in team.owner.pending()] == [edit], name
        assert team.reader.read("hours").body == LIVE
        team.reviewer.reject("hours")
