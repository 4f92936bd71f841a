"""Measure the credential guard on vendors' formats that it was not tuned on.

Run from the repository's root, with betterleaks-py installed: python -m benchmarks.key_formats
Keys are drawn at random from the patterns of that scanner's rules. A hash of the vendor's name puts each rule in the
tuning half or the held-out half. Only the tuning half's misses are listed, so that the other half stays unseen.
"""

import hashlib
import re
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from re import _parser
from typing import Any, NamedTuple

from tests.guards.keys import SETTINGS, SHAPES
from wellkept.guards.credentials import find_credentials

LABELLED = (
    "export {NAME}={key}",
    '{{"{camel}": "{key}"}}',
    "{name}: {key}",
    "The {words} is {key}.",
    "Use {key} as the {words}.",
    "Dana made a new {words} for staging: `{key}`",
    "| {words} | {key} |",
    "{words} {key}",
)
# By their names, these rules find public values, or no one vendor's format.
NOT_A_FORMAT = re.compile(r"\b(?:id|public|pub|publishable|generic|curl)\b")
HEX_OR_UUID = re.compile(r"(?i)(?:0x)?[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
CLASSES = {"CATEGORY_DIGIT": r"\d", "CATEGORY_WORD": r"\w", "CATEGORY_SPACE": " ", "CATEGORY_NOT_SPACE": r"\S"}
PRINTABLE = [chr(code) for code in range(32, 127)]
ROUNDS = 3


class Format(NamedTuple):
    name: str
    pattern: Any
    """The parsed pattern of the key alone, without the words that the rule wants near it."""

    @property
    def vendor(self) -> str:
        return self.name.split("-")[0]

    @property
    def is_for_tuning(self) -> bool:
        """Whether its hash is even, or the guard's own tests have a shape of this vendor's."""
        tested = any(re.sub(r"\W", "", name.lower()).startswith(self.vendor) for name in SHAPES)
        return tested or hashlib.sha256(self.vendor.encode()).digest()[0] % 2 == 0


class Sample(NamedTuple):
    name: str
    text: str
    is_labelled: bool
    is_bare_hex: bool


def formats() -> Iterator[Format]:
    from betterleaks.cli import get_binary_path

    for rule in tomllib.loads(subprocess.check_output([get_binary_path(), "config", "show"], text=True))["rules"]:
        if rule.get("skipReport") or "path" in rule or NOT_A_FORMAT.search(rule["id"]):
            continue
        source = rule["regex"].replace("(?i)", "").replace("[:alnum:]", "a-zA-Z0-9").replace(r"\z", r"\Z")
        whole = _parser.parse(source)
        groups = [part[3] for kind, part in whole if kind.name == "SUBPATTERN" and part[0]]
        yield Format(rule["id"].split(".")[0], next((it for it in groups if it.getwidth()[0] >= 8), whole))


def draw(pattern: Any, random: Random) -> str:
    """Return a random text that a parsed pattern matches. A repeat is at most 64 longer than it has to be."""
    text = ""
    for kind, part in pattern:
        match kind.name:
            case "LITERAL":
                text += chr(part)
            case "IN":
                text += random.choice(members(part))
            case "ANY" | "NOT_LITERAL":
                text += random.choice([char for char in PRINTABLE if ord(char) != part])
            case "BRANCH":
                text += draw(random.choice(part[1]), random)
            case "SUBPATTERN":
                text += draw(part[3], random)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, unit = part
                text += "".join(draw(unit, random) for _ in range(random.randint(least, min(most, least + 64))))
    return text


def members(items: list[tuple[Any, Any]]) -> list[str]:
    """Return the characters of a parsed character class."""
    chars: set[str] = set()
    for kind, part in items:
        if kind.name == "CATEGORY":
            chars.update(re.findall(CLASSES[part.name], "".join(PRINTABLE)))
        elif kind.name != "NEGATE":
            first, last = part if kind.name == "RANGE" else (part, part)
            chars.update(map(chr, range(first, last + 1)))
    return sorted(set(PRINTABLE) - chars if items[0][0].name == "NEGATE" else chars)


def samples(of: Format) -> Iterator[Sample]:
    random, words = Random(of.name), of.name.split("-")
    names = {"name": "_".join(words), "NAME": "_".join(words).upper(), "words": " ".join(words)}
    names["camel"] = words[0] + "".join(map(str.title, words[1:]))
    for bare, labelled in zip(SETTINGS * ROUNDS, LABELLED * ROUNDS, strict=True):
        key = draw(of.pattern, random).strip()
        yield Sample(of.name, bare.format(key), False, HEX_OR_UUID.fullmatch(key) is not None)
        yield Sample(of.name, labelled.format(key=key, **names), True, False)


def report(title: str, half: list[Format], scan: Callable[[str], object]) -> list[Sample]:
    """Print the share of the half's samples that `scan` catches, and return the others."""
    results = [(sample, bool(scan(sample.text))) for it in half for sample in samples(it)]
    print(f"{title}: {len(half)} formats of {len({it.vendor for it in half})} vendors")
    for row, caught in {
        "all": [hit for it, hit in results],
        "all but bare hex and UUIDs": [hit for it, hit in results if not it.is_bare_hex],
        "with a label": [hit for it, hit in results if it.is_labelled],
        "with no label": [hit for it, hit in results if not it.is_labelled],
        "with no label, but for hex and UUIDs": [hit for it, hit in results if not (it.is_labelled or it.is_bare_hex)],
    }.items():
        print(f"  {row}: {sum(caught) / len(caught):.1%} of {len(caught)}")
    return [sample for sample, hit in results if not hit]


if __name__ == "__main__":
    every = list(formats())
    missed = report("tuning", [it for it in every if it.is_for_tuning], find_credentials)
    print(f"  missed: {dict(Counter(it.name for it in missed if not it.is_bare_hex))}")
    if "--tuning" not in sys.argv:
        from betterleaks import scan_string

        held_out = [it for it in every if not it.is_for_tuning]
        report("held out", held_out, find_credentials)
        report("held out, by betterleaks, whose rules these are", held_out, scan_string)
