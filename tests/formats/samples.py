"""A small memory in each format: its files, the path to import, and the notes that it must become."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    format: str
    path: str
    files: dict[str, str]
    notes: dict[str, dict[str, object]]


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


RYE = "# Task Group: Rye starter\nscope: feeding\napplies_to: cwd=/srv/bakery\n\n## Reusable knowledge\n- Feed it.\n\n"
TILL = "# Task Group: Till\nscope: closing\n\n## Failures\n- The drawer jams.\n"
GUIDE = "# Bakery\n\nRun make.\n\n## Tests\n\nUse pytest.\n"
FLOUR = "- [fact] Milled weekly #supply (since May)\n- bought_from [[North Mill]]\n"
CRUST = {"id": "7d0c2a54-91be-4c1d-8a55-0e6f3b9d2c11", "memory": "Likes dark crusts.", "hash": "0" * 32}

SAMPLES = [
    Sample(
        "claude",
        ".claude/projects/-srv-bakery/memory",
        {
            ".claude/projects/-srv-bakery/memory/MEMORY.md": "# Hi\n- [Less salt](salt.md) — x\n- [Ines](ines.md): Who",
            ".claude/projects/-srv-bakery/memory/salt.md": (
                "---\nname: salt\ndescription: Salt: how much\nmetadata:\n  type: feedback\n---\nUse 1.8%. [[ines]]\n"
            ),
            ".claude/projects/-srv-bakery/memory/ines.md": "---\nname: ines\ntype: user\n---\nHead baker.\n",
        },
        {
            "claude/salt.md": {
                "title": "Less salt",
                "description": "Salt: how much",
                "kind": "feedback",
                "body": "Use 1.8%. [[ines]]\n",
            },
            "claude/ines.md": {"description": "Who", "kind": "fact", "body": "Head baker.\n"},
        },
    ),
    Sample(
        "codex",
        ".codex",
        {
            ".codex/memories/MEMORY.md": RYE + TILL,
            ".codex/memories/memory_summary.md": "Bakes.\n",
            ".codex/memories/rollout_summaries/one.md": "Mended the till.\n",
            ".codex/skills/other.md": "Not a memory.\n",
        },
        {
            "codex/tasks/rye-starter.md": {"title": "Rye starter", "body": RYE},
            "codex/tasks/till.md": {"body": TILL},
            "codex/memory_summary.md": {"body": "Bakes.\n"},
            "codex/rollout_summaries/one.md": {"body": "Mended the till.\n"},
        },
    ),
    Sample(
        "gemini",
        ".gemini/tmp/bakery/memory",
        {
            ".gemini/tmp/bakery/memory/MEMORY.md": "- Opens at six.\n- [Ovens](ovens.md)\n",
            ".gemini/tmp/bakery/memory/ovens.md": "Two decks.\n",
        },
        {
            "gemini/MEMORY.md": {"body": "- Opens at six.\n- [Ovens](ovens.md)\n"},
            "gemini/ovens.md": {"title": "Ovens", "body": "Two decks.\n"},
        },
    ),
    Sample("instructions", "AGENTS.md", {"AGENTS.md": GUIDE}, {"AGENTS.md": {"title": "Bakery", "body": GUIDE}}),
    Sample(
        "cursor",
        ".cursor/rules",
        {
            ".cursor/rules/web.mdc": "---\ndescription: Pages\nglobs: **/*.{ts,tsx}, web/**\n---\nNo jQuery.\n",
            ".cursor/rules/db/sql.mdc": "---\nglobs: ['*.sql']\nalwaysApply: false\n---\nUpper case.\n",
            ".cursor/rules/all.mdc": "---\ndescription: \nglobs: \nalwaysApply: true\n---\nBe brief.\n",
        },
        {
            "cursor/web.mdc": {"description": "Pages", "refs": ("file:**/*.ts", "file:**/*.tsx", "file:web/**")},
            "cursor/db/sql.mdc": {"refs": ("file:*.sql",), "pinned": False, "body": "Upper case.\n"},
            "cursor/all.mdc": {"refs": (), "pinned": True, "body": "Be brief.\n"},
        },
    ),
    Sample(
        "cline",
        "memory-bank",
        {"memory-bank/projectbrief.md": GUIDE, "memory-bank/progress.md": "Half done.\n"},
        {"cline/projectbrief.md": {"body": GUIDE}, "cline/progress.md": {"body": "Half done.\n"}},
    ),
    Sample(
        "claude-rules",
        ".claude/rules",
        {".claude/rules/api/style.md": '---\npaths:\n  - "api/**/*.{py,pyi}"\n---\nType it.\n'},
        {"claude/rules/api/style.md": {"refs": ("file:api/**/*.py", "file:api/**/*.pyi"), "body": "Type it.\n"}},
    ),
    Sample(
        "windsurf",
        ".windsurf",
        {
            ".windsurf/rules/all.md": "---\ntrigger: always_on\n---\nBe brief.\n",
            ".windsurf/rules/go.md": "---\ntrigger: glob\nglobs: *.go\n---\nVet it.\n",
        },
        {"windsurf/all.md": {"pinned": True}, "windsurf/go.md": {"pinned": False, "refs": ("file:*.go",)}},
    ),
    Sample(
        "copilot",
        ".github",
        {
            ".github/copilot-instructions.md": GUIDE,
            ".github/instructions/web.instructions.md": "---\napplyTo: '**/*.ts, web/**'\n---\nNo jQuery.\n",
            ".github/PULL_REQUEST_TEMPLATE.md": "Say why.\n",
        },
        {
            "copilot/copilot-instructions.md": {"body": GUIDE},
            "copilot/web.instructions.md": {"refs": ("file:**/*.ts", "file:web/**")},
        },
    ),
    Sample(
        "letta",
        "baker.af",
        {
            "baker.af": json.dumps(
                {
                    "agents": [{"name": "baker", "block_ids": ["block-0"], "messages": [{"role": "user"}]}],
                    "blocks": [{"id": "block-0", "label": "human", "value": "Ines bakes.", "description": "Who"}],
                },
                indent=1,
            )
        },
        {"letta/baker/human.md": {"title": "human (baker)", "description": "Who", "body": "Ines bakes."}},
    ),
    Sample(
        "serena",
        ".serena",
        {".serena/memories/style.md": "Tabs.\n", ".serena/cache/x.md": "Derived.\n"},
        {"serena/style.md": {"body": "Tabs.\n"}},
    ),
    Sample(
        "basic-memory",
        "kb",
        {"kb/stock/flour.md": f"---\ntitle: Flour\ntype: note\npermalink: stock/flour\n---\n{FLOUR}"},
        {"stock/flour.md": {"title": "Flour", "body": FLOUR, "front_matter": "type: note\npermalink: stock/flour\n"}},
    ),
    Sample(
        "obsidian",
        "vault",
        {
            "vault/.obsidian/app.json": "{}",
            "vault/soul/Why rye?.md": "---\nkind: essay\nslug: A B\nagent: Ines\n---\nSee [[Flour]].\n",
        },
        {"soul/Why rye%3F.md": {"title": "Why rye?", "kind": "fact", "body": "See [[Flour]].\n"}},
    ),
    Sample(
        "memory-md",
        "agent",
        {"agent/MEMORY.md": GUIDE, "agent/memory/oven.md": "Oven mended.\n", "agent/README.md": "Hello.\n"},
        {"MEMORY.md": {"body": GUIDE}, "memory/oven.md": {"body": "Oven mended.\n"}},
    ),
    Sample(
        "agw",
        ".agw/memory",
        {
            ".agw/memory/memories.md": "- proving: When dough is ready\n",
            ".agw/memory/proving.md": "Poke it.\n",
            ".agw/memory/proving_description.md": "When dough is ready\n",
            ".agw/memory/job_description.md": "Bake.\n",
        },
        {
            "agw/proving.md": {"description": "When dough is ready", "body": "Poke it.\n"},
            "agw/job_description.md": {"body": "Bake.\n"},
        },
    ),
    Sample(
        "mem0",
        "all.json",
        {
            "all.json": json.dumps(
                {"results": [CRUST | {"agent_id": "till", "metadata": {"shop": 2}, "expiration_date": "2099-01-02"}]},
                indent=1,
            )
        },
        {
            f"mem0/{CRUST['id']}.md": {
                "title": "Likes dark crusts",
                "body": "Likes dark crusts.",
                "expires": "2099-01-03 00:00:00+00:00",
                "front_matter": f"mem0:\n  id: {CRUST['id']}\n  agent_id: till\n",
                "metadata": {"agent_id": "till", "shop": 2},
            }
        },
    ),
    Sample(
        "mcp-memory",
        "memory.json",
        {
            "memory.json": lines(
                {"type": "entity", "name": "ines", "entityType": "person", "observations": ["Bakes"]},
                {"type": "entity", "name": "ines", "observations": [{"text": "Cycles", "timestamp": "2026-03-01"}]},
                {"type": "relation", "from": "ines", "to": "mill", "relationType": "buys_from"},
                {"type": "relation", "from": "mill", "to": "ines", "relationType": "bills"},
            )
        },
        {
            "graph/ines.md": {
                "body": "# ines\n\nType: person\n\n## Observations\n\n- Bakes\n- Cycles (2026-03-01)\n"
                "\n## Relations\n\n- buys_from [[mill]]\n"
            },
            "graph/mill.md": {"body": "# mill\n\n## Relations\n\n- bills [[ines]]\n"},
        },
    ),
    Sample(
        "wellkept",
        "shop.json",
        {
            "shop.json": json.dumps(
                {
                    "format": "wellkept-notes",
                    "version": 1,
                    "space": "old",
                    "items": [{"space": "old", "path": "knowledge/rye.md", "body": "Sour.\n", "pinned": True}],
                },
                indent=1,
            )
        },
        {"rye.md": {"body": "Sour.\n", "pinned": True}},
    ),
    Sample(
        "markdown",
        "notes",
        {"notes/AGENTS.md": GUIDE, "notes/go.mdc": "---\nglobs: *.go\n---\nVet it.\n"},
        {"AGENTS.md": {"body": GUIDE}, "go.mdc": {"refs": ("file:*.go",)}},
    ),
    Sample(
        "repository",
        "app",
        {
            "app/README.md": "Hello.\n",
            "app/CLAUDE.md": GUIDE,
            "app/CLAUDE.local.md": "Mine alone.\n",
            "app/.cursorrules": "Be brief.\n",
            "app/.clinerules/style.md": "Spaces.\n",
            "app/.serena/memories/style.md": "Tabs.\n",
        },
        {
            "CLAUDE.md": {"body": GUIDE},
            "cursor/cursorrules.md": {"body": "Be brief.\n"},
            "cline/rules/style.md": {"body": "Spaces.\n"},
            "serena/style.md": {"body": "Tabs.\n"},
        },
    ),
]
