"""Publishing: the live knowledge of one shared space, and nothing else."""

from tests.server.calling import Client, client_of, sqlite_only


def test_only_the_live_knowledge_of_a_published_space_can_be_read(server, team):
    anyone, owner = Client(server.url), team.owner
    owner.write("hours", "An old hidden text.")
    shown = owner.write("hours", "We open at nine.", refs=["file:hidden.py"])
    hidden = ["soul/me.md", "kv/state.md", "chat/t/1.md", "files/a.txt", "deleted", "moved"]
    for path in hidden:
        owner.write(path, "A hidden text.")
    owner.delete("deleted")
    owner.move("moved", "kv/moved.md")
    owner.write("expired", "A hidden text.", expires="2020-01-01")
    for path in ("hours", "held"):
        team.contributor.write(path, "A hidden text.", title="hidden")
        team.colleague.write(path, "A hidden text.", title="hidden", untrusted=True)
    server.local.space("acme/pay", create=True).write("below", "A hidden text.")
    team.bot.remember("A hidden text.", to="agent")
    closed = anyone.send("GET", "public/notes?space=acme")
    assert closed.status == 404

    owner.configure({"public": True})
    listed, note = (anyone.send("GET", f"public/notes{it}?space=acme") for it in ("", "/hours"))
    assert [it["path"] for it in listed.ok["items"]] == ["knowledge/hours.md"]
    assert note.ok["body"] == "We open at nine."
    assert not [word for word in ("hidden", "owner", shown.id) if word in listed.text + note.text]
    for path in [*hidden, "kv/moved.md", "expired", "held", "below", "untrusted/hours", "untrusted/knowledge/held.md"]:
        assert anyone.send("GET", f"public/notes/{path}?space=acme").status == 404, path
    for query in ("hours?revision=1&", "knowledge/../kv/state.md?", "a%00b?"):
        assert anyone.send("GET", f"public/notes/{query}space=acme").status == 400, query
    for space in ("acme/pay", "acme/@bot", "@me", "/", "nowhere"):
        assert anyone.send("GET", f"public/notes?space={space}").text == closed.text, space
    assert anyone.send("GET", "notes/hours?space=acme").status == 401

    server.local.space("/").configure({"memory": False})
    assert anyone.send("GET", "public/notes/hours?space=acme").status == 404
    owner.configure({"memory": True})
    assert anyone.send("GET", "public/notes/hours?space=acme").status == 200
    owner.configure({"public": False})
    assert anyone.send("GET", "public/notes/hours?space=acme").status == 404


@sqlite_only
def test_only_a_shared_space_is_published_and_it_shows_nothing_from_above(server, team):
    owner, anyone = client_of(server), Client(server.url)
    owner.do("create_space", name="acme/chat", kind="conversation")
    for space in ("@me", "@bot", "acme/@bot", "acme/chat", "/"):
        assert owner.call("configure", space, settings={"public": "on"}).status == 400, space
    untrusted = owner.sending(Wellkept_Run=owner.do("start_run", untrusted=True)["run"])
    assert untrusted.call("configure", settings={"public": "on"}).status == 403

    team.owner.write("above", "A hidden text.")
    owner.do("create_space", name="acme/docs")
    owner.do("configure", "acme/docs", settings={"public": "on"})
    assert anyone.send("GET", "public/notes?space=acme/docs").ok["items"] == []
    assert anyone.send("GET", "public/notes/above?space=acme/docs").status == 404
