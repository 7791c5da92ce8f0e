"""One SQLite file that threads, processes and machines share: opening it, taking turns, and copying it."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from momentfinder.base.cache import key_of
from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.files import atomic, cache_folder, stamp_of
from momentfinder.base.private import OWNER_FILE, make_private_folder
from momentfinder.base.progress import note
from momentfinder.library.migrations import APPLICATION_ID, MIGRATIONS, migrate
from momentfinder.library.shares import is_on_share

PATIENCE = 600  # seconds to wait for another writer
MOST_LOST_ROWS = 10_000  # in a row, after which the rest of a damaged table is given up
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last: a table is gone
WAYS_OUT = {
    sqlite3.SQLITE_BUSY: "Another program is writing to it. Try again once that has ended",
    sqlite3.SQLITE_FULL: "Free some space, or set MOMENTFINDER_LIBRARY to another folder",
    sqlite3.SQLITE_READONLY: "Make it writable, or set MOMENTFINDER_LIBRARY to another folder",
    sqlite3.SQLITE_CANTOPEN: "Check its permissions, or set MOMENTFINDER_LIBRARY to another folder",
    sqlite3.SQLITE_IOERR: "Check that its drive is connected and has free space",
}


class DamagedLibraryError(MomentFinderError):
    """The file no longer holds what was written to it."""


class Database:
    """Outside `writing` and `reading`, each call is a transaction of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = (
            threading.local()
        )  # holds the transaction that this thread is in, and what it keeps open

    def rows(self, statement: str, *values: object) -> list[Any]:
        if not self.exists():
            return []
        with self.connected() as database:
            return database.execute(statement, values).fetchall()

    def exists(self) -> bool:
        if os.path.isfile(self.path.parent):  # a backup, say, which would pass for an empty library
            raise MomentFinderError(
                f"{self.path.parent} is a file, and a library is a folder. "
                "To open a backup, copy it into an empty folder as library.sqlite."
            )
        with self._explained():
            return self.path.exists()

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            if transaction := getattr(self._thread, "transaction", None):
                yield transaction
            else:
                with self.kept_open():
                    kept = self._thread.kept
                    kept[:] = kept or [self._open()]
                    with kept[0] as database:
                        yield database

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Calls inside share one connection, since opening and closing one costs more than most queries."""
        if hasattr(self._thread, "kept"):
            yield
            return
        self._thread.kept = kept = list[sqlite3.Connection]()  # opened by the first call that needs it
        try:
            yield
        finally:
            del self._thread.kept
            for database in kept:
                database.close()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Wait for other writers, then make all calls inside one transaction, which sees no one else's."""
        with self._transaction("BEGIN IMMEDIATE") as database:
            yield database

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All calls inside see the library as it was at one instant. None of them may write."""
        with self._transaction("BEGIN") if self.exists() else ExitStack():
            yield

    def copy_to(self, target: Path) -> None:
        """The library as it is now, with what other programs have only just written."""
        if not self.exists():
            raise MomentFinderError(f"There is no library in {self.path.parent} to copy.")
        with self._explained(), closing(self._connect()) as database:
            self._is_outdated(database)  # it may be no library at all
            with atomic(target, private=True) as draft:
                try:
                    with closing(sqlite3.connect(draft)) as copy:
                        copy.execute("PRAGMA locking_mode = EXCLUSIVE")  # which lets a share hold it too
                        copy.execute("PRAGMA journal_mode = OFF")  # a draft that fails is deleted
                        database.backup(copy)
                        [verdict] = copy.execute("PRAGMA quick_check(1)").fetchone()
                except sqlite3.Error as error:
                    raise error if _code_of(error) in DAMAGE else OSError(error) from error
                if verdict != "ok":  # a damaged copy must not take the place of a sound one
                    raise sqlite3.DatabaseError(verdict.splitlines()[-1])

    def salvage(self, table: str, columns: str) -> tuple[list[Any], bool]:
        """The rows of a damaged file that can still be read, and whether those are all."""
        rows, last, failures, is_whole = [], 0, 0, False
        statement = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
        with self._explained(), closing(_reader(self.path, self._is_at_rest())) as database:
            database.execute("PRAGMA writable_schema = ON")  # which also reads a file that was cut short
            while failures < MOST_LOST_ROWS:
                try:
                    if (row := database.execute(statement, [last]).fetchone()) is None:
                        break
                    rows.append(row[1:])
                    last, failures = max(row[0], last + 1), 0
                except sqlite3.DatabaseError:
                    last, failures = last + 1, failures + 1
            with suppress(sqlite3.DatabaseError):  # rows may also be missing without any error
                is_whole = database.execute(f"PRAGMA quick_check({table})").fetchall() == [("ok",)]
        return rows, is_whole

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        outer = getattr(self._thread, "transaction", None)
        with self.connected() as database:
            if not outer:
                _in_turn(database, begin)
            self._thread.transaction = database
            try:
                yield database
            finally:
                self._thread.transaction = outer

    def _open(self) -> sqlite3.Connection:
        make_private_folder(self.path.parent)
        with ExitStack() as on_failure:
            database = on_failure.enter_context(closing(self._connect()))
            is_outdated = self._is_outdated(database)
            if not self._is_read_only():
                self._choose_journal(database)
                # Some builds of SQLite leave what was deleted in the file.
                database.execute("PRAGMA secure_delete = ON")
                if is_outdated:
                    _upgrade(database)
            elif is_outdated:
                return _reader(self._migrated_copy(database), at_rest=True)
            on_failure.pop_all()
        return database

    def _connect(self) -> sqlite3.Connection:
        if self._is_read_only():
            return _reader(self.path, self._is_at_rest())
        # A deferred transaction that has read anything fails at once if another writer is ahead of it.
        return sqlite3.connect(self.path, timeout=PATIENCE, isolation_level="IMMEDIATE")

    def _choose_journal(self, database: sqlite3.Connection) -> None:
        """With a write-ahead log, searches go on while `index` writes. It works on one machine only."""
        if is_new := self.path.stat().st_size == 0:
            with suppress(OSError):  # some drives keep no permissions
                self.path.chmod(OWNER_FILE)  # SQLite gives its journals the same
        if self._is_on_share:
            _in_turn(database, "PRAGMA journal_mode = DELETE")
        elif is_new:
            _in_turn(database, "PRAGMA journal_mode = WAL")

    @cached_property
    def _is_on_share(self) -> bool:
        return is_on_share(self.path)

    def _is_read_only(self) -> bool:
        places = (self.path, self.path.parent)  # SQLite writes files beside it, even to read
        return os.path.exists(self.path) and not all(os.access(place, os.W_OK) for place in places)

    def _is_at_rest(self) -> bool:
        """A write-ahead log is missing only while nobody has the file open."""
        return self._keeps_log and not _log_of(self.path).exists()

    @cached_property
    def _keeps_log(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(19)[18:] == b"\2"  # the header's "file format write version"

    def _migrated_copy(self, database: sqlite3.Connection) -> Path:
        stamps = [stamp_of(file) for file in (self.path, _log_of(self.path))]
        copy = cache_folder() / "libraries" / f"{key_of(str(self.path), stamps, max(MIGRATIONS))}.sqlite"
        if not copy.exists():
            with atomic(copy, private=True) as draft, closing(sqlite3.connect(draft)) as target:
                database.backup(target)
                _upgrade(target)
        return copy

    def _is_outdated(self, database: sqlite3.Connection) -> bool:
        owner, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise MomentFinderError(f"{self.path} is not a momentfinder library. Set MOMENTFINDER_LIBRARY.")
        if version > max(MIGRATIONS):
            raise MomentFinderError(f"{self.path} comes from a newer momentfinder. Upgrade to open it.")
        return bool(version < max(MIGRATIONS))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise  # a fault of this program, not of the file
        except (OSError, sqlite3.DatabaseError) as error:
            if _code_of(error) in DAMAGE:
                raise DamagedLibraryError(
                    f"The library {self.path} is damaged: {cause_of(error)}.\nRestore a backup. Or run "
                    "`momentfinder teach --export marks.csv`, move that library away, run the `index` "
                    "commands that the export prints, and then `momentfinder teach --import marks.csv`."
                ) from error
            way_out = WAYS_OUT.get(_code_of(error), "Set MOMENTFINDER_LIBRARY to another folder")
            raise MomentFinderError(
                f"Cannot use the library {self.path}: {cause_of(error)}. {way_out}."
            ) from error


def uri_of(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a UNC path goes after an empty one: file:////host/share."""
    place = path.as_uri().removeprefix("file:")
    return f"file:{place}" if place.startswith("///") else f"file://{place}"


