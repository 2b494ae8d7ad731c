"""SHOW REPLICA STATUS, and the other statements that ask about MySQL's replication."""

from dataclasses import dataclass

from noria.engine.admin.show import headings
from noria.engine.results import Result, ResultSet
from noria.engine.state import SessionState, run_command
from noria.errors.admin import NO_BINARY_LOG
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command, RequiredPrivilege

_REPLICA_STATUS = headings("""
    Replica_IO_State Source_Host Source_User Source_Port:count Connect_Retry:count Source_Log_File
    Read_Source_Log_Pos:count Relay_Log_File Relay_Log_Pos:count Relay_Source_Log_File
    Replica_IO_Running Replica_SQL_Running Replicate_Do_DB Replicate_Ignore_DB Replicate_Do_Table
    Replicate_Ignore_Table Replicate_Wild_Do_Table Replicate_Wild_Ignore_Table Last_Errno:count
    Last_Error Skip_Counter:count Exec_Source_Log_Pos:count Relay_Log_Space:count Until_Condition
    Until_Log_File Until_Log_Pos:count Source_SSL_Allowed Source_SSL_CA_File Source_SSL_CA_Path
    Source_SSL_Cert Source_SSL_Cipher Source_SSL_Key Seconds_Behind_Source:count
    Source_SSL_Verify_Server_Cert Last_IO_Errno:count Last_IO_Error Last_SQL_Errno:count
    Last_SQL_Error Replicate_Ignore_Server_Ids Source_Server_Id:count Source_UUID Source_Info_File
    SQL_Delay:count SQL_Remaining_Delay:count Replica_SQL_Running_State Source_Retry_Count:count
    Source_Bind Last_IO_Error_Timestamp Last_SQL_Error_Timestamp Source_SSL_Crl Source_SSL_Crlpath
    Retrieved_Gtid_Set Executed_Gtid_Set Auto_Position:count Replicate_Rewrite_DB Channel_Name
    Source_TLS_Version Source_public_key_path Get_Source_public_key:count Network_Namespace
""")
# These describe a binary log and its readers. Noria's followers read the change log instead.
_EMPTY = {
    "REPLICAS": headings("Server_Id:count Host Port:count Source_Id:count Replica_UUID"),
    "BINARY LOG STATUS": headings(
        "File Position:count Binlog_Do_DB Binlog_Ignore_DB Executed_Gtid_Set"
    ),
}


@dataclass(frozen=True, slots=True)
class ShowReplicaStatus(Command):
    pass


@dataclass(frozen=True, slots=True)
class ShowBinaryLog(Command):
    subject: str


parses("SHOW REPLICA STATUS")(lambda _: ShowReplicaStatus())
parses("SHOW REPLICAS")(lambda _: ShowBinaryLog("REPLICAS"))
parses("SHOW BINARY LOG STATUS")(lambda _: ShowBinaryLog("BINARY LOG STATUS"))
parses("SHOW BINARY LOGS")(lambda _: ShowBinaryLog("BINARY LOGS"))


@run_command.register
def _show_replica_status(command: ShowReplicaStatus, session: SessionState) -> Result:
    """A follower's row tells no more than its status counters do, so it takes no right."""
    record = session.shared.replica_status()
    rows = [] if record is None else [tuple(record.get(each.name) for each in _REPLICA_STATUS)]
    return ResultSet(_REPLICA_STATUS, rows)


@run_command.register
def _show_binary_log(command: ShowBinaryLog, session: SessionState) -> Result:
    right = "REPLICATION SLAVE" if command.subject == "REPLICAS" else "REPLICATION CLIENT"
    session.shared.accounts.check(session.account, RequiredPrivilege(right, "", ""))
    if command.subject not in _EMPTY:
        raise NO_BINARY_LOG()
    return ResultSet(_EMPTY[command.subject], [])
