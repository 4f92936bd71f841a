"""Find credentials by the words around them: "the password is …", "token: …", "… is our API key"."""

import re
from collections.abc import Iterator

from wellkept.guards.finding import Finding
from wellkept.guards.readings import lower
from wellkept.guards.values import is_generated, is_password, is_placeholder

_PASSWORD_CUES = (
    *("pass", "pw", "psk", "kennwort", "contraseña", "senha", "wachtwoord", "hasło", "парол"),
    *("密码", "密碼", "口令", "パスワード", "비밀번호"),
)
_LOGIN_CUES = ("login", "cred", " in as ", "secret=", "token=", "key=", " -u", " --user", " -p", "redis-cli")

# The patterns are kept as source, for `re` to compile on first use: most texts never need them. All read lower case.
_KEY = r"""(?:
    (?:key|token|secret|(?<!\[)credential|creds)s?(?:_base)? | bearer | (?<=:\ )basic | auth(?:orization)?(?=["':=])
  | (?<![a-z])(?:pat|sig) | cookie(?::\ [^\n]{0,120}(?:sess|sid|auth)\w{0,12}(?==))?
  | schlüssel | clave | clé | chave | jeton
  | ключ | токен | секрет | 密钥 | 密鑰 | 秘钥 | 金鑰 | 私钥 | 令牌 | 凭证 | キー | トークン | 토큰 | 키
)"""
_PASSWORD = r"""(?:
    pass(?:word|wd|phrase|code|wort) | (?<![a-z])(?:pwd|pw|psk) | (?<=_)pass | (?<![a-z])(?<![a-z]\ )pass(?=["']?[:=])
  | mot\ de\ passe | kennwort | contraseña | senha | wachtwoord | hasło | пароль
  | 密码 | 密碼 | 口令 | パスワード | 비밀번호
)"""
# What ties a label to its value: "for the staging database is now", "':", "是".
_LINK = r"""(?:
    (?: \ (?:for|of|on|to|in|at|we|i|you|that|which|used|has|was|value|here|below|für|de|du|para|от|для)
        (?:\ [^\s,;]{0,30}[^\s,;.]){0,6}? (?![:|=](?:\w|\Z))
        (?<![ _]id)(?<!uid)(?<!userid) (?:,[^,.\n]{1,40},)?
      | ,[^,.\n]{1,40}, | \ ?\([^()\n]{1,40}\)
      | [_\ -]?(?:prod|production|dev|staging|test|live|old|new|value|v?[0-9]) )?
    (?: ["'`*\]\\]{0,4}\ {0,40}(?:=>|->|:=|:(?!//|[0-9]{2,5}/)|[=|→—–>]|-\ )
      | \ (?:is|was|are|reads|becomes|(?:re)?set\ to|changed\ to|rotated\ to|to|be|ist|lautet|est|es|é|это)
        (?:\ (?:now|still|currently|just))?[:,\s]
      | [\u3040-\u9fff]{0,6}[是为為はが] | [\u3040-\u9fff]{1,6}: | [는은]
    )
)"""
_OPEN = r"""[\s*]{0,40}+(?:```[a-z]{0,10}\s{1,9})?(?P<quote>\\{0,3}["'`]|)"""

_KEY_BEFORE = rf"""(?x) {_KEY} (?:{_LINK}|,(?=\ \Z))? {_OPEN} \Z"""
_KEY_AFTER = rf"""(?x)
    ["'`*]{{0,3}}\ ?(?:(?:is|as)\ (?:the|our|my|your|an?|its)\ |\(|是|作为)[\w\ -]{{0,24}}?{_KEY}
    (?! [a-z] | \ (?!for|and|so|in|on|to|until|when|if)[a-z] )
"""
_NO_SECRET = r"""(?x)
    (?: primary|foreign|cache|partition|sort|row|object|s3|dedupe?|unique|lookup|recv|(?<!g)host|gpg|pgp|kms|issue
      | project|routing|shard|record|map|run|thread|conversation|redis|document|item|entity|correlation|message|lock
    )[\ _-]?key
  | (?:idempotency|public|pub|publishable|page|next|continuation|pagination|cursor)[\ _-]?(?:key|token)
"""
_GPG = r"(?:\b(?:gpg|pgp)\b[\w :-]{0,24}|\bsigningkey =? ?)`?\Z"
"""What comes before the public id or fingerprint of a GPG key."""
_PASSWORD_BEFORE = rf"""(?x) {_PASSWORD} (?: (?P<link>{_LINK}) | (?![a-z0-9_./>-]) ) {_OPEN} (?=[!-~])"""
_PASSWORD_AFTER = rf"""(?x)
    (?<![!#-&(-_a-~]) [*(]{{0,2}}+ ([!#-&(-_a-~]{{6,64}}?) \\?["'`*]{{0,3}}
    \ (?:is|as)\ (?:the|our|my|your)\ (?:[\w-]{{1,20}}\ )?{_PASSWORD}
"""
# Settings in which a short value is a password, though nothing calls it one.
_LOGIN = r"""(?ax)
    (?: \b(?:login|credentials|creds)(?::|\ is|\ are|\ with)\ [\w.@-]{2,64}(?:\ ?/\ ?|:)
      | \b(?:log|sign)\ in\ as\ [\w.@-]{1,64}\ (?:with|/)[ ]
      | (?:secret|token|api_?key)=(?=[a-z0-9!@#%^*]{8,15}+(?![\w/(\[-]|\.\w))
      | \bcurl\b[^\n]{0,200}?\ (?:-u|--user)\ ?["']?[\w.@-]{1,64}:
      | \b(?:mysql|mysqldump|mariadb|sshpass)\b[^\n]{0,100}?\ -p(?:(?<=sshpass\ -p)\ )?["']?
      | \b(?:login|mongo(?:sh|dump|restore|export|import)?)\ (?:[^\n]{0,100}?\ )?-p\ ["']?
      | \bredis-cli\ (?:[^\n]{0,100}?\ )?-a\ ["']?
    )
"""
# Printable ASCII, so that a value ends where Chinese text resumes, up to a quote, a closing tag or an escape.
_BARE_VALUE = re.compile(r"""(?:[!#-&(-;=-\[\]-_a-~]|<(?!/)|\\[^\s"'nrtux]){1,256}""")
_QUOTED_VALUE = r"((?:\\.|[^\\\n]){0,256}?)"
_PIN = r"(?a)\bPIN(?: code| for [\w ]{1,30}?)?(?: is |=)[\"'`]?([0-9]{4,8})\b(?![.,-][0-9])"
# Google's have four groups of four letters, and so has "kept with your team".
_APP_PASSWORD = r"""(?ax)
    app[ _]password (?:\ is\ |["']?\ ?[:=]\ ?) ["'`]?
    (?!.{0,15}\b(?:with|your|from|that|this|only|when|each|into|over|same|kept|used|sent)\b)
    ((?:[a-z]{4}\ ){3}[a-z]{4})\b
"""
_LABEL_DISTANCE = 160


