"""The handshake, and the two ways of proving a password.

mysql-mimic builds the packets that few logins need. The client's packets are read here, because its
parsers never return from a string that lacks its terminator.
"""

from binascii import b2a_base64
from contextlib import suppress
from functools import cache
from hashlib import sha1, sha256
from hmac import compare_digest
from os import urandom
from struct import Struct
from typing import NamedTuple

from mysql_mimic import packets as mimic_packets
from mysql_mimic.charset import CharacterSet
from mysql_mimic.types import Capabilities
from mysql_mimic.utils import xor

from mysql_adapter.channel import Channel
from mysql_adapter.packets import AUTOCOMMIT, HEADER, Fields
from noria.engine.catalog.accounts import Account, Accounts
from noria.errors import SqlError
from noria.errors.protocol import BAD_HANDSHAKE, LOGIN_REFUSED
from noria.sql.literal_values import client_codec
from noria.values.settings import Settings
from noria.values.text.collations import CHARSETS, COLLATIONS, Collation, collation_by_id
from noria.values.types import DEFAULT_COLLATION

NATIVE_PASSWORD = "mysql_native_password"
SHA2_PASSWORD = "caching_sha2_password"
LOGIN_PACKET_BYTES = 128 << 10
_SHA2_ACCEPTED = b"\x03"
_NO_PROOF = b"", b"\0"
_PROTOCOL_VERSION = 10
_UTF8MB4, _FIRST_PLUGIN = int(CharacterSet.utf8mb4), NATIVE_PASSWORD.encode()
_GREETING = Struct("<I8sxHBHHB10x12sx22s")
"""What follows the server's version."""
_RESPONSE = Struct("<4xI4xB23x")
"""The fixed part of the client's answer, header included: its capabilities and its collation."""
USER_START = _RESPONSE.size

FOUND_ROWS = int(Capabilities.CLIENT_FOUND_ROWS)
LOCAL_FILES = int(Capabilities.CLIENT_LOCAL_FILES)
MULTI_STATEMENTS = int(Capabilities.CLIENT_MULTI_STATEMENTS)
_SSL = int(Capabilities.CLIENT_SSL)
_PROTOCOL_41 = int(Capabilities.CLIENT_PROTOCOL_41)
_NAMES_DATABASE = int(Capabilities.CLIENT_CONNECT_WITH_DB)
_NAMES_PLUGIN = int(Capabilities.CLIENT_PLUGIN_AUTH)
_LONG_PROOF = int(Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA)

CAPABILITIES = int(
    Capabilities.CLIENT_LONG_PASSWORD
    | Capabilities.CLIENT_FOUND_ROWS
    | Capabilities.CLIENT_LONG_FLAG
    | Capabilities.CLIENT_CONNECT_WITH_DB
    | Capabilities.CLIENT_LOCAL_FILES
    | Capabilities.CLIENT_IGNORE_SPACE
    | Capabilities.CLIENT_PROTOCOL_41
    | Capabilities.CLIENT_INTERACTIVE
    | Capabilities.CLIENT_TRANSACTIONS
    | Capabilities.CLIENT_SECURE_CONNECTION
    | Capabilities.CLIENT_MULTI_STATEMENTS
    | Capabilities.CLIENT_MULTI_RESULTS
    | Capabilities.CLIENT_PS_MULTI_RESULTS
    | Capabilities.CLIENT_PLUGIN_AUTH
    | Capabilities.CLIENT_CONNECT_ATTRS
    | Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA
)


class Credentials(NamedTuple):
    user: str
    proof: bytes
    plugin: str
    database: str
    collation: Collation


def new_nonce() -> bytes:
    """Twenty bytes, none of them zero: some clients read it as a C string."""
    return b2a_base64(urandom(15), newline=False)


def greeting(
    version: str, connection_id: int, nonce: bytes, offer_tls: bool, autocommit: bool
) -> bytes:
    """A driver sets autocommit only if it wants something else than this says."""
    high, low = divmod(CAPABILITIES | _SSL if offer_tls else CAPABILITIES, 1 << 16)
    rest = _GREETING.pack(
        connection_id,
        nonce[:8],
        low,
        _UTF8MB4,
        AUTOCOMMIT if autocommit else 0,
        high,
        len(nonce) + 1,
        nonce[8:],
        _FIRST_PLUGIN,
    )
    return b"%c%b\0%b" % (_PROTOCOL_VERSION, version.encode(), rest)


