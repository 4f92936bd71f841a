import pytest

import wellkept

FINDS = [
    ("烤箱每天早上预热", ["烤箱", "预热", "什么时候预热烤箱？"]),
    ("小麦粉は火曜日に届きます", ["小麦粉", "火曜日"]),
    ("반죽은 냉장고에서 숙성합니다", ["냉장고"]),
    ("ร้านเปิดทุกวันจันทร์", ["วันจันทร์"]),
    ("Поставщики привозят муку", ["поставщик"]),
    ("يُخبز الخبز صباحا", ["الخبز"]),
    ("रोटी सुबह बनती है", ["रोटी"]),
    ("הלחם נאפה בבוקר", ["הלחם"]),
    ("La crème brûlée, Straße 4", ["creme brulee", "STRASSE"]),
    ("Use a roll-back with tox.ini", ["roll-back", "rollback", "tox.ini", "tox"]),
    ("The till is written in C++", ["C++", "which language is our till written in, anyway?"]),
    ("Call parseInvoiceDate first", ["invoice", "parseInvoiceDate"]),
    ("Who's minding key:value pairs", ["who's minding?", "key:value", '"pairs']),
]


def found(memory, query, **options):
    return [hit.path for hit in memory.search(query, **options)]


def test_a_note_is_found_in_any_script_and_through_punctuation(memory):
    paths = [memory.write(f"n{n}", text).path for n, (text, _) in enumerate(FINDS)]
    wanted = {query: [path] for path, (_, queries) in zip(paths, FINDS, strict=True) for query in queries}
    assert {query: found(memory, query)[:1] for query in wanted} == wanted


@pytest.mark.stores("sqlite", "postgres")  # A request cannot carry half a character.
def test_no_query_is_a_syntax_error(memory):
    memory.write("a", "Do NOT overmix.")
    for query in (
        "",
        " ",
        "*",
        '"',
        "(",
        "%",
        "_",
        "\\",
        "'; --",
        ":limit",
        "\x00",
        "\ud800",
        "NEAR(x y)",
        "字" * 9000,
    ):
        assert found(memory, query) == []
    assert found(memory, "NOT") == ["knowledge/a.md"]


def test_a_match_deep_in_a_long_note_is_found_and_shown_after_edits_before_it(memory):
    filler = "".join(f"Paragraph {n} is about ordinary things.\n\n" for n in range(600))
    memory.write("manual", f"Start.\n{filler}The fuse box is behind the pantry.\n\n{filler}")
    memory.edit("manual", "Start.", "A much longer opening. " * 30)
    (hit,) = memory.search("where is the fuse box?")
    assert "behind the pantry" in hit.snippet
    assert len(hit.snippet) < 400


def test_labels_are_searched_too(memory):
    memory.write("pantry/shelf", "Text.", title="Cinnamon", description="Nutmeg", refs=["table:spices"])
    assert all(found(memory, word) for word in ("pantry", "cinnamon", "nutmeg", "spices"))


def test_the_index_follows_edits_deletes_and_restores(memory):
    memory.remember("Apples are in season.", path="fruit")
    memory.edit("fruit", "Apples", "Pears")
    assert (found(memory, "apples"), found(memory, "pears")) == ([], ["knowledge/fruit.md"])
    memory.delete("fruit")
    assert found(memory, "pears") == []
    memory.restore("fruit")
    assert found(memory, "pears") == ["knowledge/fruit.md"]


def test_filters_apply_before_the_limit(store, memory):
    memory.write("ops/faint", "Many other words surround this one mention of yeast.", kind="feedback")
    for space in (memory, store.space("other", create=True)):
        for n in range(4):
            space.write(f"yeast-{n}", "Yeast, yeast, yeast.")
    for narrowed in ({"prefix": "ops"}, {"kind": "feedback"}):
        assert found(memory, "yeast", limit=1, **narrowed) == ["knowledge/ops/faint.md"]
    assert [hit.space for hit in memory.search("yeast")] == ["shop"] * 5


def test_each_database_answers_as_sqlite_does(memory, tmp_path):
    def answers(space):
        for n, (text, _) in enumerate(FINDS):
            space.write(f"n{n}", f"{text} {'shared ' * (n % 3)}")
        queries = ["shared", *(f"{query} shared" for _, queries in FINDS for query in queries)]
        return [[(hit.path, hit.score, hit.snippet) for hit in space.search(query)] for query in queries]

    with wellkept.open(tmp_path / "plain") as plain:
        assert answers(memory) == answers(plain.space("shop", create=True))
