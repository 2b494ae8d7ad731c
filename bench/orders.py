"""Order entry, where most statements lock or write, against MariaDB."""

from bench.harness import servers
from bench.harness.contenders import DATABASE
from bench.harness.report import Section, duration, table, times
from bench.harness.rounds import BenchmarkError, Effort
from bench.harness.streams import replay, steps_of
from bench.workloads.orders import OrderEntry
from tests.servers import Server

PROGRAMS = ["mariadbd"]
CHECK = "SELECT COUNT(*), COUNT(delivered), SUM(amount) FROM order_lines"


def run(effort: Effort) -> Section:
    customers, count = effort.pick((1000, 2000), (30, 30))
    workload = OrderEntry(customers)
    phases = {
        "Loading": (list(workload.load()), 1),
        "A transaction": (list(workload.transactions(count)), count),
    }
    rows = []
    with servers.noria() as noria, servers.mariadb() as mariadb:
        for name, (statements, units) in phases.items():
            ours, theirs = (_cpu(server, statements) / units for server in (noria, mariadb))
            rows.append([name, duration(ours), duration(theirs), times(ours / theirs)])
        if noria.run(CHECK, database=DATABASE) != mariadb.run(CHECK, database=DATABASE):
            raise BenchmarkError("the servers ended with different orders")
    method = f"""The tables and the mix of TPC-C, for one warehouse with {10 * customers:,}
        customers. Both servers run the same {count:,} transactions, as text on one connection.
        The ratio is Noria's CPU time over MariaDB's."""
    return Section(method, [table(["Server CPU", "Noria", "MariaDB", "Ratio"], rows)])


def _cpu(server: Server, statements: list[str]) -> float:
    opening = [f"CREATE DATABASE IF NOT EXISTS {DATABASE}", f"USE {DATABASE}"]
    before = servers.cpu_seconds(server)
    if errors := {cost.error for cost in replay(server, steps_of(opening + statements))} - {None}:
        raise BenchmarkError(f"statements failed with the errors {errors}")
    return servers.cpu_seconds(server) - before
