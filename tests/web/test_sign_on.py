"""Single sign-on in a real browser, against oidc-provider."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import timedelta

import httpx2
import pytest

import wellkept
from tests import servers
from tests.support import OWNER, WELLKEPT
from wellkept.api.local_backend import open_database
from wellkept.memory.access import accounts
from wellkept.model.times import now
from wellkept.system import admission

PASSWORD = "plum orchard in may"
ROLES = "staff=contributor:acme, Team leads=Reviewer:acme/pay"
both = pytest.mark.stores("sqlite", "postgres")
pytestmark = pytest.mark.stores("sqlite")


class Company:
    def __init__(self, served, location, new_browser):
        self.url, self.store, self._location, self._new_browser = served.url, served.local, location, new_browser

    def browser(self):
        return self._new_browser(self.url)

    def sign_on(self, subject):
        return self.browser().sign_on(subject)

    def me(self, token):
        with wellkept.open(self.url, token=token) as store:
            return store.whoami()

    def personal_token(self, browser):
        with wellkept.open(self.url, token=browser.session) as store:
            return store.create_token(store.whoami().name)

    def with_password(self, name):
        code = self.store.space("acme").invite(name, "reader").code
        with closing(open_database(self._location)) as backend:
            return accounts.redeem(backend.database, code, PASSWORD).token

    def by_password(self, name):
        (browser := self.browser()).go(f"{self.url}/account")
        browser.fill(name=name, password=PASSWORD)
        browser.follow("Sign in")
        return browser

    def pass_time(self, **span):
        with closing(open_database(self._location)) as backend, backend.database.transaction(write=True) as db:
            sql = "UPDATE sign_ons SET expires = expires - :span, renewed_at = renewed_at - :span"
            db.execute(sql, span=timedelta(**span) // timedelta(microseconds=1))

    def post(self, path, **body):
        return httpx2.post(f"{self.url}/api/v1{path}", json=body, trust_env=False, verify=False)


@pytest.fixture
def start(provider, new_location, new_browser, monkeypatch):
    def started(passwords="on", **settings):
        given = provider.environment(**{"DOMAINS": "@ACME.example", "ROLES": ROLES} | settings)
        for name, value in (given | {"WELLKEPT_PASSWORDS": passwords}).items():
            monkeypatch.setenv(name, value)
        served = stack.enter_context(servers.in_thread(place := new_location(), admission=admission.from_environment()))
        served.local.space("acme", create=True, kind="workspace")
        served.local.space("acme/pay", create=True)
        provider.serve(served.url)
        return Company(served, place, new_browser)

    with ExitStack() as stack:
        yield started


@pytest.fixture
def company(start):
    return start()


@both
def test_a_newcomer_gets_the_roles_of_their_groups_and_the_page_that_they_wanted(company):
    omar = company.sign_on("s-2")
    omar.sees("as omar@acme.example")
    me = company.me(omar.session)
    assert (me.name, me.roles) == ("omar", {"acme": "contributor", "acme/pay": "reviewer"})
    assert "member.add" in [it.action for it in company.store.space("acme/pay").audit()]


def test_a_person_is_their_subject_whatever_their_address_becomes(company, provider):
    assert company.me(company.sign_on("s-1").session).name == "ines"
    provider.people |= {"s-1": provider.people["s-1"] | {"email": "i.new@acme.example"}, "s-9": provider.people["s-1"]}
    provider.people["s-8"] = {"email": f"{OWNER}@acme.example", "email_verified": True}
    provider.update()
    found = [company.me(company.sign_on(it).session) for it in ("s-1", "s-9", "s-8")]
    assert [it.name for it in found] == ["ines", "ines-2", f"{OWNER}-2"]
    assert found[2].roles == {}


def test_only_a_verified_address_in_the_domain_or_a_listed_group_may_join(start):
    company = start(GROUPS="contractors")
    for subject in ("s-3", "s-4"):
        (refused := company.sign_on(subject)).sees("is in no domain or group that may use this server")
        assert refused.session is None
    assert company.me(company.sign_on("s-5").session).name == "kai-berg"


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"claims": {"nonce": "another"}}, "nonce"),
        ({"claims": {"aud": "another-client"}}, "aud"),
        ({"claims": {"iss": "http://localhost:1"}}, "iss"),
        ({"claims": {"exp": 1_700_000_600, "iat": 1_700_000_000}}, "expired"),
        ({"claims": {"sub": "s-2"}}, "does not match"),
        ({"claims": {"_claim_names": {"groups": "src1"}}}, "left out your groups"),
        ({"claims": {}, "retired_key": True}, "key"),
        ({"secret": "not the server's"}, "authentication failed"),
    ],
    ids=["nonce", "audience", "issuer", "expired", "subject", "too many groups", "retired key", "secret"],
)
def test_a_wrong_answer_from_the_provider_signs_nobody_in(company, provider, fault, said):
    provider.update(**fault)
    browser = company.sign_on("s-1")
    browser.sees("The provider did not sign you in")
    browser.sees(said)
    assert browser.session is None
    assert [it.name for it in company.store.space("acme").members()] == [OWNER]


def test_a_rotated_key_is_trusted_at_once_and_the_old_one_no_more(company, provider):
    provider.update(claims={})  # Signed again but unchanged, as a check on the tests above.
    assert company.sign_on("s-1").session
    provider.update(rotate=True)
    assert company.sign_on("s-1").session
    provider.update(claims={}, retired_key=True)
    assert company.sign_on("s-1").session is None


def test_an_answer_counts_only_with_its_state_in_its_own_browser_and_once(company):
    ines, other = company.browser(), company.browser()
    ines.go(f"{company.url}/sso")
    with_provider = ines.page.context.request
    resume = with_provider.post(ines.page.url, form={"subject": "s-1"}, max_redirects=0).headers["location"]
    answer = with_provider.get(resume, max_redirects=0).headers["location"]
    for browser, url in ((ines, re.sub(r"state=\w+", "state=wrong", answer)), (other, answer)):
        browser.go(url)
        browser.sees("began in another browser")
        assert browser.session is None
    ines.go(answer)
    assert company.me(session := ines.session).name == "ines"
    ines.go(answer)
    ines.sees("This sign-in is finished")
    assert ines.session == session


def test_two_tabs_can_each_finish_signing_on(company):
    first = company.browser()
    first.go(f"{company.url}/sso?next=/me")
    waiting = first.page.url
    first.go(f"{company.url}/sso?next=//elsewhere.example")
    first.go(waiting)
    first.enter_as("s-1")
    assert first.page.url == f"{company.url}/me"
    first.go(f"{company.url}/sso?next=//elsewhere.example")
    assert first.page.url == f"{company.url}/"


def test_a_provider_that_says_no_or_is_down_is_named(company, start):
    company.sign_on("").sees("access_denied")
    (browser := start(ISSUER="http://127.0.0.1:1").browser()).go("/sso")
    browser.sees("The provider at http://127.0.0.1:1 cannot be used (ConnectError)")


@both
def test_roles_follow_groups_and_one_given_by_hand_stays(company, provider):
    company.sign_on("s-2")
    assert "back at their next sign-on" in company.store.space("acme/pay").remove_member("omar").notice
    company.store.space("acme").add_member("omar", "reader")
    assert company.me(company.sign_on("s-2").session).roles == {"acme": "reader", "acme/pay": "reviewer"}
    provider.people["s-2"] = provider.people["s-2"] | {"groups": []}
    provider.update()
    assert company.me(company.sign_on("s-2").session).roles == {"acme": "reader"}


def test_a_mapped_role_follows_its_space_when_that_moves(company):
    company.sign_on("s-2")
    company.store.space("acme").move_space("acme-corp")
    assert company.me(company.sign_on("s-2").session).roles == {"acme-corp": "contributor", "acme-corp/pay": "reviewer"}


def test_a_role_in_no_space_is_reported(start):
    start(ROLES="*=reader:acme/typo").sign_on("s-1").sees("acme/typo, but there is no such space", within="body")


@both
def test_sessions_and_tokens_end_unless_the_sign_on_is_renewed(start):
    company = start(LASTS="12h")
    ines = company.sign_on("s-1")
    token = company.personal_token(ines)
    assert abs(token.renew_by - now() - timedelta(hours=12)) < timedelta(minutes=5)
    company.pass_time(hours=11)
    ines.follow("Sign on again")
    company.pass_time(hours=11)
    assert company.me(token.token).name == "ines"

    company.pass_time(hours=2)
    with pytest.raises(wellkept.Unauthenticated):
        company.me(token.token)
    ines.go("/account")
    ines.follow("Continue with single sign-on")
    assert company.me(ines.session).name == "ines"
    with pytest.raises(wellkept.Unauthenticated):
        company.me(token.token)


def test_someone_whom_the_rules_no_longer_admit_loses_all_at_their_next_try(start, provider):
    company = start(DOMAINS="", GROUPS="staff")
    token = company.personal_token(company.sign_on("s-1")).token
    provider.people["s-1"] = provider.people["s-1"] | {"groups": []}
    provider.update()
    assert company.sign_on("s-1").session is None
    with pytest.raises(wellkept.Unauthenticated):
        company.me(token)
    assert [it.name for it in company.store.space("acme").members()] == [OWNER]


def test_nothing_that_outlasts_a_sign_on_can_be_had_from_it(company):
    ines = company.sign_on("s-1")
    ines.lacks("Set password")
    headers = {"Authorization": f"Bearer {ines.session}"}
    assert httpx2.put(f"{company.url}/api/v1/password", json={"new": PASSWORD}, headers=headers).status_code == 403
    with wellkept.open(company.url, token=ines.session) as store:
        for_user = store.space("acme").user_token("u1").token
    company.pass_time(days=8)
    with wellkept.open(company.url, token=for_user) as store, pytest.raises(wellkept.Unauthenticated):
        store.whoami()


def test_an_owner_cannot_take_over_an_account_by_inviting_it(company):
    company.sign_on("s-1")
    company.pass_time(days=8)
    token = company.store.create_token(OWNER).token
    with wellkept.open(company.url, token=token) as store, pytest.raises(wellkept.Forbidden, match="hand over"):
        store.space("acme").invite("ines")


@both
def test_someone_with_a_password_links_their_account_even_after_signing_on_as_a_newcomer(company):
    by_password = company.with_password("ines")
    company.sign_on("s-1").sees("You are ines-2, someone new. If ines is you", within="body")
    ines = company.by_password("ines")
    ines.follow("Link my account")
    ines.enter_as("s-1")
    ines.sees("Your account is linked", within="body")
    assert company.me(company.sign_on("s-1").session).name == "ines"
    assert [it.name for it in company.store.space("acme").members()] == sorted(["ines", OWNER])
    company.pass_time(days=8)
    assert company.me(by_password).roles == {"acme": "reader"}


def test_a_link_takes_no_sign_on_from_an_account_that_has_personal_notes(company):
    company.with_password("dana")
    with wellkept.open(company.url, token=company.sign_on("s-1").session) as store:
        store.space("@me").remember("Prefers tea.")
    dana = company.by_password("dana")
    dana.follow("Link my account")
    dana.enter_as("s-1")
    dana.sees("belongs to ines, who has personal notes or roles")
    assert company.me(dana.session).name == "dana"


def test_a_link_is_made_only_for_the_session_that_asked(company):
    company.with_password("dana")
    someone_else = company.with_password("lee")
    dana = company.by_password("dana")
    dana.follow("Link my account")
    session = next(it for it in dana.page.context.cookies() if "wellkept_session" in it["name"])
    dana.page.context.add_cookies([session | {"value": someone_else}])
    dana.enter_as("s-1")
    dana.sees("nothing was linked")


def test_a_removed_person_stays_out_until_invited(company):
    company.sign_on("s-1")
    company.store.remove_principal("ines")
    (ines := company.sign_on("s-1")).sees("was removed")
    ines.go(f"{company.url}/join?code={company.store.space('acme/pay').invite('ines', 'owner').code}")
    ines.follow("Continue with single sign-on")
    assert company.me(ines.session).roles == {"acme": "contributor", "acme/pay": "owner"}


def test_a_removed_person_does_not_come_back_through_another_account(company):
    company.sign_on("s-1")
    company.store.remove_principal("ines")
    company.with_password("alt")
    company.store.space("acme/pay").add_member("alt", "owner")
    alt = company.by_password("alt")
    alt.follow("Link my account")
    alt.enter_as("s-1")
    alt.sees("was removed")
    alt.go(f"{company.url}/join?code={company.store.acting_as('alt').space('acme/pay').invite('new', 'reader').code}")
    alt.follow("Continue with single sign-on")
    alt.sees("was removed")


@pytest.mark.parametrize(("inviter", "said"), [("pat", "give the role to ines"), (OWNER, "belongs to ines")])
def test_an_invitation_does_not_part_someone_from_the_account_that_they_have(company, inviter, said):
    ines, pay = company.sign_on("s-1"), company.store.space("acme/pay")
    pay.add_member("pat", "owner")
    pay.add_member("ines", "reviewer")
    code = company.store.acting_as(inviter).space("acme/pay").invite("ines.b", "reader").code
    ines.go(f"{company.url}/join?code={code}")
    ines.follow("Continue with single sign-on")
    ines.sees(said)
    assert company.me(company.sign_on("s-1").session).name == "ines"


def test_a_session_cannot_tie_its_account_to_someone_else(company):
    omar, thief = company.sign_on("s-2"), company.browser()
    thief.page.context.add_cookies([it for it in omar.page.context.cookies() if "wellkept_session" in it["name"]])
    thief.go(f"{company.url}/account")
    form = {"do": "link_account", "csrf": thief.find("[name=csrf]").first.input_value()}
    thief.go(thief.page.context.request.post(thief.page.url, form=form, max_redirects=0).headers["location"])
    thief.enter_as("s-1")
    thief.sees("linked to another sign-on")


def test_roles_from_groups_end_with_the_sign_on_for_a_password_too(company):
    by_password = company.with_password("dana")
    (dana := company.by_password("dana")).follow("Link my account")
    dana.enter_as("s-2")
    assert company.me(by_password).roles == {"acme": "reader", "acme/pay": "reviewer"}
    company.pass_time(days=8)
    assert company.me(by_password).roles == {"acme": "reader"}


def test_someone_who_is_between_roles_stays_who_they_are(start):
    company = start(ROLES="")
    company.sign_on("s-1")
    assert "as Ines@Acme.example" in company.store.space("acme").add_member("ines", "reader").notice
    company.store.space("acme").remove_member("ines")
    company.store.space("acme/pay").add_member("ines", "reader")
    assert company.me(company.sign_on("s-1").session).roles == {"acme/pay": "reader"}


def test_with_passwords_off_none_works_anywhere_but_tokens_do(start):
    company = start(passwords="off")
    earlier, code = company.with_password("dana"), company.store.space("acme").invite("lee", "reader").code
    for answer in (
        company.post("/sign-in", name="dana", password=PASSWORD),
        company.post("/join", code=code, password=PASSWORD),
    ):
        assert (answer.status_code, "passwords are switched off" in answer.text) == (403, True)
    form = {"do": "sign_in", "name": "dana", "password": PASSWORD}
    assert httpx2.post(f"{company.url}/sign-in", data=form).status_code == 403
    assert company.me(earlier).name == "dana"
    (lee := company.browser()).go(f"{company.url}/join?code={code}")
    lee.lacks("password")
    lee.follow("Continue with single sign-on")
    lee.enter_as("s-2")
    assert company.me(lee.session).name == "lee"


@pytest.fixture
def login(tmp_path):
    """Starts `wellkept login` where there is no browser, and gives the process, its address and its code."""

    def started(url, **environment):
        clean = {name: it for name, it in os.environ.items() if name not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")}
        clean |= {"WELLKEPT_HOME": str(tmp_path / "laptop"), "SSH_CONNECTION": "1", **environment}
        clean.pop("WELLKEPT_DATABASE_URL", None)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        child = stack.enter_context(
            subprocess.Popen([WELLKEPT, "login", *filter(None, [url])], env=clean, text=True, **pipes)
        )
        stack.callback(child.kill)
        _, address, last = (child.stderr.readline().strip() for _ in range(3))
        return child, address, re.search(r"[A-Z]{4}-[A-Z]{4}", last)[0]

    with ExitStack() as stack:
        yield started


@both
def test_login_prints_a_code_to_enter_and_its_token_ends_with_the_sign_on(company, login, tmp_path):
    child, address, code = login(company.url)
    ines = company.browser().sign_on("s-1", address.removeprefix(company.url))
    ines.fill(code="BBBB-BBBB")
    ines.follow("Continue")
    ines.sees("No terminal is waiting")
    ines.fill(code=code.lower().replace("-", " "))
    ines.follow("Continue")
    ines.follow("Sign it in")
    ines.sees("Your terminal is signed in")
    assert f"Signed in to {company.url} as ines. It lasts until" in child.communicate(timeout=60)[0]
    token = json.loads((tmp_path / "laptop/login.json").read_text())["token"]
    assert company.me(token).name == "ines"
    company.pass_time(days=8)
    with pytest.raises(wellkept.Unauthenticated):
        company.me(token)


def test_login_opens_the_browser_and_renews_the_token_that_running_agents_hold(company, login, tmp_path):
    ines, opened = company.sign_on("s-1"), tmp_path / "opened"
    company.pass_time(days=6)
    program = f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])"
    child, _, code = login(company.url, BROWSER=f"{shlex.join([sys.executable, '-c', program])} %s")
    ines.go(servers.eventually(lambda: opened.exists() and opened.read_text()))
    ines.sees(code)
    ines.follow("Sign it in")
    assert child.wait(60) == 0
    company.pass_time(days=6)
    saved = (tmp_path / "laptop/login.json").read_text()

    child, address, code = login(None)
    ines.go(f"{address}?code={code}&space=acme")
    ines.follow("Sign it in")
    assert child.wait(60) == 0
    company.pass_time(days=6)
    assert (tmp_path / "laptop/login.json").read_text() == saved
    assert company.me(json.loads(saved)["token"]).name == "ines"


def test_login_with_an_invitation_goes_through_it_and_can_be_refused(company, login):
    child, address, code = login(f"{company.url}/join?code={company.store.space('acme').invite('lee', 'reader').code}")
    lee = company.browser().sign_on("s-2", address.removeprefix(company.url))
    lee.fill(code=code)
    lee.follow("Continue")
    lee.sees("act as you, lee")
    lee.follow("Cancel")
    assert "was refused" in child.communicate(timeout=60)[1]
    assert child.returncode == 1


def test_a_code_in_a_link_is_not_filled_in_for_another_machine_and_gives_one_token(company):
    elsewhere = {"X-Forwarded-For": "203.0.113.9"}
    asked = httpx2.post(f"{company.url}/api/v1/login", json={"machine": "<b>pc</b>"}, headers=elsewhere).json()
    ines = company.browser().sign_on("s-1", f"/terminal?code={asked['code']}")
    ines.lacks(asked["code"])
    ines.fill(code=asked["code"])
    ines.follow("Continue")
    ines.sees("<b>pc</b>, and is at 203.0.113.9")
    assert company.post("/login/token", secret=asked["secret"]).json() == {"token": None}
    ines.follow("Sign it in")
    assert company.post("/login/token", secret=asked["code"]).status_code == 401
    assert [company.post("/login/token", secret=asked["secret"]).status_code for _ in range(2)] == [200, 401]
