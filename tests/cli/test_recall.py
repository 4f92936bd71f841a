"""`wellkept recall`: what an agent would be given with a prompt."""

import pytest

FACT = "The marzipan service restarts every Sunday."
PROMPT = "When does the marzipan service restart?"


@pytest.fixture
def shop(shop):
    shop.write("marzipan", FACT)
    shop.write("kiln", "The nougat kiln is fired at a temperature of 140 degrees.")
    shop.write("invoices", "Invoices close on day 27.")
    shop.write("vans", "Delivery vans are washed at the depot.")
    shop.write("flour", "Rye flour comes from the mill in Harlow.")
    return shop


def paths(result):
    return [it["path"] for it in result["items"]]


def test_it_prints_the_text_that_an_agent_is_given(quick, shop):
    shown = quick.text("recall", PROMPT)
    assert FACT in shown
    assert shown.strip() == shop.recall(PROMPT).text.strip()
    assert quick.text("recall", *PROMPT.split()) == shown


def test_json_is_one_object_with_the_hits_and_the_text(quick, shop):
    result = quick.json("recall", PROMPT)
    assert paths(result) == ["knowledge/marzipan.md"]
    assert result["text"] == shop.recall(PROMPT).text


def test_a_prompt_that_no_note_bears_on_gets_nothing_and_is_no_failure(quick, shop):
    result = quick.json("recall", "Write a sonnet about penguins.")
    assert (result["items"], result["text"]) == ([], "")
    assert quick.text("recall", "Write a sonnet about penguins.") == "No note bears on this.\n"


def test_a_limit_keeps_the_best_notes_and_cuts_the_text_too(quick, shop):
    shop.write("warning", "Tell the bakers before the marzipan service restarts.")
    best, second = paths(quick.json("recall", PROMPT))
    limited = quick.json("recall", PROMPT, "--limit", 1)
    assert paths(limited) == [best]
    assert second.removeprefix("knowledge/").removesuffix(".md") not in limited["text"]
    assert quick.error("recall", PROMPT, "--limit", 0)["code"] == "invalid"


def test_explain_shows_each_signals_share(quick, shop):
    assert quick.json("recall", PROMPT)["items"][0]["explain"] is None
    shares = quick.json("recall", PROMPT, "--explain")["items"][0]["explain"]
    assert max(shares, key=shares.get) in quick.text("recall", PROMPT, "--explain")


def test_a_notice_goes_to_standard_error_and_not_into_the_text(quick, shop):
    done = quick.run("recall", PROMPT)
    assert ("keyword only" in done.stderr, "keyword only" in done.stdout) == (True, False)


@pytest.mark.stores("sqlite")
def test_the_real_command_recalls_with_the_model(default_model, cli, shop):
    cli.text("reindex")
    result = cli.json("recall", PROMPT)
    assert (result["mode"], paths(result)[0]) == ("hybrid", "knowledge/marzipan.md")
