import subprocess
from contextlib import ExitStack, suppress

import pymysql

from tests import manual, servers
from tests.cluster.following.followers import url
from tests.servers import HOST, free_port, wait_until


def test_the_documented_configuration_spreads_clients_over_live_followers(
    mariadb_primary, tmp_path
):
    primary, database = mariadb_primary, "balanced"
    primary.run(f"CREATE DATABASE {database}")
    haproxy, front = servers.program("haproxy"), servers.Server(free_port())
    [configuration] = manual.blocks("docs/scaling.md", "haproxy")
    configuration = configuration.replace("10.0.0.10:3306", f"{HOST}:{front.port}")
    primary.run(
        "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)", database=database
    )
    with ExitStack() as stack:
        followers = []
        for documented in ("10.0.0.11", "10.0.0.12"):
            http = free_port()
            follower = servers.noria(url(primary, database), f"--http-port={http}")
            followers.append(stack.enter_context(follower))
            actual = f"{HOST}:{followers[-1].port} port {http}"
            configuration = configuration.replace(f"{documented}:3306 port 8080", actual)
        assert "10.0.0." not in configuration
        for follower in followers:
            wait_until(lambda each=follower: each.counter("Noria_follower_current"))
        (tmp_path / "haproxy.cfg").write_text(configuration)
        log = tmp_path / "log"
        with log.open("wb") as output:
            command = [haproxy, "-db", "-f", tmp_path / "haproxy.cfg"]
            proxy = subprocess.Popen(command, stdout=output, stderr=output)
        stack.callback(proxy.wait)
        stack.callback(proxy.kill)

        def answers():
            with suppress(pymysql.OperationalError):
                return front.run("SELECT * FROM t", database=database) == ((1,),)

        wait_until(answers, 20)
        for _ in range(4):
            stack.enter_context(front.connect(database))
        assert all(each.counter("Threads_connected") > 1 for each in followers), log.read_text()
        followers[0].kill()
        wait_until(lambda: "noria/one is DOWN" in log.read_text(), 20)
        assert all(answers() for _ in range(4))
        assert "noria/two is DOWN" not in log.read_text()
