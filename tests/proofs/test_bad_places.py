"""A full disk, a read-only folder and a lost connection: the error is true, reads go on, and nothing is harmed."""

import os
import resource
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

import wellkept
from tests import servers
from tests.proofs.forks import apart, forked
from tests.proofs.relay import relay_to
from tests.support import Quick
from wellkept.local.backup import back_up
from wellkept.store.db import migrate

FACT = "The van leaves at seven."
DOUBT = "may have been made"
NOBODY = 65534
cli = Quick()


def fill(place):
    with wellkept.open(place) as store:
        store.space("shop", create=True).write("van", FACT, pinned=True)
    return place


def reads_work(store):
    memory = store.space("shop")
    assert memory.read("van").body == memory.search("van")[0].snippet == FACT
    assert FACT in memory.brief().text
    assert store.verify().items == ()


def is_whole(place):
    """Gives the notes' paths."""
    with wellkept.open(place) as store:
        reads_work(store)
        assert store.space("shop").append("kv/after.md", ".").status == "live"
        return sorted(it.path for it in store.space("shop").list("knowledge"))


class SmallDisk:
    def __init__(self, root):
        self.root = root

    @contextmanager
    def leaving(self, room):
        with suppress(OSError), (self.root / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(1 << 16))
        os.truncate(self.root / "ballast", (self.root / "ballast").stat().st_size - room)
        try:
            yield
        finally:
            (self.root / "ballast").unlink()


class FileLimit(SmallDisk):
    """No file may grow past a size. It binds the whole process, so it is only for a fork."""

    @contextmanager
    def leaving(self, room):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(params=[pytest.param("tmpfs", marks=pytest.mark.root), "file limit"])
def disk(request, tmp_path):
    (root := tmp_path / "disk").mkdir()
    if request.param == "file limit":
        yield FileLimit(root)
        return
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", root], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield SmallDisk(root)
    finally:
        subprocess.run(["umount", root], check=True)


@pytest.mark.parametrize("room", [40_000, 300_000, 900_000])
def test_a_disk_that_fills_refuses_the_write_keeps_the_rest_and_needs_no_restart(disk, room):
    place = fill(disk.root / "store")

    def work():
        with wellkept.open(place) as store:
            memory, kept = store.space("shop"), ["knowledge/van.md"]
            with disk.leaving(room):
                with pytest.raises(wellkept.Unavailable, match="disk has room") as failure:  # noqa: PT012
                    for n in range(1000):
                        kept.append(memory.write(f"n{n}", f"Crate {n}. " * 500).path)
                assert DOUBT not in failure.value.message
                reads_work(store)
            assert is_whole(place) == sorted(kept)
            assert memory.write("next", "There is room again.").status == "live"

    apart(work)


def test_a_store_on_a_full_disk_opens_for_reading(disk):
    place = fill(disk.root / "store")

    def work():
        with disk.leaving(0), wellkept.open(place) as store:
            reads_work(store)
            with pytest.raises(wellkept.Unavailable, match="disk has room"):
                store.space("shop").write("more", "No room.")

    apart(work)
    assert is_whole(place) == ["knowledge/van.md"]


def test_a_full_disk_never_hides_writes_that_a_crash_left_in_the_log(disk):
    place = fill(disk.root / "store")

    def crash():
        work.store = wellkept.open(place)  # It is never closed.
        work.store.space("shop").write("late", "Only in the log.")

    def work():
        with disk.leaving(0), suppress(wellkept.Unavailable), wellkept.open(place) as store:
            assert store.space("shop").read("late").body == "Only in the log."

    apart(crash)
    apart(work)
    assert is_whole(place) == ["knowledge/late.md", "knowledge/van.md"]


def test_making_upgrading_backing_up_and_importing_on_a_full_disk_fail_cleanly(disk, tmp_path, monkeypatch):
    place, new, copy = fill(disk.root / "store"), disk.root / "new", disk.root / "copy"
    for n in range(60):
        Path(f"n{n}.md").write_text(f"Crate {n}. " * 500)
    later = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    (later / "9999_next.sql").write_text("CREATE TABLE extra (id {id});\n")

    def import_notes():
        with wellkept.open(place) as store:
            store.space("shop").import_notes(".")

    def upgrade():
        monkeypatch.setattr(migrate, "MIGRATIONS", later)
        wellkept.open(place).close()

    def work():
        for job in (lambda: fill(new), lambda: back_up(place / "wellkept.db", copy), import_notes, upgrade):
            with disk.leaving(100_000), pytest.raises(wellkept.Unavailable, match="disk has room"):
                job()
            job()  # A backup would refuse, had the first try left a file.
        assert (len(is_whole(new)), len(is_whole(place))) == (1, 61)

    apart(work)


