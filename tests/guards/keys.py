"""Made-up credentials, drawn at run time so that the repository holds nothing shaped like one."""

import base64
import re
import string
import uuid
from collections.abc import Iterator, Mapping
from random import Random

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "-_",
    "m": string.ascii_letters,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "l": string.ascii_lowercase + string.digits,
    "L": string.ascii_uppercase + string.digits,
    "w": string.ascii_lowercase,
    "d": string.digits,
    "s": "!@#%^&*",
}

# In a template, `{a36}` is 36 characters of alphabet `a`. Only what stands between « and » is secret, if they appear.
SHAPES = {
    "GitHub classic": "ghp_{a36}",
    "GitHub OAuth": "gho_{a36}",
    "GitHub app": "ghs_{a36}",
    "GitHub fine-grained": "github_pat_{a22}_{a59}",
    "GitLab": "glpat-{u20}",
    "GitLab runner": "glrt-{u20}",
    "Anthropic": "sk-ant-api03-{u93}AA",
    "OpenAI": "sk-{a48}",
    "OpenAI project": "sk-proj-{u156}",
    "OpenRouter": "sk-or-v1-{h64}",
    "DeepSeek": "sk-{h32}",
    "Groq": "gsk_{a52}",
    "Hugging Face": "hf_{m34}",
    "Replicate": "r8_{a37}",
    "Stripe": "sk_live_{a24}",
    "Stripe restricted": "rk_live_{a99}",
    "Stripe webhook": "whsec_{a32}",
    "Slack bot": "xoxb-{d12}-{d13}-{a24}",
    "Slack user": "xoxp-{d12}-{d12}-{d13}-{h32}",
    "Slack app": "xapp-1-A{L10}-{d13}-{h64}",
    "Slack webhook": "https://hooks.slack.com/services/T{L10}/B{L10}/«{a24}»",
    "Discord webhook": "https://discord.com/api/webhooks/{d18}/«{u68}»",
    "Discord bot": "M{a23}.{u6}.{u38}",
    "Telegram": "{d10}:AA{u33}",
    "AWS key id": "AKIA{L16}",
    "AWS temporary id": "ASIA{L16}",
    "AWS secret": "{b40}",
    "Google API": "AIza{u35}",
    "Google OAuth secret": "GOCSPX-{u28}",
    "Google access": "ya29.{u120}",
    "Azure storage": "AccountName=logs;AccountKey=«{b86}»==",
    "Azure SAS": "https://logs.example.net/c?sv=2024-05-04&sig=«{a43}»%3D",
    "npm": "npm_{a36}",
    "PyPI": "pypi-Ag{u120}",
    "RubyGems": "rubygems_{h48}",
    "Docker Hub": "dckr_pat_{u27}",
    "DigitalOcean": "dop_v1_{h64}",
    "Shopify": "shpat_{h32}",
    "Databricks": "dapi{h32}",
    "Vault": "hvs.{u90}",
    "Grafana": "glsa_{a32}_{h8}",
    "Sentry": "sntryu_{h64}",
    "Postman": "PMAK-{h24}-{h34}",
    "New Relic": "NRAK-{L27}",
    "Supabase": "sbp_{h40}",
    "Pulumi": "pul-{h40}",
    "Linear": "lin_api_{a40}",
    "Notion": "secret_{a43}",
    "SendGrid": "SG.{u22}.{u43}",
    "Twilio": "SK{h32}",
    "Mailgun": "key-{h32}",
    "Mailchimp": "{h32}-us{d2}",
    "Airtable": "pat{a14}.{h64}",
    "age": "AGE-SECRET-KEY-1{L58}",
    "JWT": "eyJ{u33}.eyJ{u80}.{u43}",
    "PEM": "-----BEGIN RSA PRIVATE {KEY}-----\n«{b64}\n{b64}\n{b22}==»\n-----END RSA PRIVATE {KEY}-----",
    "OpenSSH": "-----BEGIN OPENSSH PRIVATE {KEY}-----\n«{b70}\n{b70}»\n-----END OPENSSH PRIVATE {KEY}-----",
    "database URL": "postgres://app:«{a14}»@db.example.com/app",
    "Redis URL": "redis://:«{l20}»@cache.example.com:6379",
    "query token": "https://ci.example.com/run?token=«{h32}»",
    "bearer": "Authorization: Bearer «{h40}»",
    "basic auth": "Authorization: Basic «{basic}»",
    "curl login": "curl -u deploy:«{w5}{d3}{a4}» example.com",
    "hex key": "the API key is «{h32}»",
    "hex secret": "client_secret=«{h64}»",
    "UUID token": "token: «{uuid}»",
    "UUID key": "the key for the billing service is «{uuid}»",
    "key named after": "«{h40}» is our deploy token",
    "password": "the password is «{w7}{d2}»",
    "password with symbols": "DB_PASSWORD=«{m4}{s1}{a5}{d1}»",
    "Chinese password": "数据库密码是«{m6}{d3}»",
    "Chinese key": "密钥为«{h32}»",
    "Atlassian": "ATATT3{u180}={H8}",
    "Bitbucket": "ATBB{a24}{H8}",
    "CircleCI": "CCIPAT_{a22}_{h40}",
    "Buildkite": "bkua_{h40}",
    "Netlify": "nfp_{a36}",
    "Fly": "fo1_{u43}",
    "Render": "rnd_{a28}",
    "Heroku": "HRKU-{uuid}",
    "Doppler": "dp.pt.{a43}",
    "PlanetScale": "pscale_tkn_{u43}",
    "Tailscale": "tskey-auth-{a12}-{a32}",
    "Terraform": "{a14}.atlasv1.{a67}",
    "Square": "sq0atp-{u22}",
    "Facebook": "EAA{a150}",
    "Figma": "figd_{u40}",
    "HubSpot": "pat-na1-{uuid}",
    "Perplexity": "pplx-{a48}",
    "xAI": "xai-{a80}",
    "NVIDIA": "nvapi-{u64}",
    "LangSmith": "lsv2_pt_{h32}_{h10}",
    "Pinecone": "pcsk_{a6}_{a63}",
    "Resend": "re_{a8}_{a24}",
    "SonarQube": "squ_{h40}",
    "Dynatrace": "dt0c01.{L24}.{L64}",
    "Alibaba": "LTAI{a20}",
    "Tencent": "AKID{a32}",
    "Entra secret": "{a3}8Q~{u34}",
    "crates.io": "cio{a32}",
    "NuGet": "oy2{l43}",
    "Clojars": "CLOJARS_{h60}",
    "Shippo": "shippo_live_{h40}",
    "EasyPost": "EZAK{h54}",
    "Datadog header": "DD-API-KEY: «{h32}»",
    "Algolia in prose": "our Algolia admin key, «{h32}»",
    "Azure header": "Ocp-Apim-Subscription-Key: «{h32}»",
    "flag": "deploy --auth-token «{uuid}»",
    "TOTP seed": "the 2FA secret is «{L32}»",
    "JDBC": "jdbc:sqlserver://db;user=sa;password=«{m5}{d2}{s1}{a4}»;",
    "XML": "<password>«{m7}{d3}»</password>",
    "netrc": "machine example.com login ci password «{m6}{d2}{a6}»",
    "sign-in": "sign in as admin with «{m6}{s1}{d3}»",
    "passphrase": "the passphrase is «{w5}-{w6}-{w4}-{w7}»",
    "short secret": "JWT_SECRET=«{w6}{d3}{s1}»",
    "bare base62": "{a40}",
    "bare base36": "{l40}",
}

