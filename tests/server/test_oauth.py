"""OAuth for MCP, request by request. tests/web/test_connecting.py has real clients and a browser."""

import json
import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge

import wellkept
from tests import servers
from tests.mcp.clients import call
from tests.tls import certificate_for
from tests.web.visitors import Plain, session_cookie
from wellkept.memory.access import connections
from wellkept.store import connections as stored
from wellkept.system.admission import Admission

BACK = "https://chat.example/callback"
NUL = b"grant_type=refresh_token&refresh_token=%00&token=%ff&client_id=%00"
both = pytest.mark.stores("sqlite", "postgres")
pytestmark = pytest.mark.stores("sqlite")


class App:
    """An OAuth client, and Dana's browser."""

    def __init__(self, site, http, browser):
        self.site, self.http, self.browser = site, http, browser
        self.verifier, self.client = secrets.token_urlsafe(40), {}

    def register(self, **metadata):
        usual = {"client_name": "Chat (work)", "redirect_uris": [BACK], "token_endpoint_auth_method": "none"}
        answer = self.http.post("/oauth/register", json=usual | metadata)
        self.client = {name: it for name, it in answer.json().items() if name in ("client_id", "client_secret")}
        return answer

    def address(self, **changes):
        query = {
            "response_type": "code",
            "client_id": (self.client or self.register().json())["client_id"],
            "redirect_uri": BACK,
            "state": "a b&c",
            "code_challenge": create_s256_code_challenge(self.verifier),
            "code_challenge_method": "S256",
            "resource": f"{self.site.url}/mcp",
        }
        return f"/oauth/authorize?{urlencode({name: it for name, it in (query | changes).items() if it}, True)}"

    def answer(self, address=None, **form):
        usual = {"csrf": self.browser.csrf, "do": "allow", "chosen": "acme", "access": "write"}
        return self.browser.post(address or self.address(), data=usual | form)

    def token(self, **form):
        return self.http.post("/oauth/token", data=self.client | form)

    def exchange(self, code, **changes):
        usual = {"grant_type": "authorization_code", "redirect_uri": BACK, "code_verifier": self.verifier}
        return self.token(**usual | {"code": code} | changes)

    def refresh(self, tokens, **more):
        return self.token(grant_type="refresh_token", refresh_token=tokens["refresh_token"], **more)

    def connect(self, address=None, **form):
        return self.exchange(returned(self.answer(address, **form))["code"]).json()

    def tool(self, tokens, name, query="", headers=(), **arguments):
        """The text of a tool's result, or else the status."""
        headers = {"Authorization": f"Bearer {tokens['access_token']}", **dict(headers)}
        answer = self.http.post(f"/mcp{query}", content=call(name, **arguments), headers=headers)
        return answer.json()["result"]["content"][0]["text"] if answer.is_success else answer.status_code


def returned(response):
    assert response.status_code == 303, response.text
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


@pytest.fixture
def start(new_location):
    def started(**settings):
        site = stack.enter_context(servers.in_thread(new_location(), admission=Admission(**settings)))
        for name in ("acme", "other"):
            site.local.space(name, create=True, kind="workspace").add_member("dana", "owner")
            site.local.space(name).remember(f"Deploys in {name} are on Tuesdays.")
        http = stack.enter_context(httpx2.Client(base_url=site.url, verify=False, trust_env=False, timeout=60))
        return App(site, http, stack.enter_context(closing(Plain(site, "dana"))))

    with ExitStack() as stack:
        yield started


@pytest.fixture
def app(start):
    return start()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("query", ["", "?space=acme/pay"])
