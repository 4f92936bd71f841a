"""The LangGraph store, beside LangGraph's own `InMemoryStore`."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from random import Random
from uuid import UUID

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

import wellkept
from tests.guards.keys import SHAPES, made_up_key, samples
from tests.support import quick_first
from wellkept.guards.credentials import find_credentials
from wellkept.integrations.langgraph import WellkeptStore
from wellkept.memory.retrieval.search import MAX_HITS

pytestmark = pytest.mark.stores("sqlite")
everywhere = pytest.mark.stores("sqlite", "server")

LABELS = ["users", "Users", "a/b", "a", "a_b", "a-b", "a%2Fb", "shop:x", "con", " ", "*", "é", "e\u0301", "ß", "ss"]
LABELS += [
    "面包" * 200,
    "untrusted",
    "line\nbreak",
    'q"\\n',
    "\u202e",
    "\ud800",
    "note",
    "token",
    "API key",
    "password",
]
KEYS = [*LABELS, "", ".", "..", "a.txt", ".hidden", "nul\0", "k" * 5000, str(UUID(int=7**45))]
KEYS += [f"{word} {n}" for word in ("API key", "password", "token") for n in (564, 594)]
FILTERS = [None, {}, {"n": 1}, {"n": {"$gt": 0, "$lte": 2}}, {"n": {"$ne": 2}}, {"n": {"$gte": "2"}}, {"absent": None}]
FILTERS += [{"n": {"$lt": 2}, "in": {"flag": True}}, {"tags": ["a"]}, {"tags": {"$eq": []}}, {"in": {}}]


def plain(items):
    return sorted((it.namespace, it.key, repr(it.value)) for it in items if it)


@pytest.mark.parametrize(("new_location", "seed"), quick_first(("sqlite", 1), ("server", 2)), indirect=["new_location"])
def test_generated_operations_agree_with_langgraphs_own_store(memory, seed):
    ours, theirs, random, found = WellkeptStore(memory), InMemoryStore(), Random(seed), 0
    stem = tuple(random.choices(LABELS, k=40))
    namespaces = [stem[:depth] + tuple(random.choices(LABELS, k=more)) for depth in (1, 2, 9, 40) for more in (0, 1)]
    places = [(random.choice(namespaces), random.choice(KEYS)) for _ in range(14)]

    def put():
        value = {"n": random.randrange(4), "in": {"flag": random.random() < 0.5}, "text": random.choice(KEYS)}
        value["tags"] = random.sample(["a", "b"], random.randrange(3))
        return PutOp(*random.choice(places), random.choice([value, value, value, None]))

    for _ in range(45):
        ops = [random.choice([put(), GetOp(*random.choice(places))]) for _ in range(random.randrange(1, 6))]
        assert [plain([it]) for it in ours.batch(ops)] == [plain([it]) for it in theirs.batch(ops)]
        namespace = random.choice(namespaces)
        prefix, filter = namespace[: random.randrange(len(namespace) + 1)], random.choice(FILTERS)
        items = ours.search(prefix, filter=filter, limit=99)
        assert plain(items) == plain(theirs.search(prefix, filter=filter, limit=99))
        assert ours.search(prefix, filter=filter, offset=1, limit=2) == items[1:3]
        found += len(items)

        for empty in [name for name, held in theirs._data.items() if not held]:
            del theirs._data[empty]  # It goes on listing a namespace that was only read, or has been emptied.
        rules = {"prefix": random.choice([None, prefix, ("*", *namespace[1:2])]), "offset": random.randrange(2)}
        rules |= {"suffix": random.choice([None, namespace[-1:], ("*",) * 3]), "max_depth": random.choice([None, 2])}
        assert ours.list_namespaces(**rules, limit=4) == theirs.list_namespaces(**rules, limit=4)
    assert found > 20


@pytest.mark.parametrize("folder", ["kv/langgraph", "graph"])
def test_every_awkward_name_is_an_item_of_its_own(memory, folder):
    store = WellkeptStore(memory, folder=folder)
    places = [(("k",), key) for key in KEYS] + [((label,), "k") for label in LABELS]
    store.batch([PutOp(*place, {"n": n}) for n, place in enumerate(places)])
    got = store.batch([GetOp(*place) for place in places])
    assert [((it.namespace, it.key), it.value["n"]) for it in got] == [(it, n) for n, it in enumerate(places)]
    with pytest.raises(InvalidNamespaceError):
        store.batch([PutOp(("a.b",), "k", {})])


@everywhere
def test_a_query_is_ranked_by_wellkepts_search_within_namespace_and_filter(memory):
    store = WellkeptStore(memory)
    store.put(("users", "dana"), "food", {"text": "Allergies:\npeanuts", "sure": True})
    store.put(("users", "dana"), "guess", {"text": "Perhaps peanut oil too", "sure": False})
    store.put(("users", "dana"), "seat", {"text": "Window seats", "sure": True})
    store.put(("users", "Dana"), "food", {"text": "Loves peanuts", "sure": True})
    first, second = store.search(("users", "dana"), query="peanut allergy")
    assert (first.key, second.key, first.score > second.score) == ("food", "guess", True)
    assert [it.key for it in store.search(("users", "dana"), query="peanuts", filter={"sure": True})] == ["food"]


@pytest.mark.parametrize(
    ("filter", "keys"),
    [
        ({"user.access-level": "staff"}, ["flat", "nested"]),
        ({"user.home.floor": {"$gte": 2}}, ["nested"]),
        ({"user": {"home.floor": 2}}, ["nested"]),
        ({"user.access-level": {"$ne": "staff"}}, ["text"]),
        ({"user.access-level.more": "staff"}, []),
        ({"at": {"$gt": 2**60}}, ["flat"]),
        ({"at": {"$lt": 10**400}}, ["flat"]),
    ],
)
def test_a_filter_reads_dots_as_a_path_and_long_numbers_exactly(memory, filter, keys):
    store = WellkeptStore(memory)
    store.put(("a",), "nested", {"user": {"access-level": "staff", "home": {"floor": 2}}})
    store.put(("a",), "flat", {"user.access-level": "staff", "at": 2**60 + 1})
    store.put(("a",), "text", {"user": "dana"})
    assert sorted(it.key for it in store.search(("a",), filter=filter)) == keys


@everywhere
def test_no_query_finds_an_item_that_is_not_indexed_and_it_takes_no_others_place(memory):
    store = WellkeptStore(memory)
    store.put(("a",), "longer", {"text": "Peanuts are sold at the kiosk beside the station"})
    store.put(("a",), "peanuts", {"text": "Peanuts"}, index=False)
    assert [it.key for it in store.search(("a",), query="peanuts", limit=1)] == ["longer"]
    assert len(store.search(("a",))) == 2
    store.put(("a",), "peanuts", {"text": "Peanuts"})
    assert [it.key for it in store.search(("a",), query="peanuts")] == ["peanuts", "longer"]


@pytest.mark.slow
def test_a_query_reaches_items_past_the_most_that_are_ranked_and_says_so(memory, caplog):
    store, count = WellkeptStore(memory), MAX_HITS + 30
    store.batch([PutOp(("a",), f"k{n}", {"text": "Peanuts", "n": n}) for n in range(count)])
    assert len(store.search(("a",), query="peanuts", limit=MAX_HITS)) == MAX_HITS
    assert caplog.text == ""

    found = store.search(("a",), query="peanuts", limit=2 * count)
    assert sorted(it.value["n"] for it in found) == list(range(count))
    assert [it.score is None for it in found] == [False] * MAX_HITS + [True] * 30
    assert "ranks 1000 items at most" in caplog.text
    assert store.search(("a",), query="peanuts", offset=count - 1) == found[-1:]
    assert store.search(("a",), query="peanuts", filter={"n": found[-1].value["n"]}) == found[-1:]
    assert len(store.search(("a",), limit=2 * count)) == count


@everywhere
def test_a_put_that_waits_for_review_is_logged_and_not_served(team, caplog):
    store = WellkeptStore(team.owner, folder="knowledge/graph")
    store.put(("a",), "kept", {"n": 1})
    store.put(("a",), "dropped", {"n": 2})
    assert "is pending" in caplog.text
    assert (store.get(("a",), "kept"), store.search(())) == (None, [])
    store.delete(("a",), "dropped")
    (proposal,) = team.owner.pending()
    team.owner.confirm(proposal.path)
    assert (proposal.author, store.get(("a",), "kept").value) == ("langgraph", {"n": 1})


def test_a_refused_batch_keeps_nothing_and_a_put_can_be_undone(memory):
    store = WellkeptStore(memory)
    for key, value in [("k", {"text": f"see\n{made_up_key()}"}), (made_up_key(), {})]:
        with pytest.raises(wellkept.CredentialRefused):
            store.batch([PutOp(("a",), "fine", {}), PutOp(("a",), key, value)])
    with pytest.raises(wellkept.Invalid, match="not JSON"):
        store.put(("a",), "k", {"set": {1}})
    assert memory.list() == []
    store.put(("a",), "k", {"n": 1})
    store.put(("a",), "k", {"n": 2})
    memory.undo(memory.read("kv/langgraph/a/k.txt").run)
    assert store.get(("a",), "k").value == {"n": 1}


def test_a_note_that_a_person_saved_is_read_and_a_spoilt_one_is_named(store, memory, caplog):
    graph = WellkeptStore(memory)
    memory.write("kv/langgraph/a/saved.txt", '\ufeff["a", "saved"]\r\n{"n": 1}\r\n\r\n')
    memory.write("kv/langgraph/a/spoilt.txt", "Not JSON.")
    assert ([it.value for it in graph.search(())], graph.list_namespaces()) == ([{"n": 1}], [("a",)])
    assert "spoilt.txt" in caplog.text
    with pytest.raises(wellkept.Invalid, match=r"spoilt\.txt"):
        graph.get(("a",), "spoilt")
    assert WellkeptStore(store.space("shop/till", create=True)).get(("a",), "saved") is None


def test_deleting_one_item_from_many_threads_is_no_error(memory):
    store = WellkeptStore(memory)
    store.put(("a",), "k", {})
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: store.delete(("a",), "k"), range(6)))
    assert memory.list() == []


def test_a_graph_uses_it(memory):
    async def count(state, runtime):
        seen = await runtime.store.aget(("visits",), "dana")
        await runtime.store.aput(("visits",), "dana", now := {"n": seen.value["n"] + 1 if seen else 1})
        return now

    graph = StateGraph(dict).add_node(count).add_edge(START, "count").compile(store=WellkeptStore(memory))
    assert [asyncio.run(graph.ainvoke({})) for _ in range(2)] == [{"n": 1}, {"n": 2}]


def test_json_hides_no_credential_from_the_guard(memory):
    store = WellkeptStore(memory)
    texts = [max(it[1:], key=len) for it in samples(SHAPES, 1, 2)]
    quoting = [text for text in texts if '"' in text and find_credentials(text)]
    assert quoting
    for text in quoting:
        with pytest.raises(wellkept.CredentialRefused):
            store.put(("a",), "k", {"text": text})
