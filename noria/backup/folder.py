"""A backup location in the file system."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import time

from noria.storage.directory import sync, sync_descriptor

_DRAFT = ".draft-"
_ABANDONED_SECONDS = 3600


class Folder:
    def __init__(self, path: Path) -> None:
        self._path, self.url = path, str(path)

    def prepare(self, folders: tuple[str, ...]) -> None:
        for path in (self._path, *map(self._path.joinpath, folders)):
            if not path.is_dir():
                path.mkdir(0o700, parents=True, exist_ok=True)
                sync(path.parent)
        for draft in self._path.glob(f"{_DRAFT}*"):
            with suppress(FileNotFoundError):
                if time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    draft.unlink()

    def create(self, name: str, content: bytes) -> None:
        path = self._path / name
        with NamedTemporaryFile(dir=self._path, prefix=_DRAFT) as draft:
            draft.write(content)
            draft.flush()
            sync_descriptor(draft.fileno())
            os.link(draft.name, path)  # unlike a rename, this never overwrites
        sync(path.parent)

    def read(self, name: str) -> bytes:
        return (self._path / name).read_bytes()

    def names(self, folder: str, after: str = "") -> Iterator[str]:
        with suppress(FileNotFoundError):
            yield from sorted(name for name in os.listdir(self._path / folder) if name > after)

    def delete(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)
