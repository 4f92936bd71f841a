"""Notes that come with a shell command, or with its error."""

import json

import pytest

import wellkept
from wellkept.hooks import shell
from wellkept.model.refs import covers

PADDING = "\n\n" + "More detail follows. " * 30
RULE, ERROR = "Ask Ines before you apply.", "Error acquiring the terraform state lock"
APPLY = "command:terraform apply*"


@pytest.mark.parametrize(
    "line",
    [
        "terraform apply",
        "  terraform \t apply   -auto-approve 2>&1 | tee log",
        "cd infra && terraform plan; terraform apply",
        "yes|terraform apply&",
        "false ||\n terraform \\\n  apply",
        "TF_LOG=debug NAME='a b' terraform apply",
        "sudo -u deploy env A=1 timeout 30s /usr/bin/terraform apply",
        "bash -lc 'cd infra && terraform apply'",
        '/bin/sh -c "sudo zsh -c \'terraform \\"apply\\"\'"',
        "for it in a b; do terraform apply; done",
        "out=$(terraform apply)",
        "uv run terraform apply",
        ">log terraform apply",
        "cat <<'END' >plan.txt\nIt isn't run.\nEND\nterraform apply",
        "terraform apply 'never closed",
    ],
)
def test_a_ref_covers_a_line_that_runs_its_command(line):
    assert covers(APPLY, f"command:{line}")


@pytest.mark.parametrize(
    "line",
    [
        "",
        "terraform plan",
        "terraform; apply",
        "my-terraform apply",
        "echo terraform apply",
        "git commit -m 'wait && terraform apply'",
        "grep -c 'terraform apply' notes.md",
        "ls # && terraform apply",
        "cat <<END >README.md\nterraform apply\nEND",
        "sudo grep terraform apply.sh",
    ],
)
def test_a_ref_does_not_cover_a_line_that_only_mentions_it(line):
    assert not covers(APPLY, f"command:{line}")


@pytest.mark.parametrize(
    ("pattern", "covered", "other"),
    [
        ("git push", "git push origin main", "git pushy"),
        ("git  push *", "git push", "git pushy"),
        ("git push *--force", "git push origin --force", "git push --force-with-lease"),
        ("*.sh", "./scripts/deploy.sh now", "deploy.shy"),
        ("deploy.sh", "./scripts/deploy.sh", "cat deploy.sh"),
        ("sudo", "A=1 sudo ls", "ls sudo"),
        ("curl * | sh", "curl -s example.com | sh", "sh | curl -s example.com"),
        ("ls [a]?", "ls '[a]?'", "ls ab"),
    ],
)
def test_a_pattern_matches_whole_words_and_only_a_star_is_special(pattern, covered, other):
    assert [covers(f"command:{pattern}", f"command:{it}") for it in (covered, other)] == [True, False]


@pytest.mark.parametrize("piece", ["a", "a ", "'", '"', "\\", "sudo ", "<<a\n", "<< ", "sh -c '", "1", ";"])
def test_no_line_makes_a_pattern_backtrack(piece):
    assert not covers("command:" + "*a" * 200 + "*b", "command:" + piece * 10_000)


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("pattern", ["*", "* | *", "&&", "# why", "''"])
def test_a_pattern_that_names_no_command_is_refused(memory, pattern):
    with pytest.raises(wellkept.Invalid, match="names the start of a command"):
        memory.remember(RULE, refs=[f"command:{pattern}"])


def run(agent, event, command, **fields):
    return agent.send(event, tool_name="Bash", tool_input={"command": command}, **fields)


@pytest.mark.stores("sqlite", "postgres", "server")
def test_a_note_comes_once_before_its_command_and_a_notice_waits_until_after(memory, agent):
    memory.write("applying", RULE + PADDING, refs=[APPLY])
    agent.start()
    assert run(agent, "PreToolUse", "terraform plan") == ""
    memory.write("news", "Hello.")
    before = run(agent, "PreToolUse", "cd infra && terraform apply")
    after = run(agent, "PostToolUse", "cd infra && terraform apply")
    assert (RULE in before, "news.md" in before, RULE in after, "news.md" in after) == (True, False, False, True)


@pytest.mark.stores("sqlite", "server")
def test_a_note_comes_at_its_command_even_if_the_brief_showed_it(memory, agent):
    memory.remember(RULE, refs=[APPLY])
    assert RULE in agent.start()
    assert RULE in run(agent, "PreToolUse", "terraform apply")
    assert run(agent, "PreToolUse", "terraform apply") == ""


@pytest.mark.stores("sqlite")
def test_without_a_hook_before_it_the_note_comes_after(memory, agent):
    memory.write("applying", RULE + PADDING, refs=[APPLY])
    agent.start()
    assert agent.tool("mcp__other__run", {"command": "terraform apply"}) == ""
    assert RULE in agent.tool("shell", {"command": ["bash", "-lc", "terraform apply"]})


@pytest.mark.stores("sqlite", "postgres")
def test_a_command_ref_finds_its_note_in_a_listing_and_is_no_missing_file(memory):
    memory.write("applying", RULE, refs=[APPLY])
    assert len(memory.list(ref="command:sudo terraform apply")) == len(memory.list(ref=APPLY)) == 1
    assert (memory.check().items, memory.check().citations, memory.read("applying").stale) == ((), 0, False)


@pytest.mark.stores("sqlite", "server")
def test_a_failed_commands_output_is_a_prompt(memory, agent):
    memory.write("lock", f"{ERROR} means that the nightly job is running.{PADDING}")
    agent.start()
    assert run(agent, "PostToolUse", "make", tool_response={"stdout": ERROR}) == ""
    assert "nightly job" in run(agent, "PostToolUseFailure", "make", error=f"Exit code 1\n{ERROR}")


@pytest.mark.parametrize(
    ("fields", "output"),
    [
        ({"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\nNo.\n"}, "No."),
        ({"hook_event_name": "PostToolUseFailure", "error": "(no output)\n\nCommand exited with code 1"}, ""),
        ({"hook_event_name": "PostToolUseFailure", "error": "Stopped.", "is_interrupt": True}, ""),
        ({"tool_response": {"llmContent": "Output: No.\nExit Code: 2\n", "returnDisplay": "No."}}, "No."),
        ({"tool_response": {"llmContent": "Output: Yes.\n", "returnDisplay": "Yes."}}, ""),
        ({"tool_response": "No.\n", "tool_use_id": "failed"}, "No."),
        ({"tool_response": "Yes.\n", "tool_use_id": "passed"}, ""),
        ({"tool_response": "Perhaps.\n", "tool_use_id": "unrecorded"}, ""),
    ],
)
def test_a_failure_is_told_from_each_clients_event(fields, output, tmp_path):
    rows = [{"payload": {"item": {"id": id, "exit_code": code}}} for id, code in [("failed", 2), ("passed", 0)]]
    (transcript := tmp_path / "rollout.jsonl").write_text("\n".join(json.dumps(it, separators=",:") for it in rows))
    assert shell.error_output(fields, str(transcript)) == output
