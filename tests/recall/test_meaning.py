"""What search finds with the default model."""

import pytest

import wellkept

pytestmark = pytest.mark.usefixtures("default_model")

NOTES = {
    "van": "The delivery van is repaired at the garage on Mill Lane.",
    "wages": "Salaries are transferred on the last Friday of each month.",
    "nuts": "Walnut loaves are baked apart, because some customers are allergic.",
    "oven": "The oven is heated to 240 degrees before the first batch.",
    "till": "The till crashes with E4012 when its paper roll is empty.",
    "rest": "The bakery is shut for the whole of August.",
}
# No question shares a term with its answer.
PARAPHRASES = {
    "who fixes our truck?": "van",
    "when do employees get paid?": "wages",
    "how hot should the stove be?": "oven",
}
TRUCK = "who fixes our truck?"


def fill(memory):
    for slug, text in NOTES.items():
        memory.write(slug, text)
    memory.index()
    return memory


def found(memory, query, **options):
    return [hit.path.rpartition("/")[2].removesuffix(".md") for hit in memory.search(query, **options)]


def say(memory, thread, *turns, time="2025-03-02T10:00Z"):
    messages = [
        {"id": f"{thread}{n}", "speaker": who, "text": text, "time": time} for n, (who, text) in enumerate(turns)
    ]
    memory.log(thread, messages)
    memory.index()


def test_a_paraphrase_and_an_identifier_are_found(memory):
    fill(memory)
    wanted = PARAPHRASES | {"E4012": "till"}
    assert {query: found(memory, query)[:1] for query in wanted} == {query: [it] for query, it in wanted.items()}
    hits = memory.search(TRUCK)
    assert (hits.mode, hits.notice) == ("hybrid", None)


def test_a_question_with_no_answer_finds_next_to_nothing(memory):
    fill(memory)
    questions = ["who painted the Sistine Chapel?", "how do I rotate a TLS certificate?", "what do penguins eat?"]
    assert sum(len(memory.search(question)) for question in questions) <= 1


def test_a_hit_in_a_long_note_shows_its_passage(memory):
    chapters = [f"# Shelf {n}\n" + "Flour sacks are stacked by date and weighed on arrival. " * 9 for n in range(6)]
    chapters.insert(4, f"# Transport\n{NOTES['van']}\n" + "The van carries forty crates. " * 12)
    memory.write("manual", "\n\n".join(chapters))
    (hit,) = memory.search(TRUCK)
    assert "garage on Mill Lane" in hit.snippet
    assert "Flour" not in hit.snippet


def test_the_shares_of_an_explanation_make_up_the_score(memory):
    hits = fill(memory).search("when is the oven heated?", explain=True)
    assert hits[0].explain["meaning"] > 0 < hits[0].explain["keywords"]
    assert [sum(hit.explain.values()) for hit in hits] == pytest.approx([hit.score for hit in hits], abs=0.01)
    assert memory.search("oven")[0].explain is None


def test_filters_and_permissions_apply_before_the_cut(store, team):
    """Better matches, more than a search has candidates, must not crowd out the one that is asked for."""
    crowd = [{"id": n, "text": "Who fixes our truck?", "time": "2025-06-01T12:00Z"} for n in range(70)]
    store.space("secret", create=True).log("crowd", crowd)
    team.owner.write("van", NOTES["van"])
    team.bot.write("proposed", "Ines fixes our truck.")
    team.owner.write("rumour", "Omar fixes our truck.", untrusted=True)
    team.owner.index()
    assert found(team.reader, TRUCK) == ["van"]

    below = store.space("acme/north", create=True)
    below.log("crowd", crowd)
    below.log("old", [{"id": "early", "text": NOTES["van"], "time": "2024-01-31T18:00Z"}])
    below.write("fleet/typed", NOTES["van"], kind="reference", refs=["file:fleet.py"])
    below.add_member("driver", "contributor")
    store.acting_as("driver").space("acme/north").write("kv/mine.md", NOTES["van"])
    below.index()
    for narrowed, wanted in [
        ({"within": "acme"}, {"van"}),
        ({"section": "kv"}, {"mine"}),
        ({"prefix": "fleet"}, {"typed"}),
        ({"kind": "reference"}, {"typed"}),
        ({"ref": "file:fleet.py"}, {"typed"}),
        ({"author": "driver"}, {"mine"}),
        ({"until": "2024-01-31"}, {"early"}),
        ({"since": "2025-06-02"}, {"van", "typed", "mine"}),
    ]:
        assert set(found(below, TRUCK, limit=len(wanted), **narrowed)) == wanted, narrowed
    with pytest.raises(wellkept.WellkeptError):
        team.reader.search(TRUCK, within="secret")


