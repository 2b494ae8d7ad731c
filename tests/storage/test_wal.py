"""What a power cut may leave of the WAL: any of the pages that were not synced."""

import shutil
from contextlib import closing
from random import Random

import pytest

from noria.errors import SqlError
from noria.storage import directory
from noria.storage.store import Store
from tests.storage.model import INT, TEXT, inserts, make_table, no_tick, scan

TABLE = make_table(1, (INT, TEXT))
PAGE, BLOCK = 4096, 32 << 10


class Cut:
    """A directory as its process left it, and where each commit ends in its WAL."""

    def __init__(self, path, lengths, synced):
        self.path, self.ends = path / "cut", [0]
        with closing(Store(path / "live")) as store:
            for id, length in enumerate(lengths, 1):
                store.commit(inserts(TABLE, [(id, "x" * length)]), "ann")
                self.ends.append(directory.wal_files(store.path)[-1].stat().st_size)
                if id == synced:
                    store.sync()
            shutil.copytree(store.path, self.path, ignore=shutil.ignore_patterns("RESERVE"))
        self.wal = directory.wal_files(self.path)[-1]

    def zero(self, start, stop):
        content = bytearray(self.wal.read_bytes())
        content[start:stop] = bytes(len(content[start:stop]))
        self.wal.write_bytes(content)

    def recovered(self):
        """The last commit, which must come with all those before it, and be written after."""
        with closing(Store(self.path)) as store:
            last = store.last_commit
            store.commit(inserts(TABLE, [(last + 1, "")]), "ann")
        with closing(Store(self.path)) as store:
            assert [id for id, _ in scan(store.latest(no_tick), TABLE)] == [*range(1, last + 2)]
        return last


@pytest.mark.parametrize("seed", range(8))
def test_unsynced_pages_may_be_lost_in_any_order(tmp_path, seed):
    random = Random(seed)
    cut = Cut(tmp_path, [random.choice([5, 300, 9000]) for _ in range(40)], synced=10)
    pages = range(cut.ends[10] // PAGE, cut.ends[-1] // PAGE)
    starts = [max(page * PAGE, cut.ends[10]) for page in random.sample(pages, 3)]
    for start in starts:
        cut.zero(start, (start // PAGE + 1) * PAGE)
    assert cut.recovered() == sum(end <= min(starts) for end in cut.ends[1:])


def filling_a_block(tmp_path, synced):
    """The third commit ends with the first block, so no later record looks cut."""
    probe = Cut(tmp_path / "probe", [10, 10, 16_000], synced)
    cut = Cut(tmp_path, [10, 10, 16_000 + (BLOCK - probe.ends[3]) // 2 + 2, 10, 10], synced)
    assert BLOCK - 7 < cut.ends[3] <= BLOCK
    return cut


@pytest.mark.parametrize("kept", [0, 2])
def test_recovery_does_not_step_over_zeros_to_later_commits(tmp_path, kept):
    cut = filling_a_block(tmp_path, synced=kept)
    cut.zero(cut.ends[kept], BLOCK)
    assert cut.recovered() == kept


@pytest.mark.parametrize("lost_bytes", ["whole record", 5])
def test_a_later_wal_is_dropped_if_the_one_before_has_lost_its_end(tmp_path, lost_bytes):
    cut = filling_a_block(tmp_path, synced=1)
    content = cut.wal.read_bytes()
    cut.wal.with_name("000099.log").write_bytes(content[BLOCK:])
    cut.wal.write_bytes(content[: cut.ends[2] if lost_bytes != 5 else cut.ends[3] - 5])
    assert cut.recovered() == 2


def test_a_later_wal_that_follows_on_is_kept(tmp_path):
    cut = filling_a_block(tmp_path, synced=1)
    content = cut.wal.read_bytes()
    cut.wal.with_name("000099.log").write_bytes(content[BLOCK:])
    cut.wal.write_bytes(content[: cut.ends[3]])
    assert cut.recovered() == 5


@pytest.mark.parametrize("offset", [0, 20])
def test_zeros_over_a_synced_commit_are_refused_and_nothing_is_discarded(tmp_path, offset):
    cut = filling_a_block(tmp_path, synced=3)
    whole = cut.wal.read_bytes()
    cut.zero(cut.ends[2] + offset, BLOCK)
    with pytest.raises(SqlError, match=r"damaged.*ends at commit 2 of 3"):
        Store(cut.path)
    cut.wal.write_bytes(whole)
    assert cut.recovered() == 5
