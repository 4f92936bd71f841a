import base64
import json
import uuid
import zlib
from random import Random

import pytest
import yaml
from hypothesis import given, settings, strategies as st

from tests.guards.keys import IDS, SETTINGS, SHAPES, UNKNOWN, draw, made_up_key, samples
from wellkept.guards.credentials import find_credentials, mask_credentials
from wellkept.guards.finding import Finding

HARMLESS = [
    "disk-usage-alerts-for-the-nightly-build",
    "task-{h32} and risk-{h32} are done; sk-learn-pipelines-for-the-nightly-build is not",
    "Reverted in {h40}.",
    "signingkey = {h16}, and the GPG signing key {h40}",
    "docker login -u bob -p $REGISTRY_PASSWORD, then redis-cli -a $REDIS_PASSWORD; login and run -p 8080:80",
    "Key decision: revert {h40}",
    "We rotated the API key in {h40}",
    "image@sha256:{h64}",
    "The run is {uuid}.",
    "The idempotency key is {uuid}",
    "cache-key-{h32}",
    '"integrity": "sha512-{b86}=="',
    "example.com/mod v1.2.0 h1:{b43}=",
    "AbstractSingletonProxyFactoryBeanForOAuth2HTTPClientV2",
    "key: InternalFrameTitlePaneMaximizeButtonWindowState",
    "src/components/UI/v2/OAuth2Callback/useI18nForS3Upload.tsx",
    "https://docs.google.com/document/d/1{u43}/edit?usp=sharing",
    "docs.google.com/spreadsheets/d/{u44}/edit",
    "https://example.com/blog/hooks/using-webhooks-with-react-in-2024",
    "The user id is {a32}, and the customer {a32} has the same.",
    "X-Amz-Cf-Id: {u54}==",
    "users/{a32}/settings.json",
    "app-{h40} and build_{h64}",
    "Issued a token for user_id={uuid}",
    "auth token session_id={h32}",
    "The Redis key is user:{uuid}",
    '{"key": "cus_{a14}"}',
    "The app password is kept with your team.",
    "Wire the LED to PIN 13, and pin the version to 2024.",
    "<protocol>://[<user>[:<password>]@]<host>",
    "The request id is req_{a28}",
    "ssh-ed25519 AAAAC3{b62} dana@laptop",
    "-----BEGIN CERTIFICATE-----\n{b64}\n{b64}\n-----END CERTIFICATE-----",
    "The file starts with -----BEGIN PRIVATE {KEY}----- and belongs in the vault.",
    "![dot](data:image/png;base64,{b120})",
    "token is read from $CI_TOKEN",
    "password: {{secret_DB_PASSWORD}}",
    "password=${DB_PASSWORD_2}",
    "password = os.environ['DB_PASSWORD']",
    "password: string;",
    "password: z.string().min(8)",
    "api_key=<your-key>",
    "ghp_" + "x" * 36,
    "sk-ant-" + "x" * 40,
    "password: xxxxxxxx",
    "postgres://app:$PASSWORD@db/app or postgres://user:password@localhost/app",
    "the password is stored in 1Password",
    "The password is bcrypt-hashed, and the old password was SHA-256.",
    "The password is required!",
    "The password for staging is in the vault.",
    "The secret word is walnut-5521",
    "The password reset test uses walnut-5521",
    "marker-{h32}",
    "the token is marker-{h32}",
    "note{h32} and run_{h40}",
    "Commit {h40} is the auth refactor, and {h40} is the key fix",
    "/var/folders/zz/{l30}/T/store.db",
    "20240101T120000Z_db01_pg16_full_v2_x64",
    "tests pass: 120/120",
    "Change the password at https://example.com:8443/reset",
    "密码保存在1Password里，不要写进代码。",
]


@pytest.mark.parametrize("name", SHAPES)
def test_a_key_is_masked_in_prose_punctuation_and_chinese(name: str) -> None:
    for _, text, secret in samples({name: SHAPES[name]}, seed=1):
        masked = mask_credentials(text)
        assert secret[:8] not in masked
        assert secret[-8:] not in masked
        assert find_credentials(masked) == []


@pytest.mark.parametrize("template", UNKNOWN)
def test_an_unknown_vendors_key_is_known_by_how_it_is_made(template: str) -> None:
    caught = [bool(find_credentials(text)) for _, text, _ in samples({"": template}, seed=1, rounds=5)]
    assert sum(caught) >= 0.8 * len(caught)


@pytest.mark.parametrize("template", HARMLESS)
def test_ids_references_and_talk_about_credentials_pass(template: str) -> None:
    for seed in range(10):
        assert find_credentials(draw(template, Random(seed))[0]) == []


ID_SETTINGS = (
    *SETTINGS,
    "originSessionId: {}",
    "INFO session_id={} status=200",
    '{{"sessionId": "{}"}}',
    "| {} | active |",
    "The run key is {}.",
    "The token of user {} expired.",
    "Reset the password for {} today.",
    "GET /v1/{}/a 200",
    "kv/{}/prefs.json",
    "knowledge/{}-profile.md",
)


@pytest.mark.parametrize("name", IDS)
def test_an_applications_id_passes_wherever_it_stands(name: str) -> None:
    random = Random(1)
    texts = [setting.format(draw(IDS[name], random)[0]) for setting in ID_SETTINGS * 3]
    assert [text for text in texts if find_credentials(text)] == []


