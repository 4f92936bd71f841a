"""Every page and dialog passes axe in both themes, and fits a phone."""

import os
from contextlib import closing
from unittest.mock import patch

import httpx2
import pytest

from tests import servers
from tests.past import keep
from tests.receivers import Receiver
from tests.web.visitors import Plain
from wellkept.cli.example import SPACE
from wellkept.system import admission
from wellkept.web.page import ROUTES

NOT_PAGES = {"/audit.csv", "/live/count", "/spaces/choices", "/note/file", "/sso", "/sso/callback"}
CHECK = """async (options) => (await axe.run({ resultTypes: ["violations"], ...options })).violations
    .filter((it) => ["serious", "critical"].includes(it.impact))
    .flatMap((it) => it.nodes.map((node) => `${it.id}: ${node.html}`))"""


@pytest.fixture
def site(example_store, monkeypatch):
    """With single sign-on, for the sake of its buttons. No page calls the provider."""
    for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "GROUPS"):
        monkeypatch.setenv(f"WELLKEPT_OIDC_{name}", "http://127.0.0.1:1")
    with servers.in_thread(example_store, admission=admission.from_environment()) as served:
        yield served


def tour(site):
    """Who looks, at which address, and what they click there."""
    checkout = site.local.space(SPACE)
    checkout.configure({"public": True, "brief_budget": 1100})
    checkout.write("package-manager", "Use yarn, as `package.json` says.")
    checkout.delete("decisions/prices-in-cents")
    checkout.set_secret("DEPLOY_TOKEN", "x" * 20)
    code = checkout.invite("dana", "reader").code
    with patch.dict(os.environ, WELLKEPT_WEBHOOK_NETWORKS="127.0.0.1"), Receiver(500) as receiver:
        checkout.test_webhook(checkout.add_webhook(receiver.url).id)
    site.local.space("quiet", create=True).configure({"memory": False})
    site.local.acting_as("tomas").space(SPACE).write("lunch", "At noon.")
    checkout.reject("vouchers", reason="Not so.")
    with checkout.run(agent="helper") as helper:
        helper.read("basket-tests")
        helper.write("pnpm", "Use yarn, as `package.json` now says.")
    checkout.write("yarn", "Use yarn, as `package.json` says.", expires="2020-01-01")
    checkout.write("again", "Use yarn, as `package.json` says.")
    user = checkout.user("auth0|" + "65f1AbC" * 20)
    user.log("ticket", [{"role": "user", "content": "Which plan am I on?", "metadata": {"channel": "email"}}])
    theirs = f"space={user.write('plan', 'Is on the Pro plan.', metadata={'source': 'ticket'}).space}"
    held, run = checkout.pending()[0], checkout.read("basket-tests").run
    plain = [
        *("/", "/?q=zzz", "/?space=harbour/mobile", "/?space=quiet", "/review?space=harbour/mobile"),
        *("/note?path=runbooks/rollback", "/note?path=approvals", "/note/history?path=package-manager"),
        *(
            "/note?path=decisions/prices-in-cents",
            "/note/edit",
            "/note/edit?path=again",
            f"/review/edit?path={held.id}&revision=2",
        ),
        *("/activity", f"/run?run={run}", f"/run/undo?run={run}", "/audit?principal=ines", "/refs", "/brief"),
        *("/refs?space=harbour/warehouse&ref=sales.orders", "/spaces", "/spaces/new", "/account", "/note?path=nothing"),
        f"/conversation?id={keep(checkout, 's', ('Which queue?', 'The `plain` one.'), files=['queue.py'])}",
        *("/?q=queue", "/health", "/note/exposure?path=basket-tests", "/?as_of=2090-01-01"),
        *("/users", "/users?space=quiet", f"/user?{theirs}&prompt=plan", f"/user/thread?{theirs}&thread=ticket"),
        "/settings/move?to=checkout",
        *(f"/settings{it}" for it in ("", "/agents", "/secrets", "/webhooks", "/policy", "/guards", "/data")),
    ]
    opened = {
        "/review": ".quarantine summary, #all",
        "/me": ".mine:first-child summary, .switcher summary",
        "/note?path=basket-tests": "[data-opens]",
        "/settings/tokens": ".primary",
        f"/user?{theirs}": "[data-opens]",
    }
    outside = ["/sign-in", f"/join?code={code}", f"/public/{SPACE}", f"/public/{SPACE}?path=runbooks/rollback", "/x"]
    return [
        *(("owner", path, None) for path in plain),
        *(("owner", *it) for it in opened.items()),
        ("tomas", "/review", None),
        *((None, path, None) for path in outside),
    ]


def letting_in(site):
    """The same for the pages that let in a client or a terminal, whose forms change no memory."""
    about = {"client_name": "W" * 80, "redirect_uris": [f"https://{'a' * 60}.example/{'b' * 200}"]}
    client = httpx2.post(f"{site.url}/oauth/register", json=about).json()["client_id"]
    consent = (
        f"/oauth/authorize?response_type=code&client_id={client}&code_challenge={'c' * 43}&code_challenge_method=S256"
    )
    with closing(Plain(site, "owner")) as owner:
        assert owner.submit(consent, "allow", chosen=SPACE).is_redirect
    waiting = httpx2.post(f"{site.url}/api/v1/login", json={"machine": "m" * 100}).json()["code"]
    return [("owner", it, None) for it in (consent, "/terminal", f"/terminal?code={waiting}")]


def visits(browse, site):
    tabs = {}
    for name, path, clicks in [*letting_in(site), *tour(site)]:
        if name in tabs:
            tabs[name].go(path)
        else:
            tabs[name] = browse(name, path)
        for selector in clicks.split(", ") if clicks else ():
            tabs[name].find(selector).click()
            tabs[name].page.wait_for_load_state()
        yield path, tabs[name].page


@pytest.mark.stores("sqlite")
def test_no_page_has_a_serious_violation_or_overflows_a_phone(browse, site, node_modules):
    source, faults, seen = (node_modules / "axe-core/axe.min.js").read_text(), [], []
    for path, page in visits(browse, site):
        seen.append(path.partition("?")[0])
        page.evaluate(source)
        faults += [(path, "light", it) for it in page.evaluate(CHECK, {})]
        # A theme changes only colours, and a width only what scrolls.
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 375, "height": 800})
        rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
        faults += [(path, "dark", it) for it in page.evaluate(CHECK, {"runOnly": rules})]
        if page.evaluate("document.documentElement.scrollWidth") > 375:
            faults.append((path, "overflows"))
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 1200, "height": 800})
    assert not faults, "\n".join(map(str, faults))
    assert not [it.path for it in ROUTES if it.path not in NOT_PAGES and not any(map(it.path_regex.match, seen))]
