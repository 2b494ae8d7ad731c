"""Logins that have succeeded, found again by their bytes.

PHP logs in for every page, with a packet that differs from the last only in its proof of the
password. Checking that proof is then all that is left to do.
"""

from typing import NamedTuple

from mysql_adapter.login import NATIVE_PASSWORD, USER_START, proves
from noria.engine.catalog.accounts import Account
from noria.engine.session import Session
from noria.values.settings import Settings
from noria.values.text.collations import Collation
from noria.values.types import Value

_MOST_LOGINS = 256
_LONGEST_PACKET = 1024


class KnownLogin(NamedTuple):
    capabilities: int
    collation: Collation
    account: Account
    settings: Settings
    variables: dict[str, Value]
    """Those that the login changed."""


class KnownLogins:
    def __init__(self) -> None:
        self._logins: dict[tuple[str, bytes, bytes], tuple[KnownLogin, int, object]] = {}
        """Each with the last change to accounts and databases, and the variables it inherited."""

    def keep(self, packet: bytes, session: Session, login: KnownLogin) -> None:
        """The login must have needed no other packet, which only mysql_native_password allows."""
        if len(self._logins) >= _MOST_LOGINS:
            self._logins.clear()
        if len(packet) <= _LONGEST_PACKET:
            head, _, tail = _around_proof(packet)
            defined, inherited = session.shared.schema_history.last, session.variables.inherited
            self._logins[session.host, head, tail] = login, defined, inherited

    def find(self, packet: bytes, session: Session, nonce: bytes) -> KnownLogin | None:
        """None unless it would succeed now, with the same outcome."""
        head, proof, tail = _around_proof(packet)
        if (known := self._logins.get((session.host, head, tail))) is None:
            return None
        (login, defined, inherited), shared = known, session.shared
        if (
            defined == shared.schema_history.last
            and inherited is session.variables.inherited is shared.variables.of_a_new_session
            and proves(proof, NATIVE_PASSWORD, login.account, nonce)
        ):
            return login
        return None


def _around_proof(packet: bytes) -> tuple[bytes, bytes, bytes]:
    """The proof follows the user's name, and one byte of length."""
    start = packet.find(0, USER_START) + 2
    end = start + packet[start - 1] if 1 < start <= len(packet) else start
    return packet[:start], packet[start:end], packet[end:]
