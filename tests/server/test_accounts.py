"""Joining, signing in and leaving."""

from datetime import timedelta

import pytest
from argon2 import PasswordHasher

from tests.server.calling import Client, client_of, sqlite_only, stored
from tests.support import OWNER
from wellkept.memory.access import accounts
from wellkept.model.times import now

PASSWORD, ANOTHER = "plums in the icebox", "a red wheelbarrow"


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


def join(server, code, password=PASSWORD):
    return Client(server.url).send("POST", "join", {"code": code, "password": password})


def sign_in(server, name, password=PASSWORD, *, address="192.0.2.1", **more):
    """The address is only said, as a proxy on the server's machine would say it."""
    client = Client(server.url).sending(X_Forwarded_For=address)
    return client.send("POST", "sign-in", {"name": name, "password": password, **more})


def newcomer(server, name, role="contributor"):
    return Client(server.url, join(server, client_of(server).do("invite", name=name, role=role)["code"]).ok["token"])


@sqlite_only
def test_the_first_link_works_once_and_is_offered_until_there_is_a_password(server):
    database = server.local._client.backend.database
    earlier, code = (accounts.first_code(database, OWNER) for _ in range(2))
    assert not Client(server.url, code).is_let_in
    owner = Client(server.url, join(server, code, None).ok["token"])
    assert owner.send("GET", "me").ok["roles"] == {"/": "owner"}
    assert [join(server, it).status for it in (code, earlier, owner.token)] == [401] * 3
    assert owner.send("PUT", "password", {"new": PASSWORD}).status == 200
    assert accounts.first_code(database, OWNER) is None


def test_an_invitation_gives_one_person_a_password_once(server, team, monkeypatch):
    owner = client_of(server)
    replaced, code = (owner.do("invite", name="Zoë", role="reviewer")["code"] for _ in range(2))
    assert code[-20:] not in stored(server)
    assert not Client(server.url, code).is_let_in
    assert [join(server, *it).status for it in [(replaced,), (code, None), (code, "short")]] == [401, 400, 400]
    assert owner.using(join(server, code).ok["token"]).do("whoami")["roles"] == {"acme": "reviewer"}
    assert join(server, code, ANOTHER).status == 401
    assert "$argon2id$" in stored(server)
    assert PASSWORD not in stored(server)

    assert owner.using(sign_in(server, " ZOE\u0308").ok["token"]).is_let_in
    wrong = [sign_in(server, "zoë", ANOTHER), *(sign_in(server, it, "") for it in ("nobody", "reader", "", "a\0b"))]
    assert {(it.status, it.text) for it in wrong} == {(401, wrong[0].text)}

    late = owner.do("invite", name="late", role="reader")["code"]
    monkeypatch.setattr("wellkept.store.tokens.now", lambda: now() + timedelta(days=8))
    assert join(server, late).status == 401


@sqlite_only
def test_an_invitation_never_hands_over_an_account(server, team):
    server.local.space("shop", create=True).add_member("olive", "owner")
    olive, owner, dana = client_of(server, "olive"), client_of(server), newcomer(server, "dana")
    team.owner.remove_member("colleague")
    team.contributor.remember("I like rye.", to="person")
    assert olive.call("invite", "shop", name="reviewer", role="reader").status == 403
    assert dana.call("invite", "@me", name="colleague").status == 403
    assert [owner.call("invite", name=it).status for it in ("dana", "contributor", "bot")] == [403, 403, 400]


@sqlite_only
def test_a_new_password_takes_the_old_one_or_the_database_and_ends_other_browser_sessions(server, team):
    dana = newcomer(server, "dana")
    here, there = (dana.using(sign_in(server, "dana", purpose="browser").ok["token"]) for _ in range(2))
    for old in (None, ANOTHER):
        assert here.send("PUT", "password", {"new": ANOTHER, "old": old}).status == 403
    assert here.send("PUT", "password", {"new": ANOTHER, "old": PASSWORD}).status == 200
    assert [it.is_let_in for it in (here, there, dana)] == [True, False, True]
    assert [sign_in(server, "dana", it).status for it in (PASSWORD, ANOTHER)] == [401, 200]

    assert join(server, team.owner.invite("dana").code).status == 200
    assert not here.is_let_in
    assert [sign_in(server, "dana", it).status for it in (PASSWORD, ANOTHER)] == [200, 401]


@sqlite_only
def test_guessing_is_limited_for_an_address_and_for_a_name(server, team):
    newcomer(server, "dana")
    assert [sign_in(server, "dana", ANOTHER).status for _ in range(10)] == [401] * 10
    for spelling in ("dana", " DANA", "@dana"):
        refused = sign_in(server, spelling)
        assert (refused.status, int(refused.headers["Retry-After"]) > 0) == (429, True)
    assert sign_in(server, "dana", address="192.0.2.2").status == 200
    assert any(sign_in(server, "dana", ANOTHER, address=f"192.0.2.{it}").status == 429 for it in range(3, 200))
    assert any(sign_in(server, f"name-{it}").status == 429 for it in range(200))


def test_removing_a_person_erases_what_is_theirs_and_keeps_the_teams(server, team):
    owner, dana = client_of(server), newcomer(server, "dana", "reviewer")
    dana.do("write", path="release", body="We deploy on Tuesdays.")
    dana.sending(Idempotency_Key="one").do("remember", text="primrose tea suits me", to="person")
    assert "primrose" in stored(server)
    assert owner.do("remove_principal", name="dana")["notes_erased"] == 1
    assert "primros" not in stored(server)
    assert not dana.is_let_in
    assert sign_in(server, "dana").status == 401
    assert owner.do("read", path="release")["author"] == "dana"
    assert "dana" not in owner.call("members").text
    assert owner.call("remove_principal", name=OWNER).status == 409
    assert owner.is_let_in


def test_deleting_a_space_takes_its_notes_roles_and_publicity(server, team):
    owner, bot = client_of(server), client_of(server, "bot")
    owner.sending(Idempotency_Key="one").do("remember", text="marmalade is made in January")
    owner.do("configure", settings={"public": True})
    for place in ("project", "agent"):
        bot.do("remember", text="marmalade wants bitter oranges", to=place)
    owner.do("delete_space")
    assert "marmalad" not in stored(server)
    owner.do("create_space", name="acme")
    assert bot.call("brief").status == 403
    assert Client(server.url).send("GET", "public/notes?space=acme").status == 404
