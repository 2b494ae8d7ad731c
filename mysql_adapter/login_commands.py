"""Logging in, and the commands that start a connection's session afresh."""

from collections.abc import Callable
from dataclasses import replace

from mysql_adapter import login
from mysql_adapter.channel import Channel, Hangup
from mysql_adapter.known_logins import KnownLogin, KnownLogins
from mysql_adapter.passwords import ChecksPasswords, ask_for_password
from mysql_adapter.responder import Responder
from noria.engine.router import LOCAL
from noria.engine.session import Session
from noria.errors import SqlError

_AFTER_SHORT_LOGIN = 3
"""The sequence number after the greeting, the client's answer and OK."""


class LoginCommands:
    def __init__(
        self,
        channel: Channel,
        session: Session,
        responder: Responder,
        nonce: bytes,
        close_statements: Callable[[], None],
    ) -> None:
        self._channel, self._session, self._responder = channel, session, responder
        self._nonce, self._close_statements = nonce, close_statements
        self._capabilities = 0
        self.several_statements = False
        """The client may send several in one query."""

    def log_in(self, packet: bytes, known: KnownLogins) -> None:
        session = self._session
        capabilities, credentials = login.parse_response(packet)
        self._take_capabilities(capabilities)
        defined = session.shared.schema_history.last  # a worker may catch up in mid-login
        self._become(credentials, is_new=True)
        account = session.shared.accounts.by_name.get(session.account)
        is_short = self._channel.sequence == _AFTER_SHORT_LOGIN
        if account and is_short and defined == session.shared.schema_history.last:
            variables = session.variables
            changed = dict(variables.snapshot().items() - variables.inherited.items())
            outcome = KnownLogin(capabilities, self._collation, account, session.settings, changed)
            known.keep(packet, session, outcome)

    def repeat_login(self, known: KnownLogin) -> None:
        """The caller acknowledges it."""
        session = self._session
        self._take_capabilities(known.capabilities)
        self._collation, session.account = known.collation, known.account.name
        session.variables.update(known.variables)
        session.change_settings(known.settings)

    def _take_capabilities(self, capabilities: int) -> None:
        self._capabilities = capabilities
        self.several_statements = bool(capabilities & login.MULTI_STATEMENTS)
        self._session.found_rows = bool(capabilities & login.FOUND_ROWS)
        self._session.client.sends_files = bool(capabilities & login.LOCAL_FILES)

    def _become(self, credentials: login.Credentials, is_new: bool = False) -> None:
        session = self._session
        if session.router is not LOCAL and isinstance(session.router, ChecksPasswords):
            password = ask_for_password(self._channel, self._nonce)
            session.account = session.router.log_in(
                credentials.user, password, self._channel.is_encrypted
            )
        else:
            session.router.catch_up()
            session.account = login.authenticate(
                self._channel, session.shared.accounts, credentials, self._nonce, session.host
            ).name
        self._collation = credentials.collation
        if is_new and session.variables.inherited is session.shared.variables.of_a_new_session:
            session.set_client_collation(self._collation)
        else:
            session.change_settings(replace(session.settings, database=None))
            self._start_afresh()
        if credentials.database:
            session.router.catch_up()
            session.use(credentials.database)
        self._responder.acknowledge()

    def _start_afresh(self) -> None:
        self._close_statements()
        self._session.reset()
        self._session.set_client_collation(self._collation)

    def reset_connection(self, packet: bytes) -> None:
        self._start_afresh()
        self._responder.acknowledge()

    def change_user(self, packet: bytes) -> None:
        try:
            self._become(login.parse_change_user(packet, self._capabilities))
        except SqlError as error:
            raise Hangup(error) from None
