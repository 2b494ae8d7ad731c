"""Every system variable. `docs/variables.md` is generated from this table."""

import enum
import platform
from dataclasses import dataclass
from socket import gethostname

from noria.engine.variables import domains
from noria.engine.variables.domains import (
    LARGEST,
    Domain,
    charset,
    choice,
    client_charset,
    collation,
    number,
    or_null,
    switch,
    text,
)
from noria.values.settings import DEFAULT_SQL_MODE
from noria.values.text.words import LONGEST_WORD, NGRAM_LENGTH, SHORTEST_WORD
from noria.values.types import DEFAULT_COLLATION, Value

VERSION = "8.4.0-Noria"
_YEAR = 31_536_000


class Scope(enum.Enum):
    GLOBAL = "global"
    SESSION = "session"
    BOTH = "both"


class VariableEffect(enum.Enum):
    OBEYED = "obeyed"
    FIXED = "fixed"  # only the default, which describes what Noria does, is accepted
    HINT = "hint"  # tunes machinery that Noria does not have, and changes no result
    READ_ONLY = "read only"


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    default: Value
    domain: Domain
    effect: VariableEffect
    scope: Scope
    meaning: str = ""

    @property
    def is_switch(self) -> bool:
        return self.domain is switch


def _obeyed(
    name: str, default: Value, domain: Domain, meaning: str, scope: Scope = Scope.BOTH
) -> Variable:
    return Variable(name, default, domain, VariableEffect.OBEYED, scope, meaning)


def _fixed(name: str, default: Value, domain: Domain, scope: Scope = Scope.BOTH) -> Variable:
    return Variable(name, default, domain, VariableEffect.FIXED, scope)


def _hint(name: str, default: Value, domain: Domain, scope: Scope = Scope.BOTH) -> Variable:
    return Variable(name, default, domain, VariableEffect.HINT, scope)


def _read_only(
    name: str, value: Value, domain: Domain = text, scope: Scope = Scope.GLOBAL, meaning: str = ""
) -> Variable:
    return Variable(name, value, domain, VariableEffect.READ_ONLY, scope, meaning)


_ENGINE = choice("InnoDB", "MyISAM", "MEMORY", "CSV", "ARCHIVE", "BLACKHOLE")
_CHAININGS = ("ecb", "cbc", "cfb1", "cfb8", "cfb128", "ofb")
_AES_MODE = choice(*(f"aes-{bits}-{each}" for each in _CHAININGS for bits in (128, 192, 256)))
_COUNT = number()
_TIMEOUT = number(1, _YEAR)
_GLOBAL, _SESSION = Scope.GLOBAL, Scope.SESSION

_SIZES = {
    "binlog_cache_size": 32 << 10,
    "key_buffer_size": 8 << 20,
    "thread_stack": 1 << 20,
    "innodb_log_buffer_size": 64 << 20,
    "innodb_log_file_size": 48 << 20,
    "innodb_buffer_pool_instances": 1,
    "innodb_redo_log_capacity": 100 << 20,
    "open_files_limit": 5000,
    "table_definition_cache": 2000,
    "thread_cache_size": 9,
}
"""MySQL's defaults, for installers and monitors that check how a server is tuned."""

