"""Folders and an application's users."""

import os
import shlex
from pathlib import Path

import pytest

from tests.support import WELLKEPT

pytestmark = pytest.mark.stores("sqlite")

DANA = ("--space", "shop", "--user", "dana")


def texts(folder):
    return "".join(it.read_text() for it in Path(folder).rglob("*.md"))


def test_a_projects_memory_folder_never_meets_a_users_notes(quick, memory):
    memory.remember("Refunds take five days.")
    quick.text("init", "--folder", "--space", "shop")
    Path(".wellkept/memory/knowledge/hours.md").write_text("We open at nine.")
    quick.text("remember", "Prefers German.", "--user", "dana")
    quick.text("list", *DANA)
    (dana,) = memory.users()
    assert (dana.notes, "German" in texts(".wellkept"), memory.read("hours").space) == (1, False, "shop")
    assert "shared space" in quick.error("init", "--folder", "--space", dana.space)["message"]
    Path(".wellkept/config.toml").write_text(f'space = "{dana.space}"\nfolder = true\n')
    quick.text("list", "--space", dana.space)
    assert "German" not in texts(".wellkept")


@pytest.mark.stores("sqlite", "server")
def test_a_users_folder_does_not_bring_them_back_or_pass_to_the_application(quick, memory):
    memory.remember("Refunds take five days.")
    memory.user("dana").remember("Prefers German.")
    quick.text("checkout", "hers", *DANA)
    Path("hers/knowledge/plan.md").write_text("Is on the Pro plan.")
    quick.text("sync", "hers")
    assert memory.users()[0].notes == 2
    memory.forget_user("dana")
    Path("hers/knowledge/cat.md").write_text("Owns a cat.")
    assert "forgotten" in quick.error("sync", "hers")["message"]
    assert (texts("hers"), memory.users()) == ("Owns a cat.", [])
    memory.user("dana").remember("Is back.")
    assert "forgotten" in quick.error("sync", "hers")["message"]
    assert [it.title for it in memory.user("dana").list()] == ["Is back", "Refunds take five days"]


@pytest.mark.stores("sqlite", "server")
def test_a_run_for_a_user_stays_theirs_and_does_not_outlast_them(cli, memory, store):
    store.space("@me").remember("The owner likes quince.")
    memory.user("lee").remember("Prefers French.")
    program = shlex.quote(WELLKEPT)
    script = f"""cat "$WELLKEPT_FOLDER/index.md"; echo 'Owns a cat.' > "$WELLKEPT_FOLDER/knowledge/cat.md"
    {program} remember 'Prefers German.' --space shop; ! {program} list --space @me && ! {program} list --user lee"""
    said = cli.text("run", *DANA, "--", "sh", "-ec", script)
    assert not [it for it in ("quince", "French", "@owner", "/~") if it in said]
    assert (memory.list(within="shop"), memory.users("dana")[0].notes) == ([], 2)
    outside = f"env -u WELLKEPT_RUN -u WELLKEPT_SPACE WELLKEPT_TOKEN=$OWNERS {program}"
    script = f"""{outside} user forget dana --space shop --yes; echo 'Late.' > "$WELLKEPT_FOLDER/knowledge/late.md" """
    done = cli.run(
        "run", *DANA, "--", "sh", "-ec", script, env=os.environ | {"OWNERS": os.getenv("WELLKEPT_TOKEN", "")}
    )
    assert "forgotten" in done.stderr
    assert (memory.list(within="shop"), [it.id for it in memory.users()]) == ([], ["lee"])
