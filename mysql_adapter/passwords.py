"""Obtains a client's password itself, for a session that must log in elsewhere with it.

This is the full exchange of caching_sha2_password: over TLS, or else encrypted with RSA.
"""

from functools import cache
from itertools import cycle
from typing import Protocol, runtime_checkable

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from mysql_mimic import packets as mimic_packets
from mysql_mimic.charset import CharacterSet

from mysql_adapter.channel import Channel
from mysql_adapter.login import LOGIN_PACKET_BYTES, SHA2_PASSWORD
from mysql_adapter.packets import HEADER
from noria.errors.following import NEEDS_ENCRYPTION
from noria.errors.protocol import BAD_HANDSHAKE

_SEND_THE_PASSWORD = b"\x04"
_ASKS_FOR_KEY = b"\x02"
_PADDING = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None)


@runtime_checkable
class ChecksPasswords(Protocol):
    def log_in(self, user: str, password: bytes, is_encrypted: bool) -> str:
        """The name of the account. Raises SqlError if the login is refused."""


def ask_for_password(channel: Channel, nonce: bytes) -> bytes:
    def exchange(payload: bytes) -> bytes:
        channel.send_packet(payload)
        return channel.read_packet(LOGIN_PACKET_BYTES, channel.limits.login_seconds)[HEADER.size :]

    switch = mimic_packets.make_auth_switch_request
    if exchange(switch(CharacterSet.utf8mb4, SHA2_PASSWORD, nonce + b"\0")) in (b"", b"\0"):
        return b""
    answer = exchange(mimic_packets.make_auth_more_data(_SEND_THE_PASSWORD))
    if not channel.is_encrypted:
        if answer != _ASKS_FOR_KEY:
            raise NEEDS_ENCRYPTION()
        public = _key().public_key()
        pem = public.public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        try:
            masked = _key().decrypt(exchange(mimic_packets.make_auth_more_data(pem)), _PADDING)
        except ValueError:
            raise BAD_HANDSHAKE() from None
        answer = bytes(byte ^ mask for byte, mask in zip(masked, cycle(nonce)))
    return answer.removesuffix(b"\0")


@cache
def _key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, 2048)
