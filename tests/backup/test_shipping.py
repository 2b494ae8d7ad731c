import shutil
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

import pytest

from noria.backup import archive as archive_module
from noria.backup import shipping
from noria.backup.archive import Archive
from noria.backup.folder import Folder
from noria.backup.restoring import restore
from noria.backup.shipping import Policy, Shipper
from noria.backup.urls import locate
from noria.errors import SqlError
from noria.storage.store import Store
from tests.backup.places import Flaky
from tests.storage.model import index, inserts, no_tick, pairs, scan

BY = index(2, 1)
TABLE = pairs(indexes=[BY])
SELDOM, OFTEN = Policy(), Policy(checkpoint_bytes=1)


class Site:
    """Stores in which commit n adds row n, and one location for their backups."""

    def __init__(self, path, stack):
        self.path, self._stack, self._names = path, stack, count()
        self.folder = path / "backup"
        self.location = Folder(self.folder)

    def new_path(self):
        return self.path / f"data{next(self._names)}"

    def store(self, path=None):
        return self._stack.enter_context(closing(Store(path or self.new_path())))

    def shipper(self, store, policy=SELDOM):
        return Shipper(store, Archive(self.location), policy)

    def restored(self, until=None):
        point = restore(self.location, path := self.new_path(), until)
        store = self.store(path)
        rows = [(id, id) for id in range(1, point.commit + 1)]
        assert scan(store.latest(no_tick), TABLE) == scan(store.latest(no_tick), TABLE, BY) == rows
        return store

    def refusal(self, until=None):
        before = sorted(self.path.iterdir())
        with pytest.raises(SqlError) as caught:
            restore(self.location, self.new_path(), until)
        assert sorted(self.path.iterdir()) == before
        return caught.value.message

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def site(tmp_path):
    with ExitStack() as stack:
        yield Site(tmp_path, stack)


def write(store, commits):
    for _ in range(commits):
        store.commit(inserts(TABLE, [(store.last_commit + 1,) * 2]), "ann")


def ship(shipper):
    shipper.ship_log()
    while shipper.work_on_checkpoint():
        pass


def backed_up(site, *runs, policy=SELDOM):
    store = site.store()
    shipper = site.shipper(store, policy)
    for commits in runs:
        write(store, commits)
        ship(shipper)
    return store, shipper


def test_each_commit_is_restorable_by_number_and_by_time(site, url):
    site.location = locate(url)
    store, _ = backed_up(site, 2, 3, 1, 2, policy=Policy(checkpoint_bytes=150))
    assert 1 < len(Archive(site.location).checkpoints()) < 4
    for record in store.log.read(1):
        time = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=record.body.microseconds)
        assert site.restored(record.commit).last_commit == record.commit
        assert site.restored(time).last_commit == record.commit
    assert site.restored().last_commit == 8
    assert "reaches back only to commit 2" in site.refusal(1)
    assert "reaches back only to commit 2" in site.refusal(datetime(2001, 1, 1, tzinfo=UTC))
    assert "ends at commit 8" in site.refusal(9)


def test_a_checkpoint_sends_only_new_table_files_even_after_a_restart(site):
    store, random = site.store(), Random(0)
    store.commit({}, "ann", {str(name): random.randbytes(1000) for name in range(1000)})
    sizes = []
    for _ in range(2):
        ship(Shipper(store, archive := Archive(site.location), OFTEN))
        sizes.append(archive.bytes_written)
        store.commit({}, "ann", {"small": b"1"})
    assert len(archive.checkpoints()) == 2
    assert sizes[1] < 50_000 < 1_000_000 < sizes[0]


def test_a_long_log_is_cut_into_segments(site, monkeypatch):
    monkeypatch.setattr(shipping, "SEGMENT_BYTES", 1000)
    backed_up(site, 1, 200)
    archive = Archive(site.location)
    sizes = [sum(map(len, archive.segment(first).records)) for first in archive.segments()]
    assert max(sizes) <= 2000
    assert site.restored().last_commit == 201


