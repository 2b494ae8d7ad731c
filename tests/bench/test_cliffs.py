from bench import cliffs
from bench.harness.streams import Cost, Step, read_general_log

LOG = b"""mariadbd, Version: 10.11.6-MariaDB. started with:
Time\t\t    Id Command\tArgument
270104  9:01:47\t     5 Connect\troot@localhost on shop using TCP/IP
\t\t     5 Query\tSELECT 1
  FROM t
\t\t    12 Connect\troot@localhost on  using TCP/IP
\t\t    12 Init DB\tother
\t\t    12 Prepare\tINSERT INTO t VALUES (?) RETURNING `t`.`id`
270104 10:01:48\t    12 Execute\tINSERT INTO t VALUES (7) RETURNING `t`.`id`
\t\t     5 Quit\t
"""


def test_a_general_log_gives_each_connections_statements(tmp_path):
    (tmp_path / "log").write_bytes(LOG)
    assert list(read_general_log(tmp_path / "log")) == [
        (b"USE `shop`", 5),
        (b"SELECT 1\n  FROM t", 5),
        (b"USE `other`", 12),
        (b"INSERT INTO t VALUES (7)", 12),
        (None, 5),
    ]


def test_only_the_later_runs_of_a_repeated_statement_count():
    def runs(sql, seconds):
        return [(Step(sql % n), Cost(each, None), Cost(1, None)) for n, each in enumerate(seconds)]

    slow_at_first = runs(b"SELECT a + %d", [99] * 4 + [2] * 4)
    found = cliffs.rank(slow_at_first + runs(b"SAVEPOINT s%d", [3] * 8) + runs(b"DO %d", [50] * 2))
    assert [(each.ratio, each.sql) for each in found] == [(3, "SAVEPOINT s7"), (2, "SELECT a + 7")]