def test_an_erase_with_no_room_to_clear_the_files_says_so_and_repeating_it_clears_them(disk):
    place = fill(disk.root / "store")
    with wellkept.open(place) as store:
        store.space("shop").attach("bulk.bin", b"\xff" * 1_000_000)

    def stored():
        return b"".join(file.read_bytes() for file in place.iterdir())

    def work():
        with wellkept.open(place) as store:
            memory = store.space("shop")
            memory.write("private", "quince-4410")
            with disk.leaving(600_000), pytest.raises(wellkept.Unavailable, match=r"gone from every table.*again"):
                memory.erase("private")
            assert b"quince-4410" in stored()
            with pytest.raises(wellkept.NotFound):
                memory.erase("private")
            assert b"quince-4410" not in stored()

    apart(work)
    assert is_whole(place) == ["knowledge/van.md"]


@pytest.fixture
def open_folder(monkeypatch):
    """One that another user can reach, as they cannot reach pytest's own, nor perhaps the code."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        monkeypatch.setattr(migrate, "MIGRATIONS", shutil.copytree(migrate.MIGRATIONS, Path(name, "migrations")))
        monkeypatch.setenv("HOME", name)
        monkeypatch.setenv("WELLKEPT_HOME", str(fill(Path(name, "store #1?"))))
        monkeypatch.chdir(name)
        for arguments in (["search", "van"], ["write", "van", "--body", FACT]):  # This imports what they need.
            cli.json(*arguments, "--space", "shop")
        is_whole(None)
        yield Path(os.environ["WELLKEPT_HOME"])


def set_modes(folder, mode):
    for file in folder.iterdir():
        file.chmod(mode & 0o666)
    folder.chmod(mode)


def stop_being_root():
    if os.getuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)


def test_a_read_only_folder_is_read_and_refuses_writes_clearly(open_folder):
    before = {file: file.read_bytes() for file in open_folder.iterdir()}
    set_modes(open_folder, 0o555)

    def work():
        stop_being_root()
        with wellkept.open() as store:
            reads_work(store)
        assert cli.json("search", "van", "--space", "shop")["items"]
        error = cli.error("write", "more", "--body", "No.", "--space", "shop")
        assert (error["code"], str(open_folder) in error["message"]) == ("unavailable", True)
        assert "may write" in error["message"]
        assert DOUBT not in error["message"]
        with pytest.raises(wellkept.Unavailable, match="Permission denied"):
            wellkept.open(open_folder / "new")

    apart(work)
    assert {file: file.read_bytes() for file in open_folder.iterdir()} == before
    set_modes(open_folder, 0o700)
    assert is_whole(open_folder) == ["knowledge/van.md"]


def test_a_reader_who_may_not_write_follows_a_writer_and_gives_up_a_read_that_is_overtaken(open_folder):
    def read(pipe):
        stop_being_root()
        with wellkept.open() as store:
            with pytest.raises(wellkept.Unavailable, match="changed it"), store._client.backend.database.transaction():  # noqa: PT012
                pipe.send("reading")
                pipe.recv()
            assert store.space("shop").read("first").body == "In the file."
            pipe.send("read")
            pipe.recv()
            assert store.space("shop").read("second").body == "In the log."

    set_modes(open_folder, 0o555)
    with forked(read) as child:
        child.hear()
        set_modes(open_folder, 0o755)
        with wellkept.open() as store:
            store.space("shop").write("first", "In the file.")
        set_modes(open_folder, 0o555)
        child.pipe.send("written")
        child.hear()
        set_modes(open_folder, 0o755)
        with wellkept.open() as store:
            store.space("shop").write("second", "In the log.")
            set_modes(open_folder, 0o555)
            child.pipe.send("written")
            assert child.hear() == "done"


@pytest.fixture
def relayed(location):
    """A relay, and the store's address through it. Without TLS, so that the relay can tell a COMMIT."""
    address = urlsplit(fill(location))
    with relay_to(address.hostname, address.port or 5432) as relay:
        user = address.netloc.rpartition("@")[0]
        yield relay, address._replace(netloc=f"{user}@127.0.0.1:{relay.port}").geturl() + "&sslmode=disable"