def is_called_a_key(text: str, start: int, end: int) -> bool:
    """Whether the words on either side say that `text[start:end]` is a key, token or secret."""
    before = lower(text[max(0, start - _LABEL_DISTANCE) : start])
    if end - start in (16, 40) and re.search(_GPG, before) and re.fullmatch(r"[0-9A-Fa-f]+", text[start:end]):
        return False
    if re.search(_KEY_BEFORE, re.sub(_NO_SECRET, "", before)):
        return True
    after = lower(text[end : end + _LABEL_DISTANCE])
    return re.match(_KEY_AFTER, re.sub(_NO_SECRET, "", after)) is not None


def find_passwords(text: str) -> Iterator[Finding]:
    """Yield the values that the text itself calls a password, or gives as part of a login."""
    lowered = lower(text)
    if any(cue in lowered for cue in _PASSWORD_CUES):
        yield from (Finding("password", *match.span(1)) for match in re.finditer(_APP_PASSWORD, lowered))
        yield from _find_after_label(text, lowered)
        for match in re.finditer(_PASSWORD_AFTER, lowered):
            if _is_strong(text[match.start(1) : match.end(1)]):
                yield Finding("password", *match.span(1))
    if "PIN" in text:
        yield from (Finding("PIN", *match.span(1)) for match in re.finditer(_PIN, text))
    if any(cue in lowered for cue in _LOGIN_CUES):
        for match in re.finditer(_LOGIN, lowered):
            if is_password(value := _value_at(text, match.end(), "")) and _is_strong(value):
                yield Finding("password", match.end(), match.end() + len(value))


def _find_after_label(text: str, lowered: str) -> Iterator[Finding]:
    label, position = re.compile(_PASSWORD_BEFORE), 0
    while match := label.search(lowered, position):
        position = match.end()
        value = _value_at(text, position, match["quote"])
        if _is_labelled_password(value, match["link"] or "", quoted=bool(match["quote"].strip("`"))):
            position += len(value)
            yield Finding("password", match.end(), position)


def _value_at(text: str, start: int, quote: str) -> str:
    """Return the value at `start`: up to the closing `quote` on that line, or else one unquoted word."""
    if quote and (quoted := re.compile(_QUOTED_VALUE + re.escape(quote)).match(text, start)):
        return quoted[1]
    match = _BARE_VALUE.match(text, start)
    return match[0].rstrip(".,;:)]}").removesuffix("**") if match else ""


def _is_labelled_password(value: str, link: str, *, quoted: bool) -> bool:
    """Whether a value after a password's label is one. `link` is what joins the two, such as " is" or ":"."""
    if not link:
        return " " not in value and _is_strong(value)
    if is_placeholder(value):
        return False
    if " " in value:
        return link.strip().endswith("is") and value.count(" ") >= 3 and value.islower()
    word = value.rstrip("!?*")
    if is_password(value) and (not word.isalpha() or is_password(word)):
        return True
    # Words alone count only where quotes or their number mark them as a literal.
    if quoted and re.fullmatch(r"(?i)(?!.*(?:pass|secret|required|string))[a-z]{8,}", value):
        return True
    return is_generated(value) or re.fullmatch(r"(?:[a-z]{4,}-){3,}[a-z]{4,}", value) is not None


def _is_strong(value: str) -> bool:
    """Whether it `is_password`, has 7 characters or more, and has a letter next to a digit or an inner symbol."""
    return (
        len(value) >= 7
        and is_password(value)
        and re.search(r"[A-Za-z][0-9]|[0-9][A-Za-z]|[A-Za-z][!@#$%^&*]\w", value) is not None
    )
