"""AES_ENCRYPT and AES_DECRYPT, in the session's block_encryption_mode."""

import hashlib
from collections.abc import Callable
from typing import Any

from noria.errors import NOT_SUPPORTED
from noria.errors import functions as errors
from noria.errors.values import WRONG_ARGUMENT_COUNT
from noria.values import types
from noria.values.evaluation import warn
from noria.values.expressions import Call
from noria.values.functions.registry import CallSite, Implementation, Takes, specialized
from noria.values.functions.results import byte_length, sized
from noria.values.types import SqlType

_BLOCK = 16
_ITERATIONS = range(1000, 65536)
_PADDED = ("ecb", "cbc")


def _mode(site: CallSite) -> tuple[str]:
    mode = site.settings.block_encryption_mode
    if mode.endswith("cfb1"):
        raise NOT_SUPPORTED(f"block_encryption_mode {mode}")
    if len(site.arguments) < 3 and not mode.endswith("ecb"):
        raise WRONG_ARGUMENT_COUNT(site.name.lower())
    return (mode,)


def _encrypted_type(site: CallSite) -> SqlType:
    return sized(types.varbinary(), (byte_length(site.written[0].type) // _BLOCK + 1) * _BLOCK)


def _decrypted_type(site: CallSite) -> SqlType:
    return sized(types.varbinary(), byte_length(site.written[0].type))


_SIGNATURE: dict[str, Any] = {
    "takes": (Takes.BINARY,),
    "arity": (2, 6),
    "options": _mode,
    "accepts_null": True,
}


@specialized("AES_ENCRYPT", returns=_encrypted_type, **_SIGNATURE)
def aes_encrypt(call: Call) -> Implementation:
    """Data encrypted with a key. Then come a vector, and `hkdf` or `pbkdf2_hmac` with options."""

    def encrypt(cipher: Any, is_padded: bool, data: bytes) -> bytes:
        missing = _BLOCK - len(data) % _BLOCK if is_padded else 0
        return bytes(cipher.encryptor().update(data + bytes([missing]) * missing))

    return _with_cipher(call, encrypt)


@specialized("AES_DECRYPT", returns=_decrypted_type, **_SIGNATURE)
def aes_decrypt(call: Call) -> Implementation:
    """What AES_ENCRYPT was given. A wrong key gives NULL or garbage."""

    def decrypt(cipher: Any, is_padded: bool, data: bytes) -> bytes | None:
        plain: bytes = cipher.decryptor().update(data)
        if not is_padded:
            return plain
        added = plain[-1] if plain and not len(data) % _BLOCK else 0
        is_valid = 0 < added <= _BLOCK and plain.endswith(bytes([added]) * added)
        return plain[:-added] if is_valid else None

    return _with_cipher(call, decrypt)


def _with_cipher(call: Call, use: Callable[[Any, bool, bytes], bytes | None]) -> Implementation:
    # These are slow to import, and most servers never encrypt.
    from cryptography.hazmat.decrepit.ciphers.modes import CFB, CFB8, OFB
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    _, bits, chaining = str(call.options[0]).split("-")
    with_vector: Any = {"cbc": modes.CBC, "cfb8": CFB8, "cfb128": CFB, "ofb": OFB}.get(chaining)
    size, has_only_vector = int(bits) // 8, len(call.arguments) == 3

    def run(
        data: bytes | None, secret: bytes | None, vector: bytes | None = None, *kdf: bytes | None
    ) -> bytes | None:
        if data is None or secret is None:
            return None
        if with_vector is None and has_only_vector:
            warn(errors.OPTION_IGNORED("IV"))
        if with_vector is not None and len(vector or b"") < _BLOCK:
            raise errors.AES_SHORT_VECTOR(call.function.lower(), _BLOCK)
        key = _derived(secret, size, *kdf) if kdf else _folded(secret, size)
        mode = with_vector(vector[:_BLOCK]) if with_vector and vector else modes.ECB()
        return use(Cipher(algorithms.AES(key), mode), chaining in _PADDED, data)

    return run


def _folded(secret: bytes, size: int) -> bytes:
    """MySQL's own way to make a key: the exclusive or of the secret's pieces."""
    key = 0
    for start in range(0, len(secret), size):
        key ^= int.from_bytes(secret[start : start + size], "little")
    return key.to_bytes(size, "little")


def _derived(
    secret: bytes, size: int, name: bytes | None, salt: bytes | None = b"", last: bytes | None = b""
) -> bytes:
    from cryptography.hazmat.primitives.hashes import SHA512
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF

    if name == b"hkdf":
        return HKDF(SHA512(), size, salt, last).derive(secret)
    if name != b"pbkdf2_hmac":
        raise errors.AES_UNKNOWN_KDF()
    count = last or b"1000"
    if not (count.isdigit() and len(count) <= 5 and int(count) in _ITERATIONS):
        raise errors.AES_BAD_ITERATIONS()
    return hashlib.pbkdf2_hmac("sha512", secret, salt or b"", int(count), size)
