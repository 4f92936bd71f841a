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


FORMS = [
    ("Deployments wait for a green build.", ["depl", "deploym"]),
    ("Authentication uses passkeys.", ["auth"]),
    ("Die Rechnung geht an das Haus.", ["Rechnungen", "Häuser", "Wohin schicken wir eigentlich alle Rechnungen?"]),
    ("Wir sichern die Datenbanken nachts.", ["Datenbank"]),
    ("Новый сервер стоит в подвале.", ["новая", "серверов"]),
    ("Enviamos las facturas cada lunes.", ["factura", "enviar", "facturación"]),
    ("Les chevaux mangent tôt.", ["cheval"]),
    ("Avain on toimistossa.", ["toimisto", "toimistosta"]),
    ("Kitaplar rafta duruyor.", ["kitaplardan"]),
    ("Fakturorna skickas sent.", ["fakturor"]),
]


@pytest.mark.parametrize(("text", "queries"), FORMS)
def test_a_word_is_found_by_its_beginning_and_by_its_other_forms(memory, text, queries):
    memory.write("other", "The oven is heated first, and the dough rests.")
    path = memory.write("n", text).path
    assert {query: found(memory, query) for query in queries} == {query: [path] for query in queries}


def test_the_word_itself_comes_before_those_that_it_begins(memory):
    memory.write("a", "Our auth is simple.")
    memory.write("b", "Our authentication is simple.")
    assert found(memory, "auth") == ["knowledge/a.md", "knowledge/b.md"]


def test_a_number_does_not_find_those_that_it_begins(memory):
    memory.write("a", "Error E4012 means port 54331.")
    assert found(memory, "E401") == found(memory, "5433") == []


def test_a_word_for_a_time_reorders_messages_and_not_notes(memory):
    memory.write("old", "The oven is cleaned with soda.", title="Oven cleaning")
    memory.write("new", "Someone once left a tray near the oven.")
    scores = [
        [(hit.path, hit.explain["date"]) for hit in memory.search(query, explain=True)]
        for query in ("oven cleaning", "oven cleaning today")
    ]
    assert scores[0] == scores[1] == [("knowledge/old.md", 0), ("knowledge/new.md", 0)]
    text = "I cleaned the oven."
    memory.log("talk", [{"id": "now", "text": text}, {"id": "then", "text": f"{text} {text}", "time": "2020-01-01"}])
    assert found(memory, "who cleaned the oven today?", section="chat")[0] == "chat/talk/now.md"


def test_hits_that_have_few_of_the_words_are_weak(memory):
    memory.write("a", "The oven is heated first.")
    assert [memory.search(query).weak for query in ("oven", "which electrician rewired the oven?")] == [False, True]
