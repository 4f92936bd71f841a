"""A note that names a table or a file is found by that ref, with no tag."""

import pytest

from tests.support import Quick

pytestmark = pytest.mark.stores("sqlite", "postgres")


def finds(memory, ref, texts):
    with memory.batch() as batch:
        for number, text in enumerate(texts):
            batch.write(f"n{number}", text, title="Note")
    return {memory.read(it.id).body for it in memory.list(ref=ref)}


def test_a_table_is_named_in_full_or_alone(store):
    named = {"sales.orders is big.", "Join ORDERS last.", 'See "sales"."orders".', "db.sales.orders", "orders.id"}
    others = {"hr.orders is not.", "orders_old is gone.", "An order is a row.", "back-orders", "See a/orders"}
    assert finds(store.space("db", create=True, kind="resource"), "table:sales.orders", named | others) == named


@pytest.mark.parametrize("table", ["order_items", "OrderItems", "t1", "a", "the", "größe", "注文"])
def test_a_table_may_have_any_name(store, table):
    text = f"Mind sales.{table} today."
    assert finds(store.space("db", create=True, kind="resource"), f"table:sales.{table}", [text, "Other."]) == {text}


def test_outside_a_resource_a_table_needs_its_tag(memory):
    memory.write("said", "We take orders by phone.")
    memory.write("tagged", "It is big.", refs=["table:sales.orders"])
    assert [it.path for it in memory.list(ref="table:sales.orders")] == ["knowledge/tagged.md"]


def test_a_file_is_named_by_any_ending_of_its_path(memory):
    named = {"Edit src/pay/retry.py.", "`retry.py` is slow.", "pay/retry.py:12", "./src/pay/retry.py", r"pay\retry.py"}
    others = {"mail/retry.py", "test_retry.py", "retry.pyc", "retry.py.bak", "Retry it in py."}
    assert finds(memory, "file:src/pay/retry.py", named | others) == named


def test_tags_and_mentions_come_together_and_follow_edits(store, memory):
    memory.write("tagged", "Slow.", refs=["file:src/**"])
    memory.write("said", "app.py is slow.")
    memory.write("gone", "app.py is old.")
    memory.delete("gone")
    store.space("other", create=True).write("away", "app.py is ours.")
    listed = Quick().text("list", "--space", "shop", "--ref", "file:src/app.py")
    assert [it for it in ("tagged", "said", "gone", "away") if it in listed] == ["tagged", "said"]
    memory.write("said", "It is quick now.", title="Quick")
    assert len(memory.list(ref="file:src/app.py")) == 1


def test_an_odd_ref_finds_nothing(store):
    memory = store.space("db", create=True, kind="resource")
    memory.remember("sales.orders is in app.py.")
    for ref in ("table:", "table:.", "table:(", "file:", "file:/", "file:[", "table:" + "a." * 200, "file:.*"):
        assert not memory.list(ref=ref), ref