def asks_for_tls(packet: bytes) -> bool:
    return len(packet) == _RESPONSE.size and bool(_RESPONSE.unpack(packet)[0] & _SSL)


def parse_response(packet: bytes) -> tuple[int, Credentials]:
    """The capabilities that both sides have, and who the client says it is."""
    if len(packet) < _RESPONSE.size:
        raise BAD_HANDSHAKE()
    capabilities, collation = _RESPONSE.unpack_from(packet)
    capabilities &= CAPABILITIES
    if not capabilities & _PROTOCOL_41:
        raise BAD_HANDSHAKE()
    fields = Fields(packet, _RESPONSE.size)
    try:
        user = fields.terminated()
        proof = fields.sized() if capabilities & _LONG_PROOF else fields.take(fields.integer(1))
        names_database = capabilities & _NAMES_DATABASE and not fields.exhausted
        database = fields.terminated() if names_database else b""
        return capabilities, _credentials(user, proof, database, collation, fields, capabilities)
    except SqlError:
        raise BAD_HANDSHAKE() from None


def parse_change_user(packet: bytes, capabilities: int) -> Credentials:
    fields = Fields(packet, HEADER.size + 1)
    user = fields.terminated()
    proof = fields.take(fields.integer(1))
    database = fields.terminated()
    collation = 0 if fields.exhausted else fields.integer(2)
    return _credentials(user, proof, database, collation, fields, capabilities)


def authenticate(
    channel: Channel, accounts: Accounts, credentials: Credentials, nonce: bytes, host: str
) -> Account:
    """An unknown user goes through the same exchange as a wrong password, and gets its error."""
    plugin, proof = credentials.plugin, credentials.proof
    if plugin != NATIVE_PASSWORD:
        # Clients disagree on what to send first when the greeting names another plugin: ask.
        plugin = SHA2_PASSWORD if plugin == SHA2_PASSWORD else NATIVE_PASSWORD
        channel.send_packet(
            mimic_packets.make_auth_switch_request(CharacterSet.utf8mb4, plugin, nonce + b"\0")
        )
        answer = channel.read_packet(LOGIN_PACKET_BYTES, channel.limits.login_seconds)
        proof = answer[HEADER.size :]
    has_password = proof not in _NO_PROOF
    account = accounts.find(credentials.user, host)
    if account is None or not proves(proof, plugin, account, nonce):
        raise LOGIN_REFUSED(credentials.user, host, "YES" if has_password else "NO")
    if has_password and plugin == SHA2_PASSWORD:
        channel.send_packet(mimic_packets.make_auth_more_data(_SHA2_ACCEPTED))
    return account


def proves(proof: bytes, plugin: str, account: Account, nonce: bytes) -> bool:
    """A proof is the password's hash, masked with the nonce. An account has that hash's hash."""
    if proof in _NO_PROOF or not account.native_hash:
        return proof in _NO_PROOF and not account.native_hash
    if plugin == NATIVE_PASSWORD:
        hashed_once = xor(proof, sha1(nonce + account.native_hash).digest())
        return compare_digest(sha1(hashed_once).digest(), account.native_hash)
    hashed_once = xor(proof, sha256(account.sha2_hash + nonce).digest())
    return compare_digest(sha256(hashed_once).digest(), account.sha2_hash)


@cache
def _collation_and_codec(number: int) -> tuple[Collation, str]:
    """A client that names an unknown collation, or one such as utf16's, gets the server's."""
    collation = COLLATIONS[DEFAULT_COLLATION]
    with suppress(SqlError):
        if CHARSETS[(found := collation_by_id(number)).charset].min_bytes == 1:
            collation = found
    return collation, client_codec(Settings(client_charset=collation.charset))


def _credentials(
    user: bytes, proof: bytes, database: bytes, collation_id: int, rest: Fields, capabilities: int
) -> Credentials:
    names_plugin = capabilities & _NAMES_PLUGIN and not rest.exhausted
    plugin = rest.terminated().decode("ascii", "replace") if names_plugin else NATIVE_PASSWORD
    collation, codec = _collation_and_codec(collation_id)
    return Credentials(
        user.decode(codec, "replace"), proof, plugin, database.decode(codec, "replace"), collation
    )
