"""Which notes a prompt brings, by meaning and by keyword alone."""

import pytest

from wellkept.memory.retrieval import context, recall

FACTS = {
    "staging": "The staging database listens on port 5433.",
    "refunds": "Refunds above 500 euros need approval from finance.",
    "tests": "Run the tests with pytest before you commit a change.",
    "deploys": "Deploys happen on Tuesdays.",
    "holidays": "The office is shut in August.",
}
PASTED = "".join(f"at frame{number} in module{number}.js\n" for number in range(2000))
UNRELATED = ["", "yes", "ok, do it", "write a haiku about autumn", "make the button blue", PASTED, "\0 ' %"]


@pytest.fixture(params=["keyword", "meaning"])
def either_way(request):
    if request.param == "meaning":
        request.getfixturevalue("default_model")


def fill(memory, others=0):
    with memory.batch() as batch:
        for slug, fact in FACTS.items():
            batch.write(slug, fact)
        for number in range(others):
            batch.write(f"service-{number}", f"Service s{number} keeps its database in region r{number % 7}.")
    memory.index()


def slugs(hits):
    return [hit.path.rpartition("/")[2].removesuffix(".md") for hit in hits]


def brought(memory, prompt, **options):
    return slugs(memory.recall(prompt, **options).items)


@pytest.mark.parametrize("others", [0, 200])
def test_a_prompt_brings_what_bears_on_it_or_nothing_in_a_space_of_any_size(either_way, memory, others):
    fill(memory, others)
    assert brought(memory, "what port is the staging database on") == ["staging"]
    assert brought(memory, "staging port?") == ["staging"]
    assert [memory.recall(prompt).text for prompt in UNRELATED] == [""] * len(UNRELATED)


def test_the_only_note_of_a_space_is_brought(either_way, memory):
    memory.write("staging", FACTS["staging"])
    assert (brought(memory, "staging port?"), brought(memory, "make the button blue")) == (["staging"], [])


def test_one_of_many_notes_that_are_alike_is_brought(either_way, memory):
    fill(memory, 200)
    assert brought(memory, "which region is the database of service s17 in?")[0] == "service-17"


@pytest.mark.parametrize("form", ["It broke.\n{pasted}{request}", "{request}\n{pasted}"])
def test_a_request_is_found_at_either_end_of_a_pasted_page(either_way, memory, form):
    fill(memory)
    assert brought(memory, form.format(pasted=PASTED, request="Do refunds need approval?")) == ["refunds"]


def test_a_fact_is_brought_by_a_prompt_with_none_of_its_words(default_model, memory):
    fill(memory)
    found = memory.recall("a customer wants their money back")
    assert (slugs(found.items), found.mode, found.notice) == (["refunds"], "hybrid", None)
    assert FACTS["refunds"] in found.text


def test_without_the_model_recall_says_that_it_was_by_keyword(memory):
    fill(memory)
    found = memory.recall("staging port?")
    assert found.mode == "keyword"
    assert "WELLKEPT_EMBEDDINGS is off" in found.notice


def test_a_follow_up_is_read_with_the_prompt_before_it_and_a_new_request_is_not(either_way, memory):
    def after(previous, prompt):
        return slugs(map(memory.read, memory._client.call(recall.for_prompt, prompt, previous=previous).notes))

    fill(memory)
    previous = "Shall I point this script at the staging database port?"
    assert after(previous, "ok, do it") == ["staging"]
    assert "refunds" in after(previous, "Do refunds need approval?")
    assert after(previous, "Write a short haiku about autumn leaves, and put it on the landing page.") == []


def test_only_live_knowledge_is_brought(team):
    fact = FACTS["staging"]
    team.bot.write("proposed", fact)
    team.owner.write("rumour", fact, untrusted=True)
    team.owner.write("expired", fact, expires="2020-01-01")
    team.owner.write("kv/scratch.md", fact)
    team.owner.log("talk", [{"id": 1, "text": fact}])
    assert brought(team.reader, "what port is the staging database on") == []
    team.owner.write("staging", fact)
    assert brought(team.reader, "what port is the staging database on") == ["staging"]


def test_a_long_note_is_found_by_its_subject_and_excerpted(either_way, memory):
    memory.write("kafka", "Consumers lag after a rebalance.\n\n" * 100, title="Kafka retention")
    found = memory.recall("what is our Kafka retention?")
    assert "> Consumers lag" in found.text
    assert len(found.text) < 700


def test_what_a_prompt_brings_is_small_and_within_its_limit(memory):
    for number in range(6):
        memory.write(f"note-{number}", f"Alphabet{number} betatron{number} gammaray{number}. " * 30)
    prompt = "\n".join(f"alphabet{n} betatron{n} gammaray{n}?" for n in range(6))
    assert [len(brought(memory, prompt, **limit)) for limit in ({}, {"limit": 1}, {"limit": 5})] == [3, 1, 5]
    assert len(memory._client.call(recall.for_prompt, prompt).text.encode()) <= context.RECALL_SIZE


def test_the_shares_of_an_explanation_make_up_the_score(either_way, memory):
    fill(memory)
    (hit,) = memory.recall("staging port?", explain=True).items
    assert hit.explain["keywords"] > 0
    assert sum(hit.explain.values()) == pytest.approx(hit.score, abs=0.01)