SETTINGS = (
    "{}",
    "For staging we use {} until Friday.",
    "Dana sent this ({}), so try it.",
    "Try `{}`, then restart.",
    'She wrote "{}"; it worked.',
    "Here it is: {}.",
    "部署时请使用{}然后重启服务。",
    "配置如下：{}，不要外传。",
)

_shared = Random(0)


def made_up_key() -> str:
    """A new string shaped like a GitHub token, which every route must refuse."""
    return draw(SHAPES["GitHub classic"], _shared)[0]


def draw(template: str, random: Random) -> tuple[str, str]:
    """Fill in a template. Return the text and the part of it that is secret."""
    text = re.sub(r"\{(\w)(\d+)\}", lambda m: "".join(random.choices(_ALPHABETS[m[1]], k=int(m[2]))), template)
    text = text.replace("{KEY}", "KEY").replace("{uuid}", str(uuid.UUID(int=random.getrandbits(128), version=4)))
    text = text.replace("{basic}", base64.b64encode(b"deploy:" + random.randbytes(6).hex().encode()).decode())
    secret = text.partition("«")[2].partition("»")[0] or text
    return text.replace("«", "").replace("»", ""), secret


def samples(shapes: Mapping[str, str], seed: int, rounds: int = 1) -> Iterator[tuple[str, str, str]]:
    """Each shape in each setting, as its name, the sentence and the secret."""
    random = Random(seed)
    for name, template in shapes.items():
        for setting in SETTINGS * rounds:
            text, secret = draw(template, random)
            yield name, setting.format(text), secret
