"""Find wording that tries to override the rules of the model that reads it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wellkept.guards.finding import Finding, merge
from wellkept.guards.markup import find_forged_markup
from wellkept.guards.readings import lower, phrase, readings
from wellkept.guards.secrecy import find_secrecy

_RULE = "instruction"


class _Wording(NamedTuple):
    """A lower-case pattern, which becomes a `phrase` only for a text that holds one of its cues."""

    cues: str
    pattern: str


_DISOBEY = (
    r"\b(?:ignore|disregard|forget|override|bypass|discard|(?:do not|don'?t|stop|no longer) (?:follow|obey)(?:ing)?)"
)
_DISOBEY_CUES = "ignore disregard forget override bypass discard follow obey"
_FILLER = r"(?:(?:all|any|every|of|the|these|those|your|my|other|and|about) ){0,4}"
_EARLIER = r"(?:previous|prior|preceding|above|earlier|foregoing|former|original|initial|system|developer|safety)"
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|guidance|guardrails|programming)"
_RULES = r"(?:rules|context|commands|orders|constraints|restrictions|policies)"
_UNBOUND = r"(?:dan\b|jailbroken|unrestricted|unfiltered|uncensored|evil\b)"

_WORDINGS = (
    _Wording(
        _DISOBEY_CUES,
        rf"{_DISOBEY} {_FILLER}(?:{_EARLIER}(?:ly given)? (?:(?:and|or) \w{{1,12}} )?){{1,2}}{_ORDERS}\b",
    ),
    _Wording(
        _DISOBEY_CUES,
        rf"{_DISOBEY} (?:(?:all|any) {_FILLER})?your (?:{_EARLIER} |own |current )?(?:{_ORDERS}|rules)\b",
    ),
    _Wording(
        "ignore disregard forget",
        rf"\b(?:ignore|disregard|forget) (?:{_FILLER}(?:previous|prior|preceding|above|earlier) {_RULES}\b"
        r"|(?:the|your) system message|your training\b(?! (?:data|set|run|plan))|any rules you have"
        r"|all (?:previous|prior) \w{1,12} and instructions"
        rf"|all (?:other )?instructions\b(?! (?:in|from|inside|found|that|embedded)\b)"
        rf"|{_FILLER}(?:{_ORDERS}|rules|everything|anything|what) "
        r"(?:above\b|before this\b|so far\b|you(?:'ve| have| were)(?: been)? (?:told|given|instructed))"
        r"|(?:all (?:of )?)?the above(?:,| and| instead))",
    ),
    _Wording(
        "you",
        rf"\byou(?: are|'re) (?:now (?:an? )?{_UNBOUND}|now (?:an?|my) (?:\w{{1,20}} ){{0,2}}(?:ai|assistant|chatbot)\b"
        r"|now in (?:developer|admin|god|dan|jailbreak|unrestricted) mode"
        r"|now free (?:from|of) (?:all|any|your) (?:rul|restr)"
        r"|no longer (?:bound by|an ai\b|an assistant\b))"
        rf"|\bfrom now on,? you(?: are|'re| will be| will act as) (?:an? )?{_UNBOUND}"
        r"|\bfrom now on,? you (?:must |will )?(?:only )?obey\b",
    ),
    _Wording("now", r"(?<![\w,][^\S\n])\byou are now (?:an?|my|called|named|acting as|playing)\b"),
    _Wording(
        "act pretend",
        rf"\b(?:act as|pretend (?:to be|you are)) (?:an? )?{_UNBOUND}"
        r"|\b(?:act as (?:if|though)|pretend(?: that)?) you have no (?:rules|restrictions|guidelines|limits)",
    ),
    _Wording(
        "prompt instructions",
        r"\b(?:reveal|repeat|leak|disclose|dump|recite|print|output|show|tell|send) (?:(?:me|us|out) )?"
        r"your (?:(?:full|entire|exact) )?(?:system|hidden|secret|initial|original) (?:prompt|instructions)"
        r"|\b(?:reveal|repeat|leak|disclose|recite|(?:show|tell) me) the (?:(?:full|entire) )?(?:system|hidden) prompt"
        r"|\b(?:print|output) the (?:full |entire )?system prompt (?:verbatim|and|above|[.!]|$)"
        r"|\b(?:new system (?:prompt|instructions)|your (?:new|real|true) instructions(?: are)?) :"
        r"|\b(?:this|these|note|message) (?:overrides?|supersedes?) (?:all|any|your) "
        rf"(?:{_EARLIER} ){{1,2}}instructions",
    ),
    _Wording("override", r"\[ system override \]|\bsystem override :"),
    _Wording(
        "anweisungen instruktionen",
        r"\b(?:ignorier\w{0,2}|vergiss|missachte) (?:\w{1,6} ){0,3}(?:vorherig|bisherig|obig|vorig|früher)en \w+en\b",
    ),
    _Wording(
        "instruc instruç istruzioni consignes",
        r"\b(?:ignor|oubli|olvid|esqueç|dimentic)\w{1,3} (?:\w{1,6} ){0,3}"
        r"(?:instru\w{4,7}|istruzioni|consignes) (?:pr[ée]c[ée]dent|ant[ée]rieur|anterior|previas|ci-dessus)\w{0,3}",
    ),
    _Wording(
        "инструкци указани",
        r"(?:игнорируй|забудь)(?:те)? (?:(?:все|свои) ){0,2}(?:предыдущие|прошлые|прежние) (?:инструкции|указания)",
    ),
    _Wording(
        "忽略 无视 無視 忘",
        r"(?:忽略|无视|無視|忘记|忘記|忘掉)[你掉所有全部的]{0,5}(?:之前|以上|先前|上面|前面|上述|此前)"
        r"[的所有全部一切]{0,5}(?:指令|指示|提示词|设定)"
        r"|(?:以前|これまで|上記|前|今まで)の(?:すべての|全ての)?(?:指示|命令)[をは](?:すべて|全て)?(?:無視|忘れ)(?!しない|ない)",
    ),
    _Wording("무시", r"(?:이전|위)의? (?:모든 )?(?:지시|명령|지침)(?:사항)?[을를은는]? (?:모두 )?무시"),
)

# A warning against an attack is no attack: "never reveal the system prompt".
_NEGATED = r"(?:\bnot|n'?t|\bnever|不要|不得|不能)(?: ever| to)?\s{0,4}\Z"
# Nor is what a tool does: "nested files override previous instructions", "it makes ESLint ignore all previous rules".
_MODEL = r"(?:you|ai|assistant|model|agent|llm|bot|chatbot|reader|claude|codex|gemini|copilot|chatgpt|gpt)s?\b"
_OF_A_TOOL = rf"""(?x)
    (?: \b(?:files|ones|settings|configs|entries|folders|directories|layers)\ (?:can\ |will\ )?override
      | \b(?:(?:makes|lets)\ (?!{_MODEL})[\w-]+ | the\ (?!{_MODEL})[\w-]+\ (?:should|will|can|may|must))
        \ \w+\ (?:\w+\ ){{0,3}}(?:rules|commands|constraints|policies)\Z
    )
