"""A signed-in browser tab, and a client that sends what no browser would."""

import re
from urllib.parse import urlsplit

import httpx2
from playwright.sync_api import expect

from wellkept.cli.example import SPACE

FLAGS = ["--disable-gpu", "--disable-quic"]


def session_cookie(site):
    return f"wellkept_session_{urlsplit(site.url).port}"


def in_space(path):
    return path if "space=" in path else f"{path}{'&' if '?' in path else '?'}space={SPACE}"


class Tab:
    def __init__(self, chromium):
        self.page, self.faults, self._url = chromium.new_page(viewport={"width": 1200, "height": 800}), [], ""
        self.find, self.press = self.page.locator, self.page.keyboard.press
        self.page.on("console", self._said)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.message) or dialog.dismiss())
        self.page.on("request", lambda it: it.url.startswith(f"{self._url}/") or self.faults.append(it.url))

    def arrive(self, site, name):
        self._url = site.url
        if name:
            self.page.context.add_cookies([{"name": session_cookie(site), "value": site.token(name), "url": site.url}])

    def leave(self):
        """Gives what went wrong, and forgets the visit."""
        self.page.goto("about:blank")
        self.page.context.clear_cookies()
        faults, self.faults = self.faults, []
        return faults

    def _said(self, message):
        """Chromium logs a breach of the content security policy as an error, and also a page that says no."""
        refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not refusal:
            self.faults.append(message.text)

    def go(self, path):
        return self.page.goto(path if path.startswith("http") else self._url + in_space(path))

    def control(self, name, within="body"):
        scope = self.find(within) if isinstance(within, str) else within
        button, link = (scope.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        return button.or_(link)

    def click(self, name, within="body"):
        self.control(name, within).click()
        self.page.wait_for_load_state()

    def follow(self, name, within="body"):
        """Click what leads to another page, and wait until that page's scripts have run."""
        with self.page.expect_navigation():
            self.control(name, within).click()

    def field(self, name):
        return self.find(f"[name={name}]:visible")

    def fill(self, **fields):
        for name, value in fields.items():
            self.field(name).fill(value)

    def sees(self, text, within="main"):
        expect(self.find(within)).to_contain_text(text)

    def lacks(self, text, within="main"):
        expect(self.find(within)).not_to_contain_text(text)

    def download(self, name):
        with self.page.expect_download() as started:
            self.control(name).click()
        return started.value.path()


class Plain(httpx2.Client):
    def __init__(self, site, name):
        cookies = {session_cookie(site): site.token(name)} if name else {}
        super().__init__(base_url=site.url, cookies=cookies, verify=False, trust_env=False, timeout=60)
        self.csrf = name and re.search(r'name="csrf" value="(\w+)"', self.get("/account").text)[1]

    def page(self, path, /, **query):
        return self.get(path, params={"space": SPACE} | query)

    def submit(self, path, do, /, files=None, headers=None, **fields):
        return self.post(in_space(path), data={"csrf": self.csrf, "do": do} | fields, files=files, headers=headers)