def test_a_refusal_leads_to_metadata_for_the_very_address_that_was_called(app, host, query):
    url = app.site.url.replace("127.0.0.1", host)
    refusal = app.http.post(f"{url}/mcp{query}")
    assert (refusal.status_code, "error=" in refusal.headers["www-authenticate"]) == (401, False)
    resource = app.http.get(re.search(r'resource_metadata="(.*?)"', refusal.headers["www-authenticate"])[1]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{url}/mcp{query}", [url])
    assert app.http.get(f"{url}/.well-known/oauth-authorization-server").json()["issuer"] == url


@both
def test_an_owners_client_is_their_agent_in_one_space_and_its_notes_wait(app):
    answer = returned(app.answer())
    assert (answer["state"], answer["iss"]) == ("a b&c", app.site.url)
    tokens = app.exchange(answer["code"]).json()
    assert "waits for review" in app.tool(tokens, "remember", text="Lunch is at noon.")
    assert "forbidden" in app.tool(tokens, "list", "?space=other")
    assert "forbidden" in app.tool(tokens, "remember", text="Likes tea.", to="person")
    (proposal,) = app.site.local.space("acme").pending()
    (run,) = [it for it in app.site.local.space("acme").activity() if it.principal == "chat"]
    assert (proposal.author, run.launcher) == ("chat", "dana")


def test_a_client_cannot_pose_as_another_agent_or_join_its_run(app):
    with app.site.open("dana") as store, store.space("acme").run(agent="claude") as run:
        posing = {"Wellkept-Agent": "claude", "Wellkept-Run": run.id}
        app.tool(app.connect(), "remember", headers=posing, text="Lunch is at noon.")
    assert [it.author for it in app.site.local.space("acme").pending()] == ["chat"]


def test_read_only_holds_whatever_is_asked_for_later(app):
    tokens = app.refresh(app.connect(access="read"), scope="read write").json()
    assert tokens["scope"] == "read"
    assert "Tuesdays" in app.tool(tokens, "list")
    assert "as reader at most" in app.tool(tokens, "remember", text="Lunch is at noon.")
    assert app.connect(app.address(scope="read offline_access"))["scope"] == "read"


def test_personal_notes_are_reached_only_when_chosen(app):
    assert "@dana" in app.tool(app.connect(personal="on"), "remember", text="Likes tea.", to="person")
    assert "tea" in app.tool(app.connect(chosen="@dana"), "list")
    assert "tea" not in app.tool(app.connect(), "list")
    app.site.local.space("/").add_member("dana", "reader")
    assert "tea" not in app.tool(app.connect(chosen="/"), "list", "?space=acme")


def test_the_agent_on_the_page_is_the_one_that_it_gets_and_must_have_a_role(app):
    app.register(client_name="Dana")
    assert "<b>dana-agent</b>" in app.browser.get(app.address()).text
    app.site.local.space("other").add_member("bot", "contributor", agent=True)
    app.register(client_name="bot")
    assert (app.answer().status_code, app.answer(chosen="other").status_code) == (403, 303)


def test_a_link_with_a_fault_leads_to_no_site_but_tells_a_program_on_this_computer(app):
    assert app.browser.get(app.address(response_type="x")).status_code == 400
    app.register(redirect_uris=[local := "http://127.0.0.1/back"])
    assert "error" in returned(app.browser.get(app.address(response_type="x", redirect_uri=local)))


def test_the_page_names_the_client_and_where_it_returns_to_as_text(app):
    app.register(client_name="<b>Chat</b>\u202e")
    page = app.browser.get(app.address())
    assert all(it in page.text for it in ("&lt;b&gt;Chat&lt;/b&gt;<", "<b>chat.example</b>", BACK, ">other<"))
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert ">acme<" not in app.browser.get(app.address(resource=f"{app.site.url}/mcp?space=other")).text


def test_nothing_is_given_without_the_persons_own_yes(app):
    assert returned(app.answer(do="deny")).keys() >= {"error", "state", "iss"}
    app.site.local.space("closed", create=True)
    assert [app.answer(**it).status_code for it in ({"csrf": "x"}, {"chosen": "closed"})] == [403, 403]
    assert app.http.get(app.address()).headers["location"].startswith("/sign-in?next=")
    app.browser.cookies.set(session_cookie(app.site), app.site.token("dana", role="reader"))
    csrf = re.search(r'name="csrf" value="(\w+)"', app.browser.get(app.address()).text)[1]
    assert app.answer(csrf=csrf).status_code == 403
    assert not [it for it in app.site.local.tokens() if it.agent]


@pytest.mark.parametrize(
    "changes",
    [
        {"redirect_uri": "https://chat.example/callback/"},
        {"redirect_uri": "https://chat.example:8443/callback"},
        {"redirect_uri": "https://other.example/callback", "response_type": "token"},
        {"client_id": "nobody"},
        {"redirect_uri": [BACK, "https://other.example/callback"]},
    ],
)
def test_a_request_that_cannot_be_trusted_is_sent_nowhere(app, changes):
    for answer in (app.browser.get(app.address(**changes)), app.answer(app.address(**changes))):
        assert (answer.status_code, "request is refused" in answer.text) == (400, True)


@pytest.mark.parametrize(
    "changes",
    [
        {"code_challenge": None, "code_challenge_method": None},
        {"code_challenge_method": None},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"resource": "https://other.example/mcp"},
    ],
)
def test_only_the_code_flow_with_pkce_for_this_server_is_offered_even_to_a_client_with_a_secret(app, changes):
    app.register(token_endpoint_auth_method="client_secret_post")
    answer = returned(app.answer(app.address(**changes)))
    assert ("error" in answer, "code" in answer) == (True, False)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_verifier": "v" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": "https://other.example/callback"}, "invalid_grant"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
        ({"client_id": "nobody"}, "invalid_client"),
    ],
)
def test_a_code_is_exchanged_only_as_it_was_asked_for(app, changes, error):
    assert app.exchange(code := returned(app.answer())["code"], **changes).json()["error"] == error
    assert app.exchange(code, redirect_uri="").is_success


