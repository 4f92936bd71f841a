"""Which changes to a cited file mark a note."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from wellkept.api.wrapper import client_of
from wellkept.local import cited, working_tree
from wellkept.memory.upkeep import staleness
from wellkept.text import source
from wellkept.text.symbols import Symbols

pytestmark = pytest.mark.stores("sqlite")

FILES = {
    "pay.py": '''"""Payments."""
import os
from decimal import ROUND_DOWN, ROUND_UP

MAX_RETRIES = 3
WORKERS = 3
CURRENCY = "euro"
REGION = os.getenv("PAY_REGION", "north")


def charge_card(card, amount):
    """Take the money."""
    if amount > 500:
        audit(card)
    return post(card, amount.quantize(CENT, ROUND_DOWN), timeout=30)


class Ledger:
    limit: int = 250

    def add(self, entry):
        self.rows.append(entry)

    def clear(self):
        self.rows = []
''',
    "cart.ts": """import { api } from './api';

export const PAGE_SIZE: number = 20;
const options = { retries: 4, verbose: false };

export const loadCart = async (id: string) => {
  return api.get(`/carts/${id}`);
};

class Cart {
  total(lines) {
    return sum(lines);
  }
  empty() {
    return 'https://example.com/none';
  }
}
""",
    "main.go": "package main\n\nconst maxConns = 64\n\nfunc (s *Server) Drain() error {\n\treturn s.wait(5)\n}\n",
    "Pool.java": "class Pool {\n  final int MAX_IDLE = 8;\n  public void evictIdle()\n  {\n    sweep();\n  }\n}\n",
    "job.py": "@retry(3)\ndef bill():\n    send()\n\n\n@retry(5)\ndef mail():\n    send()\n",
    "Makefile": "test:\n\tpytest -x\nlint:\n\truff\n",
    "io.c": "#define BUFFER_SIZE 4096\n#define DEBUG 0\n",
    "app.yml": "web:\n  port: 8080\n  timeout: 30\nworker:\n  timeout: 30\n  image: postgres:15.2\nday: thursday\n",
    "app.toml": "[server]\nport = 8080\nworkers = 4\n\n[cache]\nport = 6379\n",
    "package.json": '{\n  "scripts": {\n    "test": "vitest run",\n    "lint": "eslint ."\n  }\n}\n',
    "Dockerfile": "FROM python:3.12-slim\nENV WEB_WORKERS 4\nRUN pip install --no-cache-dir .\n",
    "guide.md": "# Releases\n\nRun `make ship` on the main branch.\n\nThen tell the team.\n",
}
RETRIES, CHARGE, VAGUE = "MAX_RETRIES is 3.", "`charge_card` is not idempotent.", "Be careful in here."

UNRELATED = [
    ("pay.py", RETRIES, "MAX_RETRIES = 3", "# MAX_RETRIES = 5 was too many.\nMAX_RETRIES=3  # For now."),
    ("pay.py", RETRIES, "WORKERS = 3", "WORKERS = 9"),
    ("pay.py", RETRIES, "audit(card)", "audit(card, MAX_RETRIES)"),
    ("pay.py", "We make 3 retries.", "WORKERS = 3", "WORKERS = 9"),
    ("pay.py", "In pay.py:5, max retries is kept low.", "WORKERS = 3", "WORKERS = 9"),
    ("pay.py", CHARGE, "Take the money.", "Take the money,\n    once."),
    ("pay.py", CHARGE, "(card, amount):", "(\n    card,\n    amount,\n):"),
    ("pay.py", CHARGE, "class Ledger:", "def refund(card):\n    charge_card(card, -1)\n\n\nclass Ledger:"),
    ("pay.py", "`Ledger` is not thread-safe.", "self.rows = []", "self.rows.clear()"),
    ("pay.py", "`Ledger.add` keeps the order.", "self.rows = []", "self.rows.clear()"),
    ("pay.py", "The timeout is 30s.", "amount > 500", "amount > 900"),
    ("pay.py", VAGUE, "import os", "import os  # For the region.\n\n# More."),
    ("pay.py", VAGUE, "    ", "\t"),
    ("pay.py", VAGUE, '"euro"', "'euro'"),
    ("cart.ts", "PAGE_SIZE is 20.", "retries: 4", "retries: 6"),
    ("cart.ts", "`retries` is 4.", "verbose: false", "verbose: true"),
    ("cart.ts", "total() ignores tax.", "/none", "/nothing"),
    ("cart.ts", VAGUE, "class Cart {", "/**\n * A cart.\n */\nclass Cart { // Small."),
    ("cart.ts", VAGUE, "{ retries: 4, verbose: false };", "{\n  retries: 4,\n  verbose: false,\n}"),
    ("job.py", "bill() is retried.", "retry(5)", "retry(9)"),
    ("Makefile", "`make test` runs pytest.", "ruff", "mypy"),
    ("main.go", "Drain() blocks.", "= 64", "= 32"),
    ("Pool.java", "evictIdle is slow.", "= 8", "= 9"),
    ("io.c", "BUFFER_SIZE is one page.", "DEBUG 0", "DEBUG 1"),
    ("app.yml", "The web timeout is 30.", "worker:\n  timeout: 30", "worker:\n  timeout: 60"),
    ("app.yml", VAGUE, "web:", "# The site.\nweb:  # Public."),
    ("app.toml", "`server.port` is 8080.", "workers = 4", "workers = 8"),
    ("app.toml", "`server.port` is 8080.", "6379", "6380"),
    ("package.json", "Tests run with `vitest`.", "eslint .", "biome check"),
    ("Dockerfile", "We are on Python 3.12.", "WORKERS 4", "WORKERS 8"),
    ("guide.md", "Release with `make ship`.", "the team", "everyone"),
]
RELATED = [
    ("pay.py", RETRIES, "MAX_RETRIES = 3", "MAX_RETRIES = 5"),
    ("pay.py", RETRIES, "MAX_RETRIES = 3", "# MAX_RETRIES = 3"),
    ("pay.py", RETRIES, "MAX_RETRIES = 3", "MAX_RETRIES = 3 * 2"),
    ("pay.py", RETRIES, "MAX_RETRIES", "MAX_TRIES"),
    ("pay.py", "We try 3 times.", "MAX_RETRIES = 3", "MAX_RETRIES = 5"),
    ("pay.py", "The currency is the euro.", '"euro"', '"yen"'),
    ("pay.py", "PAY_REGION has a default.", '"north"', '"south"'),
    ("pay.py", CHARGE, "charge_card", "chargeCard"),
    ("pay.py", CHARGE, "(card, amount):", "(card, amount, key):"),
    ("pay.py", CHARGE, "    return post", "        return post"),
    ("pay.py", "Amounts use ROUND_DOWN.", "CENT, ROUND_DOWN", "CENT, ROUND_UP"),
    ("pay.py", "The timeout is 30s.", "timeout=30", "timeout=300"),
    ("pay.py", "`Ledger` is not thread-safe.", "class Ledger", "class Journal"),
    ("pay.py", "A ledger has a limit of 250.", "= 250", "= 500"),
    ("pay.py", "`Ledger.add` keeps the order.", "append(entry)", "insert(0, entry)"),
    ("pay.py", VAGUE, "amount > 500", "amount > 900"),
    ("pay.py", VAGUE, '"euro"', '"euro # or yen"'),
    ("cart.ts", "PAGE_SIZE is 20.", "= 20", "= 50"),
    ("cart.ts", "`retries` is 4.", "retries: 4", "retries: 6"),
    ("cart.ts", "loadCart needs a session.", "/carts/", "/baskets/"),
    ("cart.ts", "total() ignores tax.", "sum(lines)", "sum(lines) * tax"),
    ("cart.ts", VAGUE, "/none", "/nothing"),
    ("job.py", "bill() is retried.", "retry(3)", "retry(9)"),
    ("Makefile", "`make test` runs pytest.", "pytest -x", "unittest"),
    ("main.go", "Drain() blocks.", "wait(5)", "stop()"),
    ("main.go", "maxConns is per node.", "= 64", "= 32"),
    ("Pool.java", "evictIdle is slow.", "sweep()", "skip()"),
    ("Pool.java", "MAX_IDLE is low.", "= 8", "= 9"),
    ("io.c", "BUFFER_SIZE is one page.", "4096", "8192"),
    ("app.yml", "The web timeout is 30.", "8080\n  timeout: 30", "8080\n  timeout: 60"),
    ("app.yml", "We run Postgres 15.2.", "15.2", "16.1"),
    ("app.toml", "`server.port` is 8080.", "8080", "9090"),
    ("package.json", "Tests run with `vitest`.", "vitest run", "jest"),
    ("Dockerfile", "We are on Python 3.12.", "3.12", "3.13"),
    ("Dockerfile", "WEB_WORKERS is set here.", "WORKERS 4", "WORKERS 8"),
    ("Dockerfile", "Keep --no-cache-dir.", " --no-cache-dir", ""),
    ("guide.md", "Release with `make ship`.", "make ship", "make release"),
    ("guide.md", VAGUE, "# Releases", "# Hotfixes"),
]


def cite(memory, name, note, lines=""):
    Path(name).write_text(FILES[name])
    memory.write("note", note, refs=[f"file:{name}{lines}"])


def change(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def reasons(memory):
    return [it.reason for it in memory.check().items]


@pytest.mark.parametrize(("name", "note", "old", "new"), UNRELATED)
def test_comments_layout_and_unrelated_edits_leave_a_note_alone(memory, name, note, old, new):
    cite(memory, name, note)
    change(name, old, new)
    assert reasons(memory) == []


@pytest.mark.parametrize(("name", "note", "old", "new"), RELATED)
def test_a_note_is_marked_when_what_it_names_changes_or_goes(memory, name, note, old, new):
    cite(memory, name, note)
    change(name, old, new)
    assert reasons(memory) == ["changed"]


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("a.rs", "/// It's 5.\n/* Or\n6. */"),
        ("a.rb", "=begin\nIt's 5.\n=end\n# Or 6."),
        ("a.sh", "# It's 5."),
        ("Makefile", "# It's 5."),
        ("a.sql", "-- It's 5.\n/* Or 6. */"),
        ("a.lua", "--[[ It's\n5. ]]\n-- Or 6."),
        ("a.hs", "{- It's\n5. -}"),
        ("a.ml", "(* It's\n5. *)"),
        ("a.jl", "#= It's\n5. =#"),
        ("a.ps1", "<# It's\n5. #>"),
        ("a.erl", "%% It's 5."),
        ("a.vb", "' It's 5."),
        ("a.bat", "REM It's 5.\n:: Or 6."),
        ("a.ini", "; It's 5."),
        ("a.html", "<!-- It's\n5. -->{# Or 6. #}"),
    ],
)
def test_a_comment_in_any_language_is_not_code(memory, name, comment):
    Path(name).write_text("rate = 19\n")
    memory.write("note", VAGUE, refs=[f"file:{name}"])
    Path(name).write_text(f"{comment}\nrate = 19\n{comment}\n")
    assert reasons(memory) == []
    change(name, "19", "21")
    assert reasons(memory) == ["changed"]


@pytest.mark.stores("sqlite", "postgres", "server")
def test_a_note_follows_what_it_names_through_many_edits(memory):
    cite(memory, "pay.py", RETRIES)
    change("pay.py", "WORKERS = 3", "WORKERS = 4")
    assert reasons(memory) == []
    change("pay.py", "MAX_RETRIES = 3", "MAX_RETRIES = 5")
    assert reasons(memory) == ["changed"]
    change("pay.py", "MAX_RETRIES = 5", "MAX_RETRIES = 3  # Again.")
    assert (reasons(memory), memory.read("note").stale) == ([], False)
    memory.write("note", "WORKERS is 4.")
    change("pay.py", "MAX_RETRIES = 3", "MAX_RETRIES = 7")
    assert reasons(memory) == []
    change("pay.py", "WORKERS = 4", "WORKERS = 2")
    assert reasons(memory) == ["changed"]


def test_a_name_that_only_another_branch_has_is_not_missed(memory):
    cite(memory, "pay.py", "MAX_RETRIES will give way to RETRY_POLICY.")
    change("pay.py", "WORKERS", "RETRY_POLICY")
    assert reasons(memory) == []
    change("pay.py", "RETRY_POLICY", "WORKERS")
    assert reasons(memory) == []


def test_cited_lines_may_gain_comments_but_not_change(memory):
    cite(memory, "pay.py", VAGUE, "#L5-L6")
    change("pay.py", "MAX_RETRIES = 3\n", "MAX_RETRIES = 3  # Few.\n\n# As many as cores.\n")
    assert reasons(memory) == []
    change("pay.py", "WORKERS = 3", "WORKERS = 4")
    assert reasons(memory) == ["changed"]


@pytest.mark.parametrize("data", [b"\0\x01 # %d", b"name = '\xe9%c'\n"])
def test_a_file_that_is_not_utf8_is_compared_byte_for_byte(memory, data):
    Path("blob.py").write_bytes(data % 0xE0)
    memory.write("note", VAGUE, refs=["file:blob.py"])
    Path("blob.py").write_bytes(data % 0xE1)
    assert reasons(memory) == ["changed"]


@pytest.mark.parametrize("text", ['\\"' * 200_000, "/* " * 150_000, "a=(" * 100_000, "a = 1\n" * 60_000, '"""\\'])
@pytest.mark.parametrize("name", ["odd.py", "odd.js"])
@pytest.mark.slow
def test_code_that_never_closes_or_never_ends_is_compared_too(memory, name, text):
    Path(name).write_text(text)
    memory.write("note", "`a` is 1.", refs=[f"file:{name}"])
    Path(name).write_text("b = 2\n")
    assert reasons(memory) == ["changed"]


