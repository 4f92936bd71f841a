"""A write names the live notes that it seems to repeat or contradict."""

import pytest

from wellkept.memory.core.operation import reads
from wellkept.model.content import Content
from wellkept.recall.similarity.overlap import similar

MONDAY, THURSDAY = "Releases go out on Monday", "Releases now go out on Thursday"
sqlite_only = pytest.mark.stores("sqlite")


def named(written):
    return [hit.path.removeprefix("knowledge/").removesuffix(".md") for hit in written.similar]


def test_a_contradiction_names_its_note_and_no_other_on_the_topic(memory):
    memory.write("day", MONDAY)
    assert named(memory.write("approvals", "Releases need two approvals")) == []
    (hit,) = memory.write("new", THURSDAY).similar
    assert (hit.path, hit.snippet) == ("knowledge/day.md", MONDAY)
    assert 0.9 < hit.score < 1


def test_the_same_text_comes_first_with_a_score_of_one(memory):
    memory.write("same", THURSDAY + "\n")
    memory.write("day", MONDAY)
    written = memory.write("new", THURSDAY)
    assert named(written) == ["same", "day"]
    assert written.similar[0].score == 1


def test_only_other_live_knowledge_of_the_view_is_named(store, memory):
    store.space("elsewhere", create=True).write("day", MONDAY)
    for text in (MONDAY, THURSDAY):
        memory.write(f"kv/{len(text)}", text)
        memory.write(f"expired-{len(text)}", text, expires="2020-01-01")
        memory.write(f"outside-{len(text)}", text, untrusted=True)
        memory.delete(memory.write("deleted", text).path)
    memory.write("own", MONDAY)
    assert named(memory.write("own", THURSDAY)) == []


@sqlite_only
@pytest.mark.parametrize(
    ("old", "new", "unrelated"),
    [
        ("发布时间是每周一上午。", "发布时间改为每周四上午。", "发布需要两个人批准。"),
        ("リリースは月曜日に行います。", "リリースは木曜日に行います。", "テストは自動で実行します。"),
        ("배포는 월요일에 진행합니다.", "배포는 이제 목요일에 진행합니다.", "회의록은 위키에 적습니다."),
        ("Use tabs for indentation.", "Use spaces for indentation.", "Use rebase for merging."),
        ("Alice owns billing.", "Bob owns billing.", "Carol audits billing."),
        ("We use npm for packages.", "We use pnpm, not npm.", "We use Redis for caching."),
        ("The queue listens on port 5672.", "Queue port: 5673", "The proxy listens on port 8080."),
    ],
)
def test_an_update_is_told_from_another_fact_in_a_space_of_two_notes(memory, old, new, unrelated):
    memory.write("old", old)
    assert named(memory.write("unrelated", unrelated)) == []
    assert named(memory.write("new", new)) == ["old"]


@sqlite_only
@pytest.mark.parametrize("filler", [1, 1500])
def test_one_line_of_a_longer_note_is_quoted_and_scores_lower(memory, filler):
    memory.write("handbook", "Badges are collected at the front desk.\n" * filler + MONDAY + ".\nLunch is free.")
    (hit,) = memory.write("new", THURSDAY).similar
    assert hit.snippet == MONDAY + "."
    assert hit.score < 0.9


@sqlite_only
def test_what_is_appended_to_a_long_note_is_compared(memory):
    memory.write("day", MONDAY)
    assert named(memory.write("handbook", "Badges are collected at the front desk.\n" * 1500)) == []
    assert named(memory.append("handbook", THURSDAY)) == ["day"]


@sqlite_only
@pytest.mark.parametrize("text", ["!!!", "the of and", "42", "🙂", "a\0b", "語" * 500, "# Heading"])
def test_a_text_with_hardly_any_words_matches_only_itself(memory, text):
    memory.write("day", MONDAY)
    assert named(memory.write("first", text)) == []
    assert named(memory.write("second", text)) == ["first"]


@reads("database_steps", "text")
def database_steps(session, text: str) -> int:
    steps, spaces = [], [session.home]
    session.db.connection.set_progress_handler(lambda: steps.append(1), 10)
    similar(session.db, spaces, Content("knowledge/new.md", body=text.encode()), None)
    session.db.connection.set_progress_handler(None, 0)
    return len(steps)


@sqlite_only
@pytest.mark.slow
def test_the_work_stops_growing_with_the_space_and_a_rare_word_still_finds_an_old_note(memory):
    memory.write("old", "Kestrel releases go out on Monday")
    steps = []
    for start in (0, 150, 300):
        for number in range(start, start + 150):
            memory.write(f"note-{number}", f"Team t{number} releases go out when ready")
        steps.append(memory._client.call(database_steps, THURSDAY))
    assert 0 < steps[-1] <= steps[0] * 1.1
    assert named(memory.write("new", "Kestrel releases now go out on Thursday"))[0] == "old"
