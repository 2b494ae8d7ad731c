"""The columns of the `mysql` database's tables, as MySQL 8.4 has them. Most show accounts.

Those can be read and described, but no list of tables has them. A dump of all databases would
otherwise hold statements that replace the accounts of whichever server loads it.
"""

from noria.sql.commands.accounts import GRANT_OPTION, PRIVILEGES

_ORDER = [*PRIVILEGES]
_ORDER.insert(_ORDER.index("REFERENCES"), GRANT_OPTION)
_ABBREVIATIONS = {
    GRANT_OPTION: "Grant",
    "SHOW DATABASES": "Show_db",
    "CREATE TEMPORARY TABLES": "Create_tmp_table",
    "REPLICATION SLAVE": "Repl_slave",
    "REPLICATION CLIENT": "Repl_client",
}
FLAGS = {
    name: _ABBREVIATIONS.get(name, name.capitalize().replace(" ", "_")) + "_priv" for name in _ORDER
}
"""Each privilege's column."""
_DATABASE_FLAGS = [flag for name, flag in FLAGS.items() if PRIVILEGES.get(name) != "global"]
LIMITS = "max_questions", "max_updates", "max_connections", "max_user_connections"
_PLACE = "Host Db:name User:name"

LAYOUTS = {
    "columns_priv": f"{_PLACE} Table_name:name Column_name Timestamp:time Column_priv",
    "db": f"{_PLACE} {' '.join(_DATABASE_FLAGS)}",
    "default_roles": "HOST USER:name DEFAULT_ROLE_HOST DEFAULT_ROLE_USER:name",
    "general_log": """event_time:moment user_host:long thread_id:count server_id:count command_type
        argument:long""",
    "global_grants": "USER:name HOST PRIV WITH_GRANT_OPTION",
    "procs_priv": f"{_PLACE} Routine_name Routine_type Grantor Proc_priv Timestamp:time",
    "proxies_priv": """Host User:name Proxied_host Proxied_user:name With_grant:int Grantor
        Timestamp:time""",
    "role_edges": "FROM_HOST FROM_USER:name TO_HOST TO_USER:name WITH_ADMIN_OPTION",
    "slow_log": """start_time:moment user_host:long query_time lock_time rows_sent:int
        rows_examined:int db last_insert_id:int insert_id:int server_id:count sql_text:long
        thread_id:count""",
    "tables_priv": f"{_PLACE} Table_name:name Grantor Timestamp:time Table_priv Column_priv",
    "time_zone_name": "Name Time_zone_id:count",
    "user": f"""Host User:name {" ".join(FLAGS.values())} Create_tablespace_priv ssl_type
        ssl_cipher x509_issuer x509_subject {":count ".join(LIMITS)}:count plugin
        authentication_string:long password_expired password_last_changed:time
        password_lifetime:count account_locked Create_role_priv Drop_role_priv
        Password_reuse_history:count Password_reuse_time:count Password_require_current
        User_attributes:json""",
}
