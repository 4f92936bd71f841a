"""Moving a space in the web app, and links from before."""

import re

from wellkept.cli.example import SPACE


def test_an_owner_sees_what_changes_and_moves_the_space_and_old_links_work(site, checkout, browse):
    site.local.space("north", create=True).add_member("nils", "reader")
    page = browse(path=f"/settings/policy?space={SPACE}").page
    page.get_by_role("link", name="Move…").click()
    page.get_by_label("New name").fill("north/till")
    page.get_by_role("button", name="Show what would change").click()
    assert re.search(r"none\s+→\s+reader", page.get_by_role("listitem").filter(has_text="nils").inner_text())
    assert checkout.info().name == SPACE

    page.get_by_role("button", name="Move the space").click()
    page.get_by_text("The old name keeps leading here").wait_for()
    assert checkout.info().name == "north/till"
    page.goto(f"{site.url}/note?space={SPACE}&path=basket-tests")
    assert checkout.read("basket-tests").title in page.inner_text("main")
    assert "north/till" in page.inner_text(".switcher summary")
