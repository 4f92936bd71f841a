"""An OpenID Connect provider that someone else wrote, a server that trusts it, and browsers that go between them."""

import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2

from tests.components import CLIENTS
from tests.web.visitors import Tab

PEOPLE = {
    "s-1": {"email": "Ines@Acme.example", "email_verified": True, "groups": ["staff"]},
    "s-2": {"email": "omar@acme.example", "email_verified": True, "groups": ["staff", "Team leads"]},
    "s-3": {"email": "ines@acme.example", "email_verified": False, "preferred_username": "ines"},
    "s-4": {"email": "eve@acme.example.org", "email_verified": True},
    "s-5": {"preferred_username": "Kai Berg", "groups": ["contractors"]},
}


class Provider:
    def __init__(self, port):
        # Another host name than the server's, so that the browser treats the two as different sites.
        self.issuer, self.secret = f"http://localhost:{port}", secrets.token_hex(16)
        self.people, self.redirects = dict(PEOPLE), []

    def environment(self, **more):
        given = {"ISSUER": self.issuer, "CLIENT_ID": "wellkept", "CLIENT_SECRET": self.secret, **more}
        return {f"WELLKEPT_OIDC_{name}": value for name, value in given.items()}

    def update(self, **faults):
        state = {"people": self.people, "redirects": self.redirects, "secret": self.secret, **faults}
        httpx2.post(f"{self.issuer}/control", json=state, trust_env=False, verify=False).raise_for_status()

    def serve(self, url):
        self.people, self.redirects = dict(PEOPLE), [f"{url}/sso/callback"]
        self.update()


@contextmanager
def running_provider():
    command = [CLIENTS / ".bin/node", Path(__file__).with_name("provider.mjs"), CLIENTS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as node:
        try:
            yield Provider(int(node.stdout.readline()))
        finally:
            node.kill()


class Browser(Tab):
    """A browser with no cookies, which may leave the server's site."""

    def __init__(self, chromium, url, **options):
        super().__init__(chromium, **options)
        self._url = url

    def enter_as(self, subject):
        self.fill(subject=subject)
        self.follow("Enter")

    def sign_on(self, subject, path="/account"):
        self.go(self._url + path)
        self.follow("Continue with single sign-on")
        self.enter_as(subject)
        return self

    @property
    def session(self):
        return next((it["value"] for it in self.page.context.cookies() if "wellkept_session" in it["name"]), None)