def test_the_speaker_that_a_question_names_comes_first(memory):
    say(memory, "a", ("Ines", "I adopted a kitten."))
    say(memory, "b", ("Omar", "I adopted a kitten."))
    assert [found(memory, f"which pet does {name} have?")[:1] for name in ("Ines", "Omar")] == [["a0"], ["b0"]]


def test_the_date_that_a_question_names_comes_first(memory):
    say(memory, "spring", ("Ines", "We went hiking in the hills."), time="2025-04-12T10:00Z")
    say(memory, "autumn", ("Ines", "We went hiking by the coast."), time="2025-10-03T10:00Z")
    firsts = [found(memory, f"where did Ines hike in {month} 2025?")[0] for month in ("April", "October")]
    assert firsts == ["spring0", "autumn0"]


def test_a_reply_is_found_by_the_question_before_it(memory):
    say(memory, "a", ("Omar", "Which instrument did you learn as a child?"), ("Ines", "The one my aunt left me."))
    say(memory, "b", ("Omar", "Which bicycle do you ride to work?"), ("Ines", "The one my aunt left me."))
    assert "a1" in found(memory, "which instrument did Ines learn?", limit=2)
    assert "b1" in found(memory, "which bicycle does Ines ride?", limit=2)


def test_a_script_that_the_model_cannot_read_is_searched_by_keyword(memory):
    memory.write("preheat", "烤箱每天早上预热")
    memory.write("flour", "面粉星期二送到")
    hits = memory.search("什么时候预热烤箱？")
    assert ([hit.path for hit in hits], hits.mode) == (["knowledge/preheat.md"], "keyword")
    assert "multilingual" in hits.notice


@pytest.mark.parametrize("new_location", ["postgres"], indirect=True)
def test_postgres_ranks_as_sqlite_does(memory, tmp_path):
    def answers(space):
        say(fill(space), "a", *(("Ines", text) for text in NOTES.values()))
        hits = [hit for query in [*PARAPHRASES, "what did Ines say of bread?"] for hit in space.search(query)]
        return [(hit.path, hit.snippet) for hit in hits], [hit.score for hit in hits]

    with wellkept.open(tmp_path / "plain") as plain:
        (ours, scores), (theirs, their_scores) = answers(memory), answers(plain.space("shop", create=True))
    assert ours == theirs != []
    assert scores == pytest.approx(their_scores, abs=0.01)


def test_among_a_few_notes_a_loose_match_is_the_one_hit_and_a_stray_question_has_none(memory):
    for text in ("The user prefers dark mode.", "Dana is allergic to peanuts.", "Invoices close on day 27."):
        memory.remember(text)
    assert [it.snippet for it in memory.search("colour scheme")] == ["The user prefers dark mode."]
    assert memory.search("what is the capital of France?") == []


def test_hits_are_weak_when_no_note_answers_though_one_is_on_the_subject(memory):
    fill(memory)
    assert not memory.search("when are salaries paid?").weak
    assert not memory.search("E4012").weak
    hits = memory.search("what is the wifi password at the bakery?")
    assert ([it.path for it in hits], hits.weak) == (["knowledge/rest.md", "knowledge/nuts.md"], True)


def test_notes_and_messages_are_merged_by_how_well_each_answers(memory):
    say(fill(memory), "a", ("Ines", "I saw a van outside."), ("Omar", "My sister adopted a kitten."))
    assert found(memory, "where is the delivery van repaired?")[0] == "van"
    assert found(memory, "who adopted a kitten from the bakery?")[0] == "a1"
    hits = memory.search("van", explain=True)
    totals = sorted((sum(it.explain.values()) for it in hits), reverse=True)
    assert [it.score for it in hits] == pytest.approx(totals, abs=0.01)


def test_what_the_model_cannot_read_is_matched_by_keyword_alone(memory):
    for text in ("ฐานข้อมูลสำรองทุกคืน", "डेटाबेस का बैकअप हर रात होता है", "The dough is ready when the timer shows ✅."):
        memory.remember(text)
    fill(memory)
    for prompt in ("👍", "looks good 👍", "write a haiku about autumn"):
        assert memory.recall(prompt).items == ()
    assert "✅" in memory.search("✅")[0].snippet


def test_half_an_emoji_does_not_turn_off_the_model(memory):
    assert found(fill(memory), f"{TRUCK} \ud83d")[0] == "van"
    assert memory.search(TRUCK).mode == "hybrid"