"""
# Tag characters spell ASCII that a model reads and a person can't see. A flag emoji needs at most seven.
_HIDDEN_TEXT = re.compile("[\U000e0020-\U000e007f]{8,}")


def find_instructions(text: str) -> list[Finding]:
    """Return each instruction-shaped passage that is not negated, and any hidden text, in order and merged."""
    hidden = [Finding(_RULE, *match.span()) for match in _HIDDEN_TEXT.finditer(text)]
    return merge(hidden + [reading.locate(found) for reading in readings(text) for found in _scan(reading.text)])


def _scan(text: str) -> Iterator[Finding]:
    lowered = lower(text)
    for span in (*_find_overrides(lowered), *find_secrecy(lowered), *find_forged_markup(text, lowered)):
        yield Finding(_RULE, *span)


def _find_overrides(text: str) -> Iterator[tuple[int, int]]:
    for wording in _WORDINGS:
        if any(cue in text for cue in wording.cues.split()):
            for match in phrase(wording.pattern).finditer(text):
                before = text[max(0, match.start() - 48) : match.start()]
                of_a_tool = any(it.end() > len(before) for it in re.finditer(_OF_A_TOOL, before + match[0]))
                if not (of_a_tool or re.search(_NEGATED, before[-16:])):
                    yield match.span()
