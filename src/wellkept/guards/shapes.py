"""Find credentials by their own format, whatever the words around them."""

import re
from collections.abc import Iterator
from functools import cache

from wellkept.guards.finding import Finding
from wellkept.guards.values import is_generated, is_key_body, is_placeholder

_PREFIXES = {
    "GitHub fine-grained token": r"github_pat_",
    "GitLab token": r"gl(?:pat|ptt|rt|dt|ft|cbt|oas|soat|ffct|imt|agent)-|GR1348941",
    "Anthropic key": r"sk-ant-",
    "Stripe key": r"[sr]k_(?:live|test|prod)_|whsec_",
    "Slack token": r"xox[a-eoprs]-|xapp-",
    "Google credential": r"AIza|GOCSPX-|ya29\.",
    "Wellkept token": r"wellkept_(?=[0-9a-f]{48})",
    "npm token": r"npm_",
    "PyPI token": r"pypi-(?=Ag)",
    "Hugging Face token": r"hf_|api_org_",
    "DigitalOcean token": r"do[opr]_v1_",
    "Shopify token": r"shp(?:at|ca|pa|ss)_",
    "Databricks token": r"dapi(?=[0-9a-f]{32})",
    "Vault token": r"hv[sbr]\.",
    "Grafana token": r"glsa_|glc_",
    "Sentry token": r"sntry[su]_",
    "Postman key": r"PMAK-",
    "New Relic key": r"NR(?:AK|AA|II|JS)-",
    "Supabase token": r"sbp_",
    "RubyGems key": r"rubygems_",
    "Pulumi token": r"pul-",
    "Brevo key": r"x(?:key|smtp)sib-",
    "CircleCI token": r"CCIP(?:AT|RJ)_",
    "Heroku key": r"HRKU-",
    "HubSpot token": r"pat-(?:na|eu)[0-9]-",
    "LangSmith key": r"lsv2_(?:pt|sk)_",
    "Alibaba access key": r"LTAI",
    "Clojars token": r"CLOJARS_",
    "EasyPost key": r"EZ[AT]K",
    "age key": r"AGE-SECRET-KEY-",
    "Aikido token": r"AIK_(?:CI|SECRET)_",
    "Tailscale key": r"tskey-[a-z]{3,8}-",
    "Bitbucket token": r"ATBB|BBDC-",
    "OpenShift token": r"sha256~",
    "Tencent key": r"AKID",
    "Endor Labs key": r"endr\+",
    "Render key": r"rnd_",
    "Resend key": r"re_(?=[A-Za-z0-9]{8}_\w{24})",
    "SettleMint token": r"sm_[aps]at_",
    "SonarQube token": r"sq[apu]_",
    "Square token": r"sq0(?:atp|csp)-",
    "WakaTime key": r"waka_",
    "Astra token": r"AstraCS:",
    "DevCycle key": r"dvc_(?:client|mobile|server)_",
    "Lichess token": r"lip_",
    "mem0 key": r"m0-",
    "Midtrans key": r"Mid-(?:client|server)-",
    "Pinterest token": r"pin[ar]_",
    "Plaid token": r"access-(?:sandbox|development|production)-",
    "RunPod key": r"rpa_",
    "UpCloud token": r"ucat_",
    "Val Town token": r"vtwn_",
    "Vercel token": r"vc[aikpr]_",
}
_FULL_FORMATS = {
    "GitHub token": r"gh[pousr]_(?![xX0]{8})[A-Za-z0-9]{30,}",
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)(?![A-Z0-9]{9}EXAMPLE|X{8})[A-Z0-9]{16}(?![A-Za-z0-9])",
    "JSON Web Token": r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{4,}+\.[\w-]{16,}",
    "Atlassian token": r"ATATT3[\w=-]{100,}",
    "SendGrid key": r"SG\.(?![xX]{8})[\w-]{22}\.[\w-]{43}",
    "Telegram bot token": r"(?:bot)?[0-9]{8,10}:AA[\w-]{33}",
    "Discord bot token": r"[MNO][A-Za-z0-9]{23,25}\.[\w-]{6}\.(?=[a-z_]{0,26}[A-Z0-9])[\w-]{27,38}(?<![a-z]{8})",
    "Twilio key": r"SK[0-9a-f]{32}\b",
    "Mailgun key": r"(?<![-_/])key-[0-9a-f]{32}\b",
    "Mailchimp key": r"[0-9a-f]{32}-us[0-9]{1,2}\b",
    "Airtable token": r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    "Asana token": r"[12]/[0-9]{16}(?:/[0-9]{16})?:[0-9a-f]{32}\b",
    "Braintree token": r"access_token\$(?:production|sandbox)\$[a-z0-9]{16}\$[0-9a-f]{32}",
    "Cloudflare key": r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}",
    "Facebook token": r"[0-9]{15,16}\|[\w-]{27,40}",
    "Firecrawl key": r"(?<![-_/])fc-[0-9a-f]{32}\b",
    "Flutterwave key": r"FLWSECK(?:_TEST)?-[0-9a-h]{12,32}(?:-X)?",
    "Firebase server key": r"AAAA[\w-]{7}:APA91[\w-]{100,}",
    "LaunchDarkly key": r"(?<![-_/])api-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![\w-])",
    "1Password key": r"A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}(?<!X{5})",
    "Octopus key": r"API-(?!X{8})(?=[A-Z]{0,25}[0-9])[A-Z0-9]{26,32}\b",
}
# A key may follow an escape, as in `%3D` or `\n`, but not the middle of a word or of encoded data.
_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2})|(?<=\\[nrt])|(?<=\\u[0-9A-Fa-f]{4}))"