def _reader(path: Path, at_rest: bool) -> sqlite3.Connection:
    """SQLite must be told not to make a log for a file that is at rest."""
    mode = "immutable=1" if at_rest else "mode=ro"
    return sqlite3.connect(f"{uri_of(path.absolute())}?{mode}", timeout=PATIENCE, uri=True)


def _upgrade(database: sqlite3.Connection) -> None:
    """In one transaction, so that a kill or a full disk loses nothing."""
    with database:
        _in_turn(database, "BEGIN IMMEDIATE")
        migrate(database)


def _in_turn(database: sqlite3.Connection, statement: str) -> None:
    """SQLite's own waiting is silent and deaf to Ctrl-C, and a change of journal does not wait at all."""
    database.execute("PRAGMA busy_timeout = 200")
    began, has_said = time.monotonic(), False
    while True:
        try:
            database.execute(statement)
            break
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - began
            if _code_of(error) != sqlite3.SQLITE_BUSY or waited > PATIENCE:
                raise
        if waited > 3 and not has_said:
            note("Waiting for another program to finish writing to the library.")
            has_said = True
        time.sleep(0.01)
    database.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000}")


def _code_of(error: Exception) -> int:
    """SQLite's primary result code. Text that is not UTF-8 fails in Python, without one, and is damage."""
    if isinstance(error, OSError):
        return sqlite3.SQLITE_OK  # it did not come from SQLite
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)) & 0xFF


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")
