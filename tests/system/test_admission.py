from datetime import timedelta

import pytest

from wellkept import Invalid
from wellkept.model.nouns import Role
from wellkept.server import oidc
from wellkept.system import admission

WHOLE = {"ISSUER": "https://login.example.com/", "CLIENT_ID": "a", "CLIENT_SECRET": "b", "DOMAINS": "example.com"}


@pytest.fixture
def provider(monkeypatch):
    def read(**given):
        for name, value in (WHOLE | given).items():
            monkeypatch.setenv(f"WELLKEPT_OIDC_{name}", value)
        return admission.from_environment().provider

    return read


def test_settings_are_read_as_people_type_them(provider):
    roles = ' "cn=Ops, ou=x=Owner:/", /eng/web = reader : Acme/Web,\r\n*=reader:acme, '
    read = provider(DOMAINS="@Example.com, b.org, ", ROLES=roles, LASTS="12 H", SCOPES="email,groups")
    assert read.rules.domains == {"example.com", "b.org"}
    assert read.rules.roles == [
        ("cn=Ops, ou=x", Role.OWNER, "/"),
        ("/eng/web", Role.READER, "acme/web"),
        ("*", Role.READER, "acme"),
    ]
    assert (read.rules.lasts, read.scopes) == (timedelta(hours=12), "openid email groups")
    assert "'b'" not in repr(read)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"CLIENT_SECRET": ""}, "also needs WELLKEPT_OIDC_CLIENT_SECRET"),
        ({"ISSUER": "http://login.example.com"}, "with https"),
        ({"ISSUER": "https://login.example.com/.well-known/openid-configuration"}, "without /.well-known/"),
        ({"DOMAINS": " , @"}, "say who may sign on"),
        ({"ROLES": "staff=admin:acme"}, "GROUP=ROLE:SPACE"),
        ({"ROLES": "staff=owner:@dana"}, "GROUP=ROLE:SPACE"),
        ({"LASTS": "never"}, "length of time"),
        ({"LASTS": "0d"}, "length of time"),
    ],
)
def test_a_wrong_setting_is_named(provider, given, said):
    with pytest.raises(Invalid, match=said):
        provider(**given)


@pytest.mark.parametrize(("value", "said"), [("off", "nobody could sign in"), ("0", "either on or off")])
def test_passwords_cannot_be_the_only_way_in_and_off(monkeypatch, value, said):
    monkeypatch.setenv("WELLKEPT_PASSWORDS", value)
    with pytest.raises(Invalid, match=said):
        admission.from_environment()


def test_an_address_is_verified_only_by_the_source_that_gave_it(provider):
    claims = oidc._claims(provider(), {"sub": "1", "email": "a@example.com"}, {"email_verified": True})
    assert not provider().rules.admits(claims)


def test_a_private_google_account_is_not_in_its_address_s_domain(provider):
    google = provider(ISSUER="https://accounts.google.com")
    private = {"sub": "1", "email": "a@example.com", "email_verified": True}
    admitted = [google.rules.admits(oidc._claims(google, it, {})) for it in (private, private | {"hd": "example.com"})]
    assert admitted == [False, True]
