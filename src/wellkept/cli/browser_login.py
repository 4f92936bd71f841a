"""Getting a token from a server through its person's browser, on this machine or on any other."""

import os
import platform
import sys
import threading
import time
import webbrowser
from urllib.parse import urlencode, urlsplit

from wellkept.api.remote_backend import RemoteBackend
from wellkept.cli import terminal
from wellkept.model.administration import LoginAnswer, LoginCode
from wellkept.model.errors import NotFound

POLL_SECONDS = 1


def token_from(remote: RemoteBackend, link_code: str | None) -> str | None:
    """Return a token once the person approves, or None if the server has no single sign-on.

    With the code of an invitation or of a sign-in link, the browser goes there first.
    """
    try:
        asked: LoginCode = remote.request("POST", "/login", {"machine": platform.node()[:100]}, LoginCode)
    except NotFound:
        return None

    def address(page: str) -> str:
        wanted = urlsplit(remote.location).path + page
        return remote.location + (f"/join?{urlencode({'code': link_code, 'next': wanted})}" if link_code else page)

    lead = "In a browser on any machine, open"
    if _has_browser():
        lead = "Your browser is opening. If it does not, open"
        # Some browsers' commands return only when their window closes.
        threading.Thread(target=webbrowser.open, args=[address(f"/terminal?code={asked.code}")], daemon=True).start()
    terminal.print_text(
        terminal.plain(f"{lead}\n  {address('/terminal')}\nThe code is {asked.code}. Waiting …"), err=True
    )
    while not (token := remote.request("POST", "/login/token", {"secret": asked.secret}, LoginAnswer).token):
        time.sleep(POLL_SECONDS)
    return str(token)


def _has_browser() -> bool:
    """Whether a browser would open in front of this person. One for the terminal would only hide the code."""
    if any(os.environ.get(it) for it in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")):
        return True
    return sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