_PRIVATE_KEY = r"""(?x)
    (?: -----BEGIN[ A-Z0-9]{1,20}PRIVATE\ KEY(?:\ BLOCK)?----- | PuTTY-User-Key-File-[0-9]: )
    (?s:.{0,200}?) [A-Za-z0-9+/]{32} (?: [\w+/=] | \\++[nr/] | \s++(?=[\w+/=]{16}|[\w+/=]++\s*+(?:=|-----END)) )*
    (?: \s*+-----END[ A-Z0-9]{1,40}----- )?
"""
_URL_PASSWORD = r"""://(?P<user>[^\s/:@"'<>]{0,128}):(?P<value>[^\s/"'<>]{3,256})@[\w\[]"""
_URL_TOKEN = r"://([\w-]{20,256}):?@\w"
_WEBHOOK = r"(?i)(?:hooks?[./]|webhookb2/)[\w./@-]{16,300}"
_WEBHOOK_HOST = r"(?i)hooks\.(?:slack|zapier)\.com/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/|/hooks?/"
_SAMPLE_PASSWORDS = frozenset({"password", "passwd", "pass", "pwd", "secret", "token", "test", "mypassword"})


def find_vendor_keys(text: str, start: int, end: int) -> Iterator[Finding]:
    """Yield the keys in a vendor's published format within `text[start:end]`."""
    names = [*_FULL_FORMATS, *_PREFIXES]
    for match in _vendor_pattern().finditer(text, start, end):
        index = match.lastindex or 0
        if index <= len(_FULL_FORMATS) or is_key_body(match[index]):
            yield Finding(names[index - 1], *match.span())


def find_private_keys(text: str) -> Iterator[Finding]:
    """Yield armoured private keys. A header with no key under it does not count."""
    if "PRIVATE KEY" in text or "PuTTY-" in text:
        yield from (Finding("private key", *match.span()) for match in re.finditer(_PRIVATE_KEY, text))


def find_url_secrets(text: str) -> Iterator[Finding]:
    """Yield passwords and tokens before a URL's host, samples aside, and webhook paths, which act as keys."""
    if "://" not in text:
        return
    for match in re.finditer(_URL_PASSWORD, text):
        value = match["value"]
        if value != match["user"] and value.lower() not in _SAMPLE_PASSWORDS and not is_placeholder(value):
            yield Finding("password in a URL", *match.span("value"))
    for match in re.finditer(_URL_TOKEN, text):
        if is_generated(match[1]):
            yield Finding("token in a URL", *match.span(1))
    for match in re.finditer(_WEBHOOK, text):
        address = text[max(0, match.start() - 24) : match.end()]
        if re.search(_WEBHOOK_HOST, address) and any(map(is_generated, match[0].split("/"))):
            yield Finding("webhook", match.start() + match[0].find("/") + 1, match.end())


@cache
def _vendor_pattern() -> re.Pattern[str]:
    """Compile one pattern with a group for each of `_FULL_FORMATS`, then one for the body after each prefix."""
    whole = [f"({shape})" for shape in _FULL_FORMATS.values()]
    prefixed = [rf"(?:{prefix})([\w-]{{16,}})" for prefix in _PREFIXES.values()]
    return re.compile(f"{_START}(?:{'|'.join(whole + prefixed)})", re.ASCII)