def test_expiry_leaves_what_the_kept_period_needs_and_no_more(site, url, monkeypatch):
    site.location, now = locate(url), 0
    monkeypatch.setattr(shipping, "time", lambda: now)
    store, shipper = backed_up(site, 2, policy=Policy(keep_seconds=25, checkpoint_seconds=10))
    for _ in range(5):
        now += 10
        write(store, 2)
        ship(shipper)
    archive = Archive(site.location)
    assert archive.checkpoints() == [6, 8, 10, 12]
    assert list(archive.segments()) == [7, 9, 11]
    files = [each for kept in (6, 8, 10, 12) for each in archive.checkpoint(kept).files.values()]
    assert archive.pieces() == {digest for digests in files for digest in digests}
    assert site.restored(7).last_commit == 7


def test_the_log_waits_for_the_backup(site):
    store, shipper = backed_up(site, 3)
    write(store, 4)
    store.log.trim(max_bytes=0)
    assert store.log.floor == 3
    ship(shipper)
    store.log.trim(max_bytes=0)
    assert store.log.floor == site.restored().last_commit == 7


def test_past_the_backlog_the_backup_goes_on_from_a_new_checkpoint(site):
    store, shipper = backed_up(site, 3, 2)
    store.log.max_backlog = 0
    write(store, 4)
    store.log.trim(max_bytes=0)
    shipper.ship_log()
    write(store, 1)
    shipper.ship_log()
    assert shipper.restorable < 6
    assert "lacks commits 6 to 9; --until 5" in site.refusal()
    ship(shipper)
    assert site.restored().last_commit == shipper.restorable == 10
    assert site.restored(5).last_commit == 5
    assert "lacks commits 6 to 9" in site.refusal(7)


@pytest.mark.parametrize("seed", range(3))
def test_faults_and_restarts_at_any_step_leave_a_restorable_backup(site, seed):
    random = Random(seed)
    store, shipper = backed_up(site, 1)
    site.location = Flaky(site.folder, random)
    for step in range(150):
        if step % 30 == 0:
            shipper.close()
            shipper = site.shipper(store, Policy(keep_seconds=0))
        write(store, random.randrange(3))
        store.log.trim(max_bytes=0)
        with suppress(OSError):
            shipper.ship_log()
            shipper.work_on_checkpoint()
        if step % 25 == 0:
            assert site.restored().last_commit >= shipper.restorable
    site.location.rate = 0
    ship(shipper)
    assert site.restored().last_commit == store.last_commit


@pytest.mark.parametrize("commits", [0, 5, 9])
@pytest.mark.parametrize("trimmed", [False, True])
@pytest.mark.parametrize("forked", [False, True])
def test_another_history_is_never_mixed_in(site, commits, trimmed, forked):
    backed_up(site, 2, 3)
    other = site.restored(3) if forked else site.store()
    write(other, commits)
    if trimmed:
        other.log.trim(max_bytes=0)
    before = site.files()
    with pytest.raises(SqlError, match="another database"):
        ship(site.shipper(other))
    assert site.files() == before


def test_a_full_restore_continues_the_backup_and_shuts_the_old_server_out(site, url):
    site.location = locate(url)
    old, old_shipper = backed_up(site, 2, 3)
    new = site.restored()
    write(new, 1)
    ship(site.shipper(new))
    write(old, 4)
    with pytest.raises(FileExistsError):
        ship(old_shipper)
    with pytest.raises(SqlError, match="another database"):
        ship(old_shipper)
    assert site.restored().log.point(6) == new.log.point(6)


def test_a_folder_with_other_files_is_left_alone(site):
    (site.folder / "log").mkdir(parents=True)
    (site.folder / "log" / "notes").touch()
    with pytest.raises(SqlError, match="log/notes"):
        ship(site.shipper(site.store()))
    assert len(site.files()) == 1
    assert "no complete backup" in site.refusal()