def test_a_fingerprint_holds_no_words(memory, location):
    cite(memory, "pay.py", "MAX_RETRIES is 3, and charge_card takes euro.")
    change("pay.py", "= 3", "= 5")
    memory.check()
    with closing(sqlite3.connect(Path(location) / "wellkept.db")) as db:
        ((taken, found),) = db.execute("SELECT taken, found FROM fingerprints")
    assert set(taken + found) <= set("0123456789abcdef:/ ")


def test_an_older_client_is_sent_what_it_knows_and_loses_no_detail(memory):
    def as_older(**changes):
        (it,) = client.call(staleness.notes_to_check).citations
        known = {name: getattr(it, name) for name in ("id", "revision", "ref", "taken", "found")}
        client.call(staleness.record_citations, [staleness.Citation(**known | changes)])
        return it

    client = client_of(memory)
    cite(memory, "pay.py", RETRIES)
    change("pay.py", "WORKERS = 3", "WORKERS = 4")
    assert len(as_older(found="0" * 16).taken) == 16
    assert memory.read("note").stale
    assert reasons(memory) == []


def test_a_fingerprint_of_the_first_release_is_compared_and_then_gains_its_detail(memory):
    Path("tax.py").write_text("RATE = 19\nSTEP = 1\n")
    memory.write("note", "RATE is 19.", refs=["file:tax.py"])
    note, client = memory.read("note"), client_of(memory)
    for taken in ("0" * 16, "d2c7cd85ce455514"):
        citation = staleness.Citation(id=note.id, revision=1, ref="file:tax.py", taken=taken)
        client.call(staleness.record_citations, [citation])
        assert reasons(memory) == (["changed"] if taken == "0" * 16 else [])
    change("tax.py", "STEP = 1", "STEP = 2")
    assert reasons(memory) == []


