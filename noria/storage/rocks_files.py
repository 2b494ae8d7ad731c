"""Opens RocksDB's files, verifies them, and names their faults."""

from pathlib import Path
from tempfile import TemporaryDirectory

from rocksdict import AccessType, Cache, DBCompressionType, Options, Rdict, SstFileWriter

from noria.errors import SqlError
from noria.errors import storage as errors
from noria.storage import directory

BLOCK_CACHE_BYTES = 256 << 20
"""Data, index and filter blocks together."""
SECONDARY_CACHE_BYTES = 64 << 20

_BLOCK_BYTES = 4096
_OPTIONS_FOLDER = Path(__file__).with_name("rocks_options")
_DENSE_DELETIONS = 32_768, 30_000, 0.0
"""A table file is compacted if, among this many neighbouring keys, so many are deleted."""
_FAULTS = (
    (("No space left", "File too large", "quota exceeded"), errors.DISK_FULL),
    (("Corruption", "No such file", "does not exist"), errors.DAMAGED),
)


def _options(cache: Cache) -> tuple[Options, dict[str, Options]]:
    """The database's and its column family's, which would otherwise be those of the last run."""
    options, families = Options.load_latest(str(_OPTIONS_FOLDER), cache=cache)
    families["default"].add_compact_on_deletion_collector_factory(*_DENSE_DELETIONS)
    return options, families


def _block_cache(size: int) -> Cache:
    # An LRU cache is cut into 64 shards. A large file's filter does not fit in one, and would be
    # read again for every key.
    return Cache.new_hyper_clock_cache(size, _BLOCK_BYTES)


def open_database(path: Path, create: bool = False, read_only: bool = False) -> Rdict:
    options, families = _options(_block_cache(BLOCK_CACHE_BYTES))
    options.create_if_missing(create)
    access = AccessType.read_only(False) if read_only else AccessType.read_write()
    return Rdict(str(directory.tables_folder(path).resolve()), options, families, access)


def open_secondary(path: Path, notes: Path) -> Rdict:
    options, families = _options(_block_cache(SECONDARY_CACHE_BYTES))
    # The owner deletes table files as it pleases, so each must be held open from the start.
    options.set_max_open_files(-1)
    folder = directory.tables_folder(path).resolve()
    return Rdict(str(folder), options, families, AccessType.secondary(str(notes)))


def create_table_file(path: str, compressed: bool) -> SstFileWriter:
    options = _options(Cache(0))[1]["default"]
    if not compressed:
        options.set_compression_type(DBCompressionType.none())
    file = SstFileWriter(options)
    file.open(path)
    return file


def table_files(path: Path) -> list[Path]:
    return sorted(directory.tables_folder(path).glob("*.sst"))


def is_sound(file: Path) -> bool:
    """Whether each block of a table file matches its checksum. Other threads go on meanwhile.

    rocksdict has no VerifyChecksum. But a repair reads every table file that it finds, and moves
    those that fail to `lost`. It is given only a link, so the file itself is never changed.
    """
    try:
        with TemporaryDirectory(dir=file.parent) as scratch:
            link = Path(scratch, file.name)
            link.symlink_to(file.resolve())
            Rdict.repair(scratch, _options(Cache(0))[1]["default"])
            return link.is_symlink()
    except Exception as error:
        raise fault(file.parent, error) from None


def require_sound(file: Path, data: Path) -> None:
    if not is_sound(file):
        raise errors.DAMAGED(data, f"the table file {file.name} fails its checksums")


def fault(path: Path, error: Exception) -> SqlError:
    """rocksdict raises plain Exceptions, which differ only in their text."""
    if isinstance(error, SqlError):
        return error
    if isinstance(error, AttributeError):  # `close` has deleted the handle
        return errors.STORAGE_FAILED(path, "the database is closed")
    if isinstance(error, OSError) and error.errno not in directory.NO_ROOM:
        return errors.CANNOT_OPEN(path, error.strerror or error)
    text = " ".join(str(error).split())
    if "While lock file" in text or "lock hold by current process" in text:
        return errors.DIRECTORY_IN_USE(path)
    for signs, kind in _FAULTS:
        if any(sign in text for sign in signs):
            return kind(path, text)
    return errors.STORAGE_FAILED(path, text)
