"""On macOS only F_FULLFSYNC reaches the disk. These tests mock it, so they run anywhere."""

import errno
import fcntl
import os
from contextlib import closing
from pathlib import Path

import pytest

import noria
from noria.backup.folder import Folder
from noria.errors import SqlError
from noria.storage.store import Store
from tests.storage.model import inserts, pairs


class Drive:
    def __init__(self, monkeypatch):
        self.fully_synced, self.plain_syncs, self.error = [], 0, None
        monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", self._fcntl)
        monkeypatch.setattr(os, "fsync", self._fsync)

    def _fcntl(self, descriptor, command):
        assert command == 51
        if self.error:
            raise OSError(self.error, os.strerror(self.error))
        self.fully_synced.append(os.fstat(descriptor).st_ino)

    def _fsync(self, descriptor):
        self.plain_syncs += 1


@pytest.fixture
def drive(monkeypatch):
    return Drive(monkeypatch)


def test_each_sync_of_the_wal_empties_the_drives_cache(tmp_path, drive):
    with closing(Store(tmp_path)) as store:
        for id in range(3):
            drive.fully_synced.clear()
            store.commit(inserts(pairs(), [(id, id)]), "ann")
            store.sync()
            assert (tmp_path / "tables").stat().st_ino in drive.fully_synced
    assert drive.plain_syncs == 0


def test_a_commit_is_not_synced_if_the_drive_fails(tmp_path, drive):
    store = Store(tmp_path)
    store.commit(inserts(pairs(), [(1, 1)]), "ann")
    drive.error = errno.EIO
    for attempt in store.sync, store.close:
        with pytest.raises(SqlError, match="Input/output"):
            attempt()
    assert store.synced == drive.plain_syncs == 0


def test_a_file_system_without_it_gets_a_plain_sync(tmp_path, drive):
    drive.error = errno.ENOTSUP
    Store(tmp_path).close()
    assert drive.plain_syncs > 0


def test_a_backups_file_and_its_folder_are_fully_synced(tmp_path, drive):
    Folder(tmp_path).create("file", b"content")
    assert drive.fully_synced == [(tmp_path / "file").stat().st_ino, tmp_path.stat().st_ino]


def test_only_one_module_calls_fsync():
    sources = Path(noria.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "os.fsync(" in path.read_text()] == ["directory.py"]
