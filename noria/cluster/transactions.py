"""A transaction that can move to another server, as long as it has only read."""

from collections.abc import Callable

from noria.cluster.upstream import TransactionOptions
from noria.engine.transactions.hosts import Host
from noria.engine.transactions.transaction import Transaction


class LeavingTransaction(Transaction):
    def __init__(self, session: Host, commit_upstream: Callable[[], object]) -> None:
        super().__init__(session)
        self._commit_upstream = commit_upstream
        self.on_end: Callable[[], None] = lambda: None
        """Called when it gives up a snapshot. It must not wait."""
        self.moved = False
        """It is open upstream, and only `active` means anything here."""

    def options(self, starts_one: bool) -> TransactionOptions | None:
        """What the upstream must know before it runs a statement."""
        if self.moved:
            return None
        if self.active:
            self._join()
            return TransactionOptions(
                True, self._level, self._refuses_writes, self._snapshot, tuple(self._savepoints)
            )
        if starts_one and self.next is not None:
            characteristics, self.next = self.next, None
            return TransactionOptions(False, *characteristics)
        return None

    def mirror(self, in_transaction: bool) -> None:
        if self.active and not self.moved:
            self.rollback()
        self.active = self.moved = in_transaction

    def rollback(self) -> None:
        if self._snapshot is not None:
            self.on_end()
        super().rollback()

    def commit(self) -> None:
        """Reached when a local statement commits implicitly, as SET autocommit does."""
        if self.moved:
            self._commit_upstream()
        super().commit()


class ArrivingTransaction(Transaction):
    def resume(self, options: TransactionOptions) -> None:
        self.next = options.isolation, options.read_only
        if options.begun:
            if options.snapshot is not None:
                self._store.hold(options.snapshot)
            self._open()
            self.active, self._snapshot = True, options.snapshot
            for name in options.savepoints:
                self.savepoint(name)

    def forget_characteristics(self) -> None:
        """Those that a statement did not use must not wait for a later one."""
        self.next = None
