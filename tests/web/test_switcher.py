"""The switcher, when there are more spaces than it has room for."""

import pytest
from playwright.sync_api import expect

from wellkept.web import spaces


@pytest.fixture
def many(site):
    for number in range(spaces.PAGE + 20):
        site.local.space(f"zoo/pen-{number:03}", create=True)


def test_without_scripts_it_leads_to_a_list_that_is_paged_and_filtered(many, plain):
    owner = plain()
    home = owner.page("/", space="zoo/pen-050").text
    assert home.count('title="zoo/pen-') == 1 + spaces.CHOICES
    assert 'action="/spaces"' in home
    assert "All spaces" in home

    def rows(who=owner, **query):
        return who.page("/spaces", **query).text.count("data-row")

    assert "cursor=zoo/pen-099" in owner.page("/spaces", q="PEN").text
    assert (rows(q="pen"), rows(q="pen", cursor="zoo/pen-099"), rows(q="pen-11")) == (spaces.PAGE, 20, 10)
    assert rows(plain("tomas"), q="pen") == 0


def test_typing_finds_a_space_that_was_not_listed(many, browse):
    tab = browse()
    tab.find(".switcher summary").click()
    field = tab.find(".switcher input[type=search]")
    field.fill("nowhere")
    tab.sees("No space has that", ".switcher")
    field.fill("pen-117")
    expect(tab.find("#choices a")).to_have_count(1)
    tab.follow("zoo/pen-117 project")
    tab.sees("zoo/pen-117", ".switcher summary")