def test_a_code_or_a_token_is_only_what_it_is_and_only_its_own_clients(app):
    code, tokens, own = returned(app.answer())["code"], app.connect(), app.client
    app.register()
    assert [app.exchange(code).status_code, app.refresh(tokens).status_code] == [400, 400]
    app.client = own
    for value in (code, code.partition(".")[0], tokens["refresh_token"], tokens["refresh_token"].partition(".")[0]):
        assert app.tool({"access_token": value}, "list") == 401
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    assert {app.http.get(it, headers=headers).status_code for it in ("/api/v1/me", "/metrics", "/api/v1/events")} == {
        401
    }
    assert app.http.get(
        "/account", headers={"Cookie": f"{session_cookie(app.site)}={tokens['access_token']}"}
    ).is_redirect
    assert "Tuesdays" in app.tool(tokens, "list")
    assert app.refresh({"refresh_token": code}).status_code == 400
    with pytest.raises(wellkept.CredentialRefused):
        app.site.local.space("acme").remember(f"It is {tokens['refresh_token']}")


@both
def test_a_refresh_token_or_a_code_that_is_used_again_ends_the_connection(app, monkeypatch):
    first = app.connect()
    third = app.refresh(app.refresh(first).json()).json()
    assert "Tuesdays" in app.tool(third, "list")
    assert app.refresh(first).json()["error"] == "invalid_grant"
    assert (app.tool(third, "list"), app.refresh(third).status_code) == (401, 400)
    assert app.site.local.space("acme").audit()[0].detail.endswith("reused")

    tokens = app.exchange(code := returned(app.answer())["code"]).json()
    assert (app.exchange(code).status_code, app.tool(tokens, "list")) == (400, 401)

    monkeypatch.setattr(connections, "RACE_LASTS", timedelta())
    second = app.refresh(first := app.connect()).json()
    assert (app.refresh(first).status_code, app.tool(second, "list")) == (400, 401)


@both
def test_of_refreshes_at_the_same_moment_one_succeeds_and_goes_on(app):
    tokens = app.connect()
    with ThreadPoolExecutor(6) as pool:
        (winner,) = [it.json() for it in pool.map(lambda _: app.refresh(tokens), range(6)) if it.status_code != 400]
    assert "Tuesdays" in app.tool(app.refresh(winner).json(), "list")


def test_codes_access_tokens_and_idle_connections_expire(app, monkeypatch):
    monkeypatch.setattr(connections, "ACCESS_LASTS", timedelta())
    tokens = app.connect()
    refusal = app.http.post("/mcp", headers={"Authorization": f"Bearer {tokens['access_token']}"})
    assert 'error="invalid_token"' in refusal.headers["www-authenticate"]
    monkeypatch.setattr(connections, "IDLE_LASTS", timedelta())
    assert app.refresh(app.refresh(tokens).raise_for_status().json()).status_code == 400
    monkeypatch.setattr(connections, "CODE_LASTS", timedelta())
    assert app.connect()["error"] == "invalid_grant"


@pytest.mark.parametrize("which", ["access_token", "refresh_token"])
def test_a_client_can_revoke_itself(app, which):
    tokens = app.connect()
    assert app.http.post("/oauth/revoke", data=app.client | {"token": "unknown"}).status_code == 200
    assert "Tuesdays" in app.tool(tokens, "list")
    assert app.http.post("/oauth/revoke", data=app.client | {"token": tokens[which]}).status_code == 200
    assert (app.tool(tokens, "list"), app.refresh(tokens).status_code) == (401, 400)


def test_a_client_has_no_more_than_its_person_and_goes_with_them(app):
    tokens = app.connect()
    app.site.local.space("acme").add_member("dana", "reader")
    assert "forbidden" in app.tool(tokens, "remember", text="Lunch is at noon.")
    app.site.local.remove_principal("dana")
    assert (app.tool(tokens, "list"), app.refresh(tokens).status_code) == (401, 400)


def test_a_client_follows_its_space_when_that_moves(app):
    tokens = app.connect()
    app.site.local.space("acme").move_space("acme-corp")
    for each in (tokens, app.refresh(tokens).json()):
        assert all("Tuesdays" in app.tool(each, "list", query) for query in ("", "?space=acme"))


def test_a_client_that_was_given_a_secret_must_show_it(app):
    assert app.register(token_endpoint_auth_method=None).json()["token_endpoint_auth_method"] == "client_secret_basic"
    tokens, (id, secret) = app.connect(), app.client.values()
    assert [app.refresh(tokens, client_secret=it).status_code for it in ("", "wrong")] == [401, 401]
    form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    assert app.http.post("/oauth/token", data=form, auth=(id, secret)).status_code == 200


