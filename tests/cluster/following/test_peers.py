import signal
from contextlib import ExitStack, contextmanager

import pytest

from mysql_adapter.tls import self_signed_certificate
from noria.cli.main import main
from tests import servers
from tests.cluster import costly
from tests.cluster.clients import Client
from tests.cluster.following.followers import read_locally, url
from tests.servers import HOST, wait_until

FETCHES, FAILURES = "Noria_peer_fetches", "Noria_peer_failed_fetches"
ALL = list(range(costly.KEYS))


@pytest.fixture
def key(tmp_path):
    (path := tmp_path / "peers.pem").write_bytes(b"".join(self_signed_certificate()))
    return path


@contextmanager
def peers(*upstreams_and_keys):
    ports = [servers.free_port() for _ in upstreams_and_keys]
    flags = ["--memory=1M", *(f"--peer={HOST}:{port}" for port in ports)]
    with ExitStack() as stack:
        started = [
            stack.enter_context(
                servers.noria(f"--peer-key={key}", f"--peer-listen={HOST}:{port}", *flags, *own)
            )
            for (key, *own), port in zip(upstreams_and_keys, ports, strict=True)
        ]
        yield started
        assert not any("Traceback" in each.log.read_text() for each in started)


def read_all(follower, database="shop"):
    with follower.connect(database) as connection:
        return costly.read_all(connection)


def wait_for_fetches(follower, database, expected, share=0.2):
    def fetches():
        before = follower.counter(FETCHES)
        assert read_all(follower, database) == expected
        return follower.counter(FETCHES) - before

    wait_until(lambda: fetches() > share * costly.KEYS, 20)


def test_followers_stay_right_while_peers_stop_die_or_follow_another_history(key):
    with servers.noria() as upstream, servers.noria() as stranger:
        for each, n in (upstream, "1"), (stranger, "0"):
            each.run("CREATE DATABASE shop", "USE shop", *costly.schema())
            each.run(f"UPDATE shop.item SET n = -{n} * id")
        follows = [url(upstream)] * 3 + [url(stranger)]
        with peers(*((key, each) for each in follows)) as (first, stopped, killed, _):
            wait_until(lambda: first.counter("Noria_peers") == 3)
            wait_for_fetches(first, "shop", [-id for id in ALL])
            failures = first.counter(FAILURES)
            assert failures  # the stranger declines
            stopped.process.send_signal(signal.SIGSTOP)
            killed.kill()
            upstream.run("UPDATE shop.item SET n = id WHERE id % 10 = 0")
            assert read_all(first) == [-id if id % 10 else id for id in ALL]
            assert first.counter(FAILURES) - failures < 10


def test_a_peer_with_another_key_is_refused(key, tmp_path):
    (other := tmp_path / "other.pem").write_bytes(b"".join(self_signed_certificate()))
    with (
        servers.noria() as upstream,
        peers((key, url(upstream)), (other, url(upstream))) as followers,
    ):
        for follower in followers:
            wait_until(lambda: "CERTIFICATE_VERIFY_FAILED" in follower.log.read_text())  # noqa: B023
            assert follower.counter("Noria_peers") == 0


def test_followers_of_mariadb_share_keys_too(mariadb_primary, key):
    primary = mariadb_primary
    primary.run("CREATE DATABASE shared", "USE shared", *costly.schema())
    alone = key, url(primary, "shared")
    with peers(alone, (*alone, "--workers=1")) as followers:
        for sign in 1, -1:
            update, expected = costly.signed(sign)
            primary.run(update, database="shared")
            for follower in followers:
                read_locally(follower, "shared", "SELECT COUNT(*) FROM item")
            for follower in followers:
                wait_for_fetches(follower, "shared", expected)


def test_each_worker_of_a_follower_is_a_peer(key):
    with servers.noria() as upstream:
        upstream.run("CREATE DATABASE shop", "USE shop", *costly.schema())
        flags = key, url(upstream)
        with peers(flags, (*flags, "--workers=2", "--memory=2M")) as (alone, split):
            wait_until(lambda: alone.counter("Noria_peers") == split.counter("Noria_peers") == 1)
            for sign in 1, -1:
                update, expected = costly.signed(sign)
                upstream.run(update, database="shop")
                wait_for_fetches(alone, "shop", expected, share=0.55)  # one peer would own half
            for client in Client.on_each_worker(split, "shop"):
                before = split.counter(FETCHES)
                assert costly.read_all(client.connection) == expected
                assert split.counter(FETCHES) > before
                client.close()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--peer=a:1"], "must be given together"),
        (["--peer=a:1", "--peer-listen=a:1", "--peer-key=k"], "with --follow"),
        (
            ["--peer=a:1", "--peer-listen=a:1", "--peer-key=k", "--follow=mysql://u@a"],
            "k must hold",
        ),
    ],
)
def test_incomplete_flags_are_refused(flags, message, tmp_path, capsys):
    assert main(["serve", "--port=0", f"--data-dir={tmp_path}", *flags]) == 1
    assert message in capsys.readouterr().err