def chunk_or_commit(nth):
    """Whichever comes first: how a pipeline falls into chunks varies, so counting alone could miss the COMMIT."""
    chunks, commits = count(), commit_after(b"READ COMMITTED")
    return lambda data: commits(data) or next(chunks) == nth


def commit_after(text):
    seen = []
    return lambda data: seen.append(text in data) or (any(seen) and b"COMMIT\0" in data)


@pytest.mark.stores("postgres")
@pytest.mark.parametrize("delivered", [False, True], ids=["request lost", "answer lost"])
def test_a_connection_cut_at_any_message_of_a_write_leaves_it_whole_or_absent_and_says_if_in_doubt(
    relayed, location, memory, delivered
):
    (relay, address), outcomes = relayed, []
    memory.append("tally", "start\n")
    while not outcomes or outcomes[-1][0] != "doubt":
        nth = len(outcomes)
        assert nth < 200, outcomes
        with wellkept.open(address) as store:
            far = store.space("shop")
            relay.cut(chunk_or_commit(nth), delivered=delivered)
            try:
                said = far.append("tally", f"{nth}\n").status
            except wellkept.Unavailable as error:
                said = "doubt" if DOUBT in error.message else "failed"
            assert far.read("van").body == FACT
        memory.append("kv/turn.md", ".")  # No lock is left, and whatever was on its way has ended.
        outcomes.append((said, memory.read("tally").body.split().count(str(nth))))
        assert outcomes[-1] in [("live", 1), ("failed", 0), ("doubt", int(delivered))], outcomes
    assert ("failed", 0) in outcomes
    is_whole(location)


@pytest.mark.stores("postgres")
def test_an_open_store_names_an_outage_and_carries_on_after_it(relayed):
    relay, address = relayed
    with wellkept.open(address) as store:
        memory = store.space("shop")
        relay.down = True
        for attempt in (lambda: memory.read("van"), lambda: memory.write("more", "No."), lambda: fill(address)):
            with pytest.raises(wellkept.Unavailable, match="PostgreSQL is up") as failure:
                attempt()
            assert DOUBT not in failure.value.message
        relay.down = False
        reads_work(store)
    assert is_whole(address) == ["knowledge/van.md"]


@pytest.mark.stores("postgres")
def test_a_server_passes_on_the_doubt_and_not_its_databases_address(relayed):
    relay, address = relayed
    with servers.in_thread(address) as served, served.open() as store:
        memory = store.space("shop")
        served.local.space("shop").append("tally", "first\n")
        relay.cut(commit_after(b"second"), delivered=True)
        with pytest.raises(wellkept.Unavailable, match=DOUBT) as failure:
            memory.append("tally", "second\n")
        assert "127.0.0.1" not in failure.value.message
        assert memory.read("tally").body == "first\nsecond\n"


@pytest.mark.stores("postgres")
def test_a_write_whose_answer_is_lost_is_made_once_and_is_in_doubt_if_the_server_cannot_say(relayed):
    relay, address = relayed
    with (
        servers.in_thread(address) as served,
        relay_to("127.0.0.1", urlsplit(served.url).port) as front,
        wellkept.open(f"http://127.0.0.1:{front.port}", token=served.token()) as store,
    ):
        memory = store.space("shop")
        front.cut(lambda data: b"first" in data, delivered=True)
        assert memory.append("tally", "first\n").revision == 1
        front.cut(lambda data: b"second" in data, delivered=True, then=lambda: setattr(relay, "down", True))
        with pytest.raises(wellkept.Unavailable, match=DOUBT):
            memory.append("tally", "second\n")
        relay.down = False
        assert memory.read("tally").body == "first\nsecond\n"


@pytest.mark.stores("postgres")
def test_a_read_only_database_is_read_and_refuses_writes_clearly(location):
    with wellkept.open(fill(location) + quote(" -cdefault_transaction_read_only=on")) as store:
        reads_work(store)
        with pytest.raises(wellkept.Unavailable, match="read-only"):
            store.space("shop").write("more", "No.")


@pytest.mark.stores("postgres")
def test_both_ends_probe_a_silent_connection(store):
    with (
        store._client.backend.database.transaction(write=True) as db,
        socket.socket(fileno=os.dup(db.connection.fileno())) as end,
    ):
        assert end.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 5
        assert db.value("SHOW tcp_keepalives_idle") == "15"