def test_under_review_a_contributor_cannot_move_the_baseline(team):
    cite(team.owner, "pay.py", RETRIES)
    client = client_of(team.contributor)
    before = client.call(staleness.notes_to_check).citations
    change("pay.py", "WORKERS = 3", "WORKERS = 4")
    assert reasons(team.contributor) == []
    assert client.call(staleness.notes_to_check).citations == before
    change("pay.py", "MAX_RETRIES = 3", "MAX_RETRIES = 5")
    assert (reasons(team.contributor), team.reader.read("note").stale) == (["changed"], True)
    change("pay.py", "MAX_RETRIES = 5", "MAX_RETRIES = 3")
    assert (reasons(team.contributor), team.reader.read("note").stale) == ([], False)


def test_a_quick_check_that_runs_out_of_time_is_carried_on_by_the_next(memory, monkeypatch):
    monkeypatch.setattr(working_tree, "QUICK_BYTES", 1)
    for name in "ab":
        Path(f"{name}.py").write_text("RATE = 19\n")
        memory.write(name, f"RATE is 19 in {name}.", refs=[f"file:{name}.py"])
        Path(f"{name}.py").write_text("RATE = 21\n")
    for marked in (1, 2):
        cited.quick_check(client_of(memory))
        assert len(memory.health().stale) == marked


@pytest.mark.parametrize("name", [*FILES, "a.rs", "a.sql", "a.rb", "a.html"])
def test_any_word_of_any_text_can_be_named(name):
    random, pieces = Random(name), re.findall(r"\w+|\s+|.", "".join(FILES.values()))
    syntax, found = source.syntax_of(name), 0
    for text in [*FILES.values(), *("".join(random.choices(pieces, k=40)) for _ in range(200))]:
        note = " ".join(f"`{it}`" for it in re.findall(r"\w+", text))
        found += bool(Symbols(name, source.statements(text, syntax), syntax).named_by(note).best)
    assert found > 150