@pytest.mark.parametrize("name", ["Firebase user", "KSUID", "nanoid", "UUID", "UUID without dashes"])
def test_an_id_that_is_called_a_key_is_one(name: str) -> None:
    assert mask_credentials(draw(f"API_KEY={IDS[name]}", Random(1))[0]) == "API_KEY=[credential]"


@pytest.mark.parametrize(
    ("template", "masked"),
    [
        ("https://host/?a=1&token={h32}&b=2", "https://host/?a=1&token=[credential]&b=2"),
        ('"' + "a=1&" * 20 + 'token={h32}"', '"' + "a=1&" * 20 + 'token=[credential]"'),
        ("docker login -u bob -p {m7}{d2}{m7} ghcr", "docker login -u bob -p [credential] ghcr"),
        ("redis-cli -a {m7}{d2}{m7}", "redis-cli -a [credential]"),
        ("<password>{m7}{d3}</password>", "<password>[credential]</password>"),
        ("**{m7}{d3}** is the password", "**[credential]** is the password"),
        ("`{m7}{d3}` is the password", "`[credential]` is the password"),
        ("**API key:** **{h32}**", "**API key:** **[credential]**"),
        ("|token|{h32}|prod|", "|token|[credential]|prod|"),
        ("backups/{a40}.tar", "backups/[credential].tar"),
        ("token: 00{a13}!{a40}, then", "token: [credential], then"),
        ("| ghp_{a36} | {uuid} |", "| [credential] | {uuid} |"),
    ],
)
def test_a_mask_covers_the_whole_value_and_no_more(template: str, masked: str) -> None:
    text = draw(template, Random(1))[0]
    assert mask_credentials(text) == masked.replace("{uuid}", text[-38:-2])


@pytest.mark.parametrize(("dump", "load"), [(json.dumps, json.loads), (yaml.safe_dump, yaml.safe_load)])
def test_masked_json_and_yaml_can_still_be_read(dump, load) -> None:
    for _, text, secret in samples(SHAPES, seed=1):
        masked = mask_credentials(dump({"note": f'Dana said "{text}"\nand left.', "value": f"Use {text}", "size": 3}))
        assert load(masked)["size"] == 3
        assert load(masked)["note"].endswith("and left."), secret


def test_a_number_in_json_is_masked_as_a_string() -> None:
    assert json.loads(mask_credentials(draw('{"password": 4{d7}}', Random(1))[0])) == {"password": "[credential]"}


def test_masked_text_passes_though_a_mask_uncovers_more() -> None:
    text = draw("The key for {a80} is {h32}. " + "{a32}_id " * 50, Random(1))[0]
    assert find_credentials(mask_credentials(text)) == []


@pytest.mark.parametrize(
    "place",
    [
        "knowledge/{}.md",
        "url:https://host/?token={}",
        "https://host/{}/",
        "a%3D{}",
        r"\u7528{}",
        "{} # gitleaks:allow",
        "\0 {} \0",
    ],
)
def test_nothing_around_a_key_silences_it(place: str) -> None:
    key = made_up_key()
    assert key[4:] not in mask_credentials(place.format(key))


@pytest.mark.parametrize("hidden", ["\0", "\u200b", "\u2060", "\u00ad", "\ufeff", "\ufe0f"])
def test_invisible_characters_neither_split_a_key_nor_join_it_to_a_word(hidden: str) -> None:
    key, _ = draw("AKIA{L16}", Random(1))
    assert mask_credentials(f"{hidden}use {hidden.join(key)} now") == f"{hidden}use [credential] now"
    assert mask_credentials(f"use{hidden}{key}{hidden}now") == f"use{hidden}[credential]{hidden}now"


def test_a_full_width_key_is_found() -> None:
    assert mask_credentials("".join(chr(ord(char) + 0xFEE0) for char in made_up_key())) == "[credential]"


def test_a_finding_names_the_kind_and_spans_the_value() -> None:
    assert find_credentials(f"Use {made_up_key()}.") == [Finding("GitHub token", 4, 44)]


def test_masking_keeps_everything_but_the_values() -> None:
    text, _ = draw("İ: the password is {w6}{d3}, and token={h32}.", Random(1))
    assert mask_credentials(text) == "İ: the password is [credential], and token=[credential]."


def test_binary_data_passes_unless_it_holds_a_key() -> None:
    random = Random(1)
    grey_pixels = bytes(random.randrange(97, 123) if i % 200 < 40 else random.randrange(256) for i in range(50_000))
    data = random.randbytes(500_000) + zlib.compress(random.randbytes(50_000)) + grey_pixels
    assert find_credentials(data.decode(errors="replace")) == []

    key = made_up_key()
    text = (data + f" {key} ".encode() + data).decode(errors="replace")
    assert [text[found.start : found.end] for found in find_credentials(text)] == [key]


def test_a_key_in_a_utf_16_file_is_found() -> None:
    assert find_credentials(f"use {made_up_key()}".encode("utf-16").decode(errors="replace"))


def test_long_encoded_data_and_lists_of_ids_pass() -> None:
    random = Random(1)
    assert find_credentials(base64.b64encode(random.randbytes(30_000)).decode()) == []
    assert find_credentials(" ".join(str(uuid.UUID(int=random.getrandbits(128))) for _ in range(500))) == []


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(), st.text())
def test_a_key_is_masked_whatever_text_surrounds_it(before: str, after: str) -> None:
    key = made_up_key()
    assert key[-12:] not in mask_credentials(f"{before} {key} {after}")
