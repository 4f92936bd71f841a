from itertools import count

import pytest
from hypothesis import given, settings, strategies as st

import wellkept

SPLICES = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 30), st.text("aé麵\n", max_size=8)), max_size=6)


def test_every_revision_reads_back_after_any_edits(memory):
    names = count()

    @settings(max_examples=15)
    @given(SPLICES)
    def holds(splices):
        path, text = f"kv/{next(names)}", "aé麵\n" * 50
        written = {memory.write(path, text).revision: text}
        for start, length, new in splices:
            text = text[:start] + new + text[start + length :]
            written[memory.write(path, text).revision] = text
        assert {number: memory.read(path, revision=number).body for number in written} == written

    holds()


@pytest.mark.slow
def test_storage_grows_with_what_changed(tmp_path):
    lines = [f"Entry {n}: {'the oven was checked and found in order. ' * 4}\n" for n in range(400)]
    with wellkept.open(tmp_path / "store") as store:
        memory = store.space("shop", create=True)
        with memory.batch() as batch:
            for line in lines:
                batch.append("kv/log", line)
        assert memory.read("kv/log", revision=7).body == "".join(lines[:7])
    copies = len("".join(lines)) * len(lines) // 2
    assert sum(file.stat().st_size for file in (tmp_path / "store").iterdir()) < copies // 5
