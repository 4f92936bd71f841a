"""Dates as users type them, in flags and in questions."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from wellkept.model import times
from wellkept.text.dates import period_in

NOW = datetime(2026, 12, 29, 15, tzinfo=UTC)  # A Tuesday.


@pytest.fixture
def zone():
    """Sets the zone of this process, and of those that it starts."""
    with pytest.MonkeyPatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), time.tzset())
    time.tzset()


@pytest.mark.stores("sqlite", "server")
@pytest.mark.parametrize("day", ["2026-03-02", "20260302", "2 March 2026", "2026/03/02"])
def test_a_date_is_the_users_whole_day(memory, quick, zone, day):
    zone("JST-9")
    moments = ["2026-03-01T14:59Z", "2026-03-01T15:00Z", "2026-03-02T14:59Z", "2026-03-02T15:00Z"]
    memory.log("t", [{"id": it, "text": f"Kiln {it}", "time": moment} for it, moment in enumerate(moments)])
    found = quick.json("search", "kiln", "--since", day, "--until", day, "--space", "shop")["items"]
    assert sorted(it["snippet"][-1] for it in found) == ["1", "2"]
    assert len(memory.search("kiln", since="2026-03-02T00:00", until="2026-03-02 23:58")) == 1


@pytest.mark.stores("sqlite", "server")
@pytest.mark.parametrize("name", ["<+14>-14", "<-12>12"])
def test_what_expires_today_lasts_through_today(store, memory, quick, zone, name):
    zone(name)
    today = (times.now().astimezone() + timedelta(minutes=5)).date()  # So that midnight cannot come in between.
    midnight = datetime.combine(today + timedelta(1), datetime.min.time()).astimezone()
    quick.text("write", "by-command", "--body", "Kiln.", "--expires", today, "--space", "shop")
    memory.write("by-method", "Kiln hot.", expires=str(today))
    memory.write("reaffirmed", "Kiln cold.", expires="2020-01-01")
    assert "(expired)" in quick.text("list", "--space", "shop")
    memory.reaffirm("reaffirmed", expires=str(today))
    assert [it.expires for it in memory.search("kiln")] == [midnight] * 3
    assert store.create_token("owner", expires=str(today)).expires == midnight
    assert times.last_day(midnight) == today


@pytest.mark.stores("sqlite", "server")
@pytest.mark.parametrize("name", ["<+14>-14", "<-12>12"])
def test_as_of_a_date_is_as_of_the_end_of_the_users_day(memory, zone, name):
    zone(name)
    memory.remember("Kiln.")
    day = memory.list()[0].updated_at.astimezone().date()
    assert [len(memory.list(as_of=str(it))) for it in (day - timedelta(1), day)] == [0, 1]


def test_a_day_follows_the_clocks_when_they_change(zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    edges = [times.in_local_zone("2026-03-29", edge) for edge in ("start", "after")]
    assert edges == ["2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00"]


@pytest.mark.parametrize("text", ["20261225T090000Z", "2026-12-25T09Z", "20261225t1800+0900", "2026-12-25 09:00"])
def test_a_time_is_that_moment_however_it_is_spelt(text):
    moment = datetime(2026, 12, 25, 9, tzinfo=UTC)
    assert (times.parse_expiry(text), times.just_after(text)) == (moment, moment + timedelta(microseconds=1))


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("name", ["JST-9", "PST8"])
def test_the_ends_of_the_calendar_work_in_any_zone(memory, zone, name):
    zone(name)
    memory.write("kiln", "Kiln.", expires="9999-12-31")
    assert len(memory.search("kiln", since="0001-01-01", until="9999-12-31")) == 1


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what broke last month", "2026-11-01", "2026-11-30"),
        ("what broke in the last month", "2026-11-29", "2026-12-29"),
        ("this month", "2026-12-01", "2026-12-29"),
        ("last week", "2026-12-21", "2026-12-27"),
        ("over the past week", "2026-12-23", "2026-12-29"),
        ("this week", "2026-12-28", "2026-12-29"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("yesterday", "2026-12-28", "2026-12-28"),
        ("what did we ship in 2023?", "2023-01-01", "2023-12-31"),
        ("the summer of 2023", "2023-01-01", "2023-12-31"),
        ("the last week of May 2023", "2023-05-01", "2023-05-31"),
        ("a timeout of 2000 ms on 3 March", "2026-03-03", "2026-03-03"),
        ("in March, 2000 ms was enough", "2026-03-01", "2026-03-31"),
    ],
)
def test_a_question_names_a_period(question, first, last):
    period = period_in(question, NOW)
    assert (str(period.start.date()), str((period.end - timedelta(1)).date())) == (first, last)


@pytest.mark.parametrize(
    "question",
    [
        "does it answer in 2000 ms",
        "a timeout of 2000",
        "the last 2000 lines",
        "split in 2048 chunks",
        "in 1920 px",
        "in 2000.5 seconds",
        "done in 1999 requests",
        "step 2 may be slow",
        "the last week of the sprint",
    ],
)
def test_a_number_that_is_an_amount_is_no_date(question):
    assert period_in(question, NOW) is None


@pytest.mark.stores("sqlite")
def test_a_files_last_day_is_the_users_too(memory, quick, zone, tmp_path):
    zone("<-08>8")
    (file := tmp_path / "sale.md").write_text("---\nexpires: 2099-01-02\n---\nHalf price.\n")
    quick.text("write", "sale", "--from-file", file, "--space", "shop")
    assert memory.read("sale").expires == datetime(2099, 1, 3, 8, tzinfo=UTC)


def test_today_is_the_users_and_a_zone_may_be_named(zone, monkeypatch):
    zone("<+14>-14")
    monkeypatch.setattr(times, "now", lambda: NOW)
    assert times.in_local_zone("Today", "after") == "2026-12-31T00:00:00+14:00"
    assert times.parse_time("2026-12-29 15:00 UTC") == NOW
