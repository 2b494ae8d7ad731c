"""The handshake, and the two ways of proving a password.

mysql-mimic builds the packets and checks mysql_native_password. The client's packets are read
here, because its parsers never return from a string that lacks its terminator.
"""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from hmac import compare_digest

from mysql_mimic import packets as mimic_packets
from mysql_mimic.auth import NativePasswordAuthPlugin
from mysql_mimic.charset import CharacterSet
from mysql_mimic.types import Capabilities, ServerStatus
from mysql_mimic.utils import nonce as random_nonce
from mysql_mimic.utils import xor

from mysql_adapter.channel import Channel
from mysql_adapter.packets import HEADER, Fields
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
_FIXED_PART_BYTES = 32

CAPABILITIES = (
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


@dataclass(frozen=True, slots=True)
class Credentials:
    user: str
    proof: bytes
    plugin: str
    database: str
    collation: Collation


def new_nonce() -> bytes:
    return random_nonce(20)


def greeting(version: str, connection_id: int, nonce: bytes, offer_tls: bool) -> bytes:
    return mimic_packets.make_handshake_v10(
        capabilities=CAPABILITIES | Capabilities.CLIENT_SSL if offer_tls else CAPABILITIES,
        server_charset=CharacterSet.utf8mb4,
        server_version=version,
        connection_id=connection_id,
        auth_data=nonce + b"\0",
        status_flags=ServerStatus.SERVER_STATUS_AUTOCOMMIT,
        auth_plugin_name=NATIVE_PASSWORD,
    )


def asks_for_tls(packet: bytes) -> bool:
    fields = Fields(packet, HEADER.size)
    return len(packet) == HEADER.size + _FIXED_PART_BYTES and bool(
        fields.integer(4) & Capabilities.CLIENT_SSL
    )


def parse_response(packet: bytes) -> tuple[Capabilities, Credentials]:
    fields = Fields(packet, HEADER.size)
    try:
        capabilities = CAPABILITIES & fields.integer(4)
        fields.take(4)  # the largest packet that the client will send
        collation = _known_collation(fields.integer(1))
        fields.take(23)
        user = fields.terminated()
        if Capabilities.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA in capabilities:
            proof = fields.sized()
        else:
            proof = fields.take(fields.integer(1))
        names_database = Capabilities.CLIENT_CONNECT_WITH_DB in capabilities
        database = fields.terminated() if names_database and not fields.exhausted else b""
        credentials = _credentials(user, proof, database, collation, fields, capabilities)
    except SqlError:
        raise BAD_HANDSHAKE() from None
    if Capabilities.CLIENT_PROTOCOL_41 not in capabilities:
        raise BAD_HANDSHAKE()
    return capabilities, credentials


def parse_change_user(packet: bytes, capabilities: Capabilities) -> Credentials:
    fields = Fields(packet, HEADER.size + 1)
    user = fields.terminated()
    proof = fields.take(fields.integer(1))
    database = fields.terminated()
    collation = _known_collation(0 if fields.exhausted else fields.integer(2))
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
    has_password = proof not in (b"", b"\0")
    account = accounts.find(credentials.user, host)
    if account is None:
        accepted = False
    elif not has_password or not account.native_hash:
        accepted = not has_password and not account.native_hash
    elif plugin == NATIVE_PASSWORD:
        stored = account.native_hash.hex()
        accepted = NativePasswordAuthPlugin().verify_scramble(stored, proof, nonce)
    else:
        hashed_once = xor(proof, sha256(account.sha2_hash + nonce).digest())
        accepted = compare_digest(sha256(hashed_once).digest(), account.sha2_hash)
    if account is None or not accepted:
        raise LOGIN_REFUSED(credentials.user, host, "YES" if has_password else "NO")
    if has_password and plugin == SHA2_PASSWORD:
        channel.send_packet(mimic_packets.make_auth_more_data(_SHA2_ACCEPTED))
    return account


def _known_collation(number: int) -> Collation:
    """A client that names an unknown collation, or one such as utf16's, gets the server's."""
    with suppress(SqlError):
        if CHARSETS[(found := collation_by_id(number)).charset].min_bytes == 1:
            return found
    return COLLATIONS[DEFAULT_COLLATION]


def _credentials(
    user: bytes,
    proof: bytes,
    database: bytes,
    collation: Collation,
    rest: Fields,
    capabilities: Capabilities,
) -> Credentials:
    names_plugin = Capabilities.CLIENT_PLUGIN_AUTH in capabilities and not rest.exhausted
    plugin = rest.terminated().decode("ascii", "replace") if names_plugin else NATIVE_PASSWORD
    codec = client_codec(Settings(client_charset=collation.charset))
    return Credentials(
        user.decode(codec, "replace"), proof, plugin, database.decode(codec, "replace"), collation
    )
