"""The files that the server keeps beside its tables: `client.cnf` and the certificate."""

import ipaddress
import logging
import os
import re
import secrets
import socket
from pathlib import Path

from mysql_adapter.tls import self_signed_certificate
from noria.engine.database import Database
from noria.storage.directory import NO_ROOM, sync, sync_descriptor

log = logging.getLogger(__name__)

PASSWORD_VARIABLE = "NORIA_ROOT_PASSWORD"
CLIENT_FILE = "client.cnf"
CERTIFICATE_FILE = "server-cert.pem"
KEY_FILE = "server-key.pem"

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
_UNESCAPES = {escaped: character for character, escaped in _ESCAPES.items()}


def write_client_file(directory: Path, host: str, port: int, password: str | None) -> None:
    """An option file for MySQL's clients. Without a password, the client has to be given one."""
    lines = ["[client]", f"host={host}", f"port={port}", "user=root"]
    if password is not None:
        needs_quotes = not re.fullmatch(r"[\w-]*", password)
        quoted = f'"{password.translate(str.maketrans(_ESCAPES))}"'
        lines.append(f"password={quoted if needs_quotes else password}")
    if password == "":
        # With nothing after the sign, MySQL's clients would ask for a password.
        lines[-1] += '""'
    _write_private(directory / CLIENT_FILE, os.fsencode("\n".join(lines) + "\n"))


def saved_password(directory: Path) -> str | None:
    path = directory / CLIENT_FILE
    text = os.fsdecode(path.read_bytes()) if path.exists() else ""
    match = re.search(r"""^password *= *(["']?)(.*)\1$""", text, re.MULTILINE)
    if match is None:
        return None
    return re.sub(r"\\.", lambda escape: _UNESCAPES.get(escape[0], escape[0]), match[2])


def own_certificate(directory: Path) -> tuple[Path, Path]:
    certificate, key = directory / CERTIFICATE_FILE, directory / KEY_FILE
    if not (certificate.exists() and key.exists()):
        certificate_text, key_text = self_signed_certificate()
        _write_private(key, key_text)
        _write_private(certificate, certificate_text)
    return certificate, key


def set_up_root(
    database: Database, directory: Path, listener: socket.socket, password: str | None
) -> str | None:
    """Give root a password if it is told one or awaits one. Returns the password, if known."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if password is None:
        password = os.environ.get(PASSWORD_VARIABLE)
    if password is None and database.accounts.root_awaits_password:
        password = secrets.token_hex(16)
    if not address.is_loopback and (password == "" or (password is None and _is_open(database))):
        raise PermissionError(
            f"root may have an empty password only on loopback; set {PASSWORD_VARIABLE} to one"
        )
    if address.is_unspecified:
        host = "127.0.0.1" if address.version == 4 else "::1"
    # The file comes first: a crash in between must not leave a password that nobody knows.
    known = saved_password(directory) if password is None else password
    is_new = password is not None and not database.accounts.root_has_password(password)
    try:
        write_client_file(directory, host, port, known)
    except OSError as error:
        if is_new or error.errno not in NO_ROOM:
            raise
        log.warning("The disk is full, so %s has not been updated", directory / CLIENT_FILE)
    if password is not None and is_new:
        database.set_root_password(password)
        database.store.sync()
    return known


def _is_open(database: Database) -> bool:
    accounts = database.accounts.by_name.values()
    return any(account.user == "root" and not account.native_hash for account in accounts)


def _write_private(path: Path, content: bytes) -> None:
    """Readable by its owner alone, and whole or absent after a crash."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        sync_descriptor(file.fileno())
    draft.replace(path)
    sync(path.parent)