def test_damage_to_any_file_is_refused_by_name(site):
    backed_up(site, 2, 3, 2)
    for path, content in site.files().items():
        for spoiled in (content[:-1] + bytes([content[-1] ^ 1]), content[: len(content) // 2], b""):
            path.write_bytes(spoiled)
            assert f"{path}' is damaged" in site.refusal()
        path.write_bytes(content)
    assert site.restored().last_commit == 7


def test_a_missing_piece_or_segment_is_refused(site):
    backed_up(site, 2, 3, 2)
    min((site.folder / "log").iterdir()).unlink()
    assert "lacks commits 3 to 5" in site.refusal()
    assert "lacks commits 3 to 5" in site.refusal(4)
    (piece := min((site.folder / "pieces").iterdir())).unlink()
    assert f"{piece}' is damaged: it is missing" in site.refusal(2)


def test_a_segment_from_another_backup_is_refused(site):
    backed_up(site, 2, 3)
    site.location = Folder(site.path / "other")
    backed_up(site, 2, 3)
    shutil.copytree(site.folder / "log", site.path / "other" / "log", dirs_exist_ok=True)
    assert "another history" in site.refusal()


def test_a_newer_format_is_neither_read_nor_written(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive_module, "FORMAT", "noria backup 99")
        store, _ = backed_up(site, 2)
    assert "'noria backup 99'" in site.refusal()
    with pytest.raises(SqlError, match="'noria backup 99'"):
        ship(site.shipper(store))


def test_a_checkpoint_cannot_name_a_file_outside_the_directory(site):
    backed_up(site, 2)
    archive = Archive(site.location)
    checkpoint = archive.checkpoint(2)
    checkpoint.files["../outside"] = []
    min((site.folder / "checkpoints").iterdir()).unlink()
    archive.add_checkpoint(checkpoint)
    assert "damaged" in site.refusal()


def test_only_an_empty_directory_is_filled(site):
    backed_up(site, 2, 1)
    (target := site.new_path()).mkdir()
    with pytest.raises(SqlError, match="ends at"):
        restore(site.location, target, 4)
    assert not any(target.iterdir())
    restore(site.location, target)
    with pytest.raises(SqlError, match="not an empty directory"):
        restore(site.location, target, 2)
    assert site.store(target).last_commit == 3


@pytest.mark.parametrize(
    "url", ["s3://key:hunter2@bucket/x", "s3://b/x?key=hunter2", "ftp://hunter2"]
)
def test_a_url_with_secrets_is_refused_without_being_shown(url):
    with pytest.raises(SqlError, match="give a folder") as caught:
        locate(url)
    assert "hunter2" not in caught.value.message


def spoil_a_table_file(store):
    """Behind RocksDB's back, as a disk does. Its open files still read as they did."""
    file = max(store.path.glob("tables/*.sst"), key=lambda file: file.stat().st_size)
    content = bytearray(file.read_bytes())
    content[len(content) // 5] ^= 16
    file.unlink()
    file.write_bytes(content)
    return file.name


def test_a_damaged_table_file_is_not_shipped_and_the_log_goes_on(site):
    store, _ = backed_up(site, 200)
    name, shipper = spoil_a_table_file(store), site.shipper(store, Policy(keep_seconds=0))
    write(store, 1)
    with pytest.raises(SqlError, match=f"damaged.*{name}"):
        ship(shipper)
    write(store, 1)
    ship(shipper)
    assert shipper.damage and Archive(site.location).checkpoints() == [200]
    assert site.restored().last_commit == 202


@pytest.mark.parametrize("harm", ["shipped", "piece", "checkpoint"])
def test_a_restore_steps_over_a_damaged_checkpoint_if_the_log_allows(site, harm, monkeypatch):
    store, _ = backed_up(site, 200)
    before = site.files()
    if harm == "shipped":  # as an earlier release would have
        spoil_a_table_file(store)
        monkeypatch.setattr(shipping, "require_sound", lambda *_: None)
    write(store, 2)
    ship(site.shipper(store, OFTEN))
    for path in site.files().keys() - before.keys():
        if path.parent.name == f"{harm}s":
            path.write_bytes(b"")
    assert site.restored().last_commit == site.restored(datetime.now(UTC)).last_commit == 202
    max((site.folder / "log").iterdir()).unlink()
    assert "lacks commits 201 to 202" in site.refusal()
    min((site.folder / "checkpoints").iterdir()).unlink()
    assert "is damaged" in site.refusal()


def test_a_copy_of_the_directory_cannot_take_over_a_backup_that_has_gone_on(site):
    store, shipper = backed_up(site, 2)
    copy = site.store(shutil.copytree(store.path, site.new_path()))
    write(store, 1)
    ship(shipper)
    write(copy, 5)
    copy.log.trim(max_bytes=0)
    with pytest.raises(SqlError, match="another database"):
        ship(site.shipper(copy))