@pytest.mark.parametrize(
    ("registered", "used"),
    [
        ("http://127.0.0.1/callback", "http://127.0.0.1:50123/callback"),
        ("http://localhost:1234", "http://localhost:4321"),
        ("http://[::1]:1/a?b=c", "http://[::1]:2/a?b=c"),
        ("cursor://editor.mcp/oauth/callback", "cursor://editor.mcp/oauth/callback"),
    ],
)
def test_an_app_on_the_persons_machine_can_be_returned_to(app, registered, used):
    app.register(redirect_uris=[registered], grant_types=["authorization_code", "something_else"], logo_uri=None)
    assert "a program on this computer" in app.browser.get(app.address(redirect_uri=used)).text
    answer = app.answer(app.address(redirect_uri=used))
    assert answer.headers["location"].startswith(used)
    assert app.exchange(returned(answer)["code"], redirect_uri=used).is_success


@pytest.mark.parametrize(
    "address",
    [
        "http://chat.example/",
        "javascript://x/%0Aalert(1)",
        "data:/text",
        "https://chat.example/#a",
        "https://chat.example@other.example/",
        "https://chat.example\\@other.example/",
        "https://chаt.example/",
        "https:/other.example",
        "https://a/ b",
        "/callback",
        "https://[",
    ],
)
def test_an_address_that_is_not_safe_to_return_to_is_not_registered(app, address):
    answer = app.register(redirect_uris=[BACK, address])
    assert (answer.status_code, answer.json()["error"]) == (400, "invalid_client_metadata")


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"\xff", b"[" * 9000, b'{"redirect_uris": []}', b"x" * 20_000, NUL], ids=len
)
@both
def test_nonsense_is_refused(app, body):
    answers = [app.http.post(f"/oauth/{path}", content=body) for path in ("register", "token", "revoke")]
    assert {it.status_code for it in answers} <= {400, 401, 413}


@both
def test_registrations_are_limited_and_push_out_only_those_that_nobody_approved(app, monkeypatch):
    monkeypatch.setattr(stored, "MAX_UNAPPROVED", 2)
    tokens, approved, first = app.connect(), app.client, app.register().json()["client_id"]
    assert any(app.register().status_code == 429 for _ in range(500))
    app.client = approved
    assert (app.refresh(tokens).status_code, app.browser.get(app.address(client_id=first)).status_code) == (200, 400)


@pytest.fixture
def described(tmp_path, monkeypatch):
    """A client's own site, on loopback. It answers with `status` and `document`, and notes what it is `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(site.status)
            self.send_header("Location", "/elsewhere.json")
            self.end_headers()
            self.wfile.write(json.dumps(site.document).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        site.socket = certificate_for("localhost", tmp_path / "site.pem").wrap_socket(site.socket, server_side=True)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
        site.id, site.status, site.asked = f"https://localhost:{site.server_port}/client.json", 200, []
        site.document = {"client_id": site.id, "client_name": "Chat", "redirect_uris": [BACK]}
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield site
        site.shutdown()


LOOPBACK = [ip_network("127.0.0.1"), ip_network("::1")]


def test_a_client_may_be_described_at_its_own_address_which_only_a_member_has_fetched(start, described):
    app = start(networks=LOOPBACK)
    app.client = {"client_id": described.id}
    app.http.get(app.address())
    assert (app.exchange("none").json()["error"], described.asked) == ("invalid_client", [])
    assert f"comes from <b>localhost:{described.server_port}</b>" in app.browser.get(app.address()).text
    assert "Tuesdays" in app.tool(app.refresh(app.connect()).json(), "list")
    described.document["redirect_uris"] = ["https://chat.example/new"]
    assert app.browser.get(app.address()).status_code == 400


@pytest.mark.parametrize(
    ("settings", "said"),
    [({}, "on loopback or a private network"), ({"networks": LOOPBACK, "client_documents": False}, "no such id")],
)
def test_a_description_is_not_fetched_from_where_a_webhook_could_not_go(start, described, settings, said):
    app = start(**settings)
    assert (said in app.browser.get(app.address(client_id=described.id)).text, described.asked) == (True, [])


@pytest.mark.parametrize(
    ("status", "changes", "said"),
    [
        (302, {}, "status 302"),
        (200, {"client_id": "https://chat.example/client.json"}, "another client"),
        (200, {"logo_uri": "x" * 20_000}, "is over"),
        (200, {"token_endpoint_auth_method": "client_secret_post"}, "not a public client"),
    ],
)
def test_a_wrong_description_is_refused_with_the_reason(start, described, status, changes, said):
    app, described.status, described.document = start(networks=LOOPBACK), status, described.document | changes
    assert (said in app.browser.get(app.address(client_id=described.id)).text, len(described.asked)) == (True, 1)