_TABLE = (
    _obeyed("autocommit", 1, switch, "Each statement is a transaction of its own."),
    _obeyed("character_set_client", "utf8mb4", client_charset, "The encoding of statements."),
    _obeyed("block_encryption_mode", "aes-128-ecb", _AES_MODE, "The cipher of AES_ENCRYPT."),
    _obeyed("default_week_format", 0, number(0, 7), "The mode of WEEK when it is given none."),
    _obeyed("slow_query_log", 0, switch, "Slow statements are logged.", _GLOBAL),
    _obeyed("sql_safe_updates", 0, switch, "UPDATE and DELETE need a LIMIT or a key in WHERE."),
    _obeyed("character_set_connection", "utf8mb4", charset, "The character set of literals."),
    _obeyed(
        "character_set_results", "utf8mb4", or_null(client_charset), "The encoding of results."
    ),
    _obeyed("character_set_server", "utf8mb4", charset, "That of a new database."),
    _obeyed("collation_server", DEFAULT_COLLATION, collation, "That of a new database."),
    _obeyed(
        "character_set_database",
        None,
        charset,
        "That of the current database, unless it is set. LOAD DATA then reads files in it.",
    ),
    _obeyed("collation_database", None, collation, "The same, by a collation."),
    _obeyed("collation_connection", DEFAULT_COLLATION, collation, "The collation of literals."),
    _obeyed(
        "cte_max_recursion_depth", 1000, number(0, 2**32 - 1), "Iterations of a recursive query."
    ),
    _obeyed("max_sp_recursion_depth", 0, number(0, 255), "How often a procedure may call itself."),
    _hint("log_bin_trust_function_creators", 0, switch, Scope.GLOBAL),
    _fixed("automatic_sp_privileges", 1, switch, Scope.GLOBAL),
    _obeyed("div_precision_increment", 4, number(0, 30), "Digits that `/` adds to the scale."),
    _obeyed("foreign_key_checks", 1, switch, "Foreign keys are checked, and their actions run."),
    _obeyed("group_concat_max_len", 1024, number(4), "Where GROUP_CONCAT cuts its result."),
    _obeyed("innodb_lock_wait_timeout", 50, number(1, 2**30), "Seconds to wait for a row lock."),
    _obeyed("lc_time_names", "en_US", domains.locale, "The language of months and weekdays."),
    _obeyed("last_insert_id", 0, _COUNT, "What LAST_INSERT_ID() gives.", _SESSION),
    _obeyed("lock_wait_timeout", _YEAR, _TIMEOUT, "Seconds to wait for a table lock."),
    _obeyed(
        "long_query_time",
        10.0,
        domains.seconds,
        "The seconds after which a statement counts as slow.",
    ),
    _obeyed("max_connections", 1024, number(1, 100_000), "Clients served at once.", _GLOBAL),
    _obeyed(
        "max_execution_time", 0, number(0, 2**32 - 1), "Milliseconds for a SELECT; 0 is no limit."
    ),
    _obeyed(
        "max_prepared_stmt_count",
        16382,
        number(0, 4_194_304),
        "Prepared statements in one session.",
        _GLOBAL,
    ),
    _obeyed(
        "noria_as_of",
        None,
        domains.commit_or_time,
        "The session reads the past, read-only: a commit, a time, or NULL for the present.",
        _SESSION,
    ),
    _obeyed(
        "noria_snapshot",
        None,
        or_null(_COUNT),
        "The commit that the open transaction reads. A follower sets it to move one upstream.",
        _SESSION,
    ),
    _obeyed(
        "noria_statement_memory",
        0,
        _COUNT,
        "Bytes that running statements may hold; 0 is a share of the machine's memory.",
        _GLOBAL,
    ),
    _obeyed(
        "sql_mode", domains.sql_mode_text(DEFAULT_SQL_MODE), domains.sql_mode, "See SQL modes."
    ),
    _obeyed("sql_select_limit", LARGEST, _COUNT, "The most rows from a SELECT with no LIMIT."),
    _obeyed(
        "timestamp",
        0.0,
        domains.timestamp,
        "The Unix time that NOW() gives; 0 restarts the clock.",
        _SESSION,
    ),
    _obeyed("time_zone", "SYSTEM", domains.time_zone, "An offset, a name, or SYSTEM for UTC."),
    _obeyed("transaction_isolation", "REPEATABLE-READ", domains.isolation, "The isolation level."),
    _obeyed("transaction_read_only", 0, switch, "Transactions refuse to write."),
    _read_only("noria_last_commit", 0, _COUNT, meaning="The number of the newest commit."),
    _read_only("warning_count", 0, _COUNT, _SESSION, "Conditions of the last statement."),
    _read_only("error_count", 0, _COUNT, _SESSION, "Errors of the last statement."),
    _read_only("identity", 0, _COUNT, _SESSION, "The same as `last_insert_id`."),
    _read_only("pseudo_thread_id", 0, _COUNT, _SESSION, "What CONNECTION_ID() gives."),
    _read_only("hostname", gethostname(), meaning="The name of the server's machine."),
    _read_only("port", 0, _COUNT, meaning="Where the server listens; 0 when embedded."),
    _read_only("character_set_system", "utf8mb3"),
    _read_only("gtid_executed", ""),
    _read_only("have_profiling", "NO"),
    _read_only("have_query_cache", "NO"),
    _read_only("innodb_autoinc_lock_mode", 2, _COUNT),
    _read_only("innodb_ft_max_token_size", LONGEST_WORD, _COUNT),
    _read_only("innodb_ft_min_token_size", SHORTEST_WORD, _COUNT),
    _read_only("ft_boolean_syntax", '+ -><()~*:""&|'),
    _read_only("ft_max_word_len", LONGEST_WORD, _COUNT),
    _read_only("ft_min_word_len", SHORTEST_WORD, _COUNT),
    _read_only("innodb_page_size", 16384, _COUNT),
    _read_only("innodb_version", "8.4.0"),
    _read_only("innodb_read_only", 0, switch),
    _read_only("innodb_rollback_on_timeout", 0, switch),
    _read_only("license", ""),
    _read_only("log_bin", 0, switch),
    _read_only("lower_case_file_system", 0, switch),
    _read_only("lower_case_table_names", 0, _COUNT),
    _read_only("max_allowed_packet", 64 << 20, _COUNT, Scope.BOTH),
    _read_only("net_buffer_length", 16384, _COUNT, Scope.BOTH),
    _read_only("ngram_token_size", NGRAM_LENGTH, _COUNT),
    _read_only("performance_schema", 1, switch),
    _read_only("slow_query_log_file", "", meaning="`slow.log` in the data directory."),
    _read_only("protocol_version", 10, _COUNT),
    _read_only("secure_file_priv", None),
    _read_only("server_id", 1, _COUNT),
    _read_only("skip_name_resolve", 1, switch),
    _read_only("socket", ""),
    _read_only("system_time_zone", "UTC"),
    _read_only("version", VERSION),
    _read_only("version_comment", "Noria"),
    _read_only("version_compile_machine", platform.machine(), meaning="The server's processor."),
    _read_only("version_compile_os", platform.system(), meaning="Its operating system."),
    _fixed("auto_increment_increment", 1, _COUNT),
    _fixed("auto_increment_offset", 1, _COUNT),
    _fixed("character_set_filesystem", "binary", charset),
    _fixed("completion_type", "NO_CHAIN", choice("NO_CHAIN", "CHAIN", "RELEASE")),
    _fixed("default_collation_for_utf8mb4", DEFAULT_COLLATION, collation),
    _fixed("event_scheduler", "OFF", choice("OFF", "ON"), _GLOBAL),
    _fixed("explicit_defaults_for_timestamp", 1, switch),
    _fixed("general_log", 0, switch, _GLOBAL),
    _fixed("log_output", "FILE", choice("FILE", "TABLE", "NONE"), _GLOBAL),
    _fixed("gtid_mode", "OFF", choice("OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"), _GLOBAL),
    _fixed("init_connect", "", text, _GLOBAL),
    _fixed("innodb_ft_enable_stopword", 1, switch),
    _fixed("profiling", 0, switch),
    _fixed("insert_id", 0, _COUNT, _SESSION),
    _fixed("lc_messages", "en_US", text),
    _fixed("local_infile", 1, switch, _GLOBAL),
    _fixed("max_error_count", 1024, _COUNT),
    _fixed("max_join_size", LARGEST, _COUNT),
    _fixed("max_user_connections", 0, _COUNT),
    _fixed("read_only", 0, switch, _GLOBAL),
    _fixed("sql_auto_is_null", 0, switch),
    _fixed("sql_big_selects", 1, switch),
    _fixed("sql_generate_invisible_primary_key", 0, switch),
    _fixed("sql_quote_show_create", 1, switch),
    _fixed("sql_require_primary_key", 0, switch),
    _fixed("super_read_only", 0, switch, _GLOBAL),
    _hint("big_tables", 0, switch),
    _hint("binlog_format", "ROW", choice("MIXED", "STATEMENT", "ROW")),
    _hint("binlog_row_image", "FULL", choice("MINIMAL", "NOBLOB", "FULL")),
    _hint("bulk_insert_buffer_size", 8 << 20, _COUNT),
    _hint("connect_timeout", 10, _TIMEOUT, _GLOBAL),
    _hint("eq_range_index_dive_limit", 200, _COUNT),
    _hint("gtid_purged", "", text, _GLOBAL),
    _hint("information_schema_stats_expiry", 0, _COUNT),
    _hint("innodb_buffer_pool_size", 128 << 20, _COUNT, _GLOBAL),
    _hint("innodb_default_row_format", "dynamic", text, _GLOBAL),
    _hint("innodb_file_per_table", 1, switch, _GLOBAL),
    _hint("innodb_stats_auto_recalc", 1, switch, _GLOBAL),
    _hint("innodb_strict_mode", 1, switch),
    _hint("interactive_timeout", 28800, _TIMEOUT),
    _hint("join_buffer_size", 256 << 10, _COUNT),
    _hint("max_heap_table_size", 16 << 20, _COUNT),
    _hint("max_sort_length", 1024, _COUNT),
    _hint("net_read_timeout", 30, _TIMEOUT),
    _hint("net_write_timeout", 60, _TIMEOUT),
    _hint("optimizer_search_depth", 62, number(0, 62)),
    _hint("optimizer_switch", "", text),
    _hint("range_optimizer_max_mem_size", 8 << 20, _COUNT),
    _hint("read_buffer_size", 128 << 10, _COUNT),
    _hint("read_rnd_buffer_size", 256 << 10, _COUNT),
    _hint("session_track_gtids", "OFF", choice("OFF", "OWN_GTID", "ALL_GTIDS")),
    _hint("session_track_schema", 0, switch),
    _hint("session_track_state_change", 0, switch),
    _hint("session_track_system_variables", "", or_null(text)),
    _hint("session_track_transaction_info", "OFF", choice("OFF", "STATE", "CHARACTERISTICS")),
    _hint("sort_buffer_size", 256 << 10, _COUNT),
    _hint("sql_buffer_result", 0, switch),
    _hint("sql_log_bin", 1, switch, _SESSION),
    _hint("sql_notes", 1, switch),
    _hint("sql_warnings", 0, switch),
    _hint("sync_binlog", 1, _COUNT, _GLOBAL),
    _hint("table_open_cache", 4000, _COUNT, _GLOBAL),
    _hint("terminology_use_previous", "NONE", choice("NONE", "BEFORE_8_0_26", "BEFORE_8_2_0")),
    _hint("tmp_table_size", 16 << 20, _COUNT),
    _hint("unique_checks", 1, switch),
    _hint("wait_timeout", 28800, _TIMEOUT),
    _hint("default_storage_engine", "InnoDB", _ENGINE),
    _hint("default_tmp_storage_engine", "InnoDB", _ENGINE),
    _hint("innodb_flush_log_at_trx_commit", 1, number(0, 2), _GLOBAL),
    _hint("innodb_stats_on_metadata", 0, switch, _GLOBAL),
    _hint("innodb_stats_persistent", 1, switch, _GLOBAL),
    _hint("innodb_table_locks", 1, switch),
    _hint("internal_tmp_mem_storage_engine", "TempTable", choice("MEMORY", "TempTable")),
    _hint("low_priority_updates", 0, switch),
    _hint("max_length_for_sort_data", 4096, _COUNT),
    _hint("max_seeks_for_key", LARGEST, _COUNT),
    _hint("myisam_sort_buffer_size", 8 << 20, _COUNT),
    _hint("optimizer_prune_level", 1, number(0, 1)),
    _hint("sql_log_off", 0, switch),
    *(_hint(name, value, _COUNT, _GLOBAL) for name, value in _SIZES.items()),
)

VARIABLES = {variable.name: variable for variable in sorted(_TABLE, key=lambda each: each.name)}
