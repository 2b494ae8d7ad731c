"""What a follower asks of MariaDB or MySQL, and what it says when that is not so."""

import subprocess

import pytest

from tests import servers
from tests.cluster.following.followers import BINLOG, assert_same, on_mariadb, status, url
from tests.servers import wait_until


def refusal(tmp_path, *flags, **variables):
    command = [*servers.NORIA, "serve", f"--data-dir={tmp_path}", "--port=0", *flags]
    environment = servers.environment(None) | variables
    ended = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    assert ended.returncode != 0
    assert "s3cret" not in ended.stdout + ended.stderr
    return ended.stderr


def test_an_unfit_upstream_is_told_what_to_change(flavor, primary, database, tmp_path):
    primary.run("CREATE USER weak IDENTIFIED BY 's3cret'", "SET GLOBAL binlog_format = MIXED")
    try:
        message = refusal(tmp_path, url(primary, database, "weak"), NORIA_FOLLOW_PASSWORD="s3cret")
    finally:
        primary.run("SET GLOBAL binlog_format = ROW")
    assert "set binlog_format=ROW (it is MIXED)" in message
    right = "BINLOG MONITOR" if flavor == "mariadb" else "REPLICATION CLIENT"
    assert f"GRANT REPLICATION SLAVE, {right} ON *.* TO `weak`@`%`" in message
    assert f"GRANT SELECT ON `{database}`.*" in message
    assert "Access denied" in refusal(tmp_path, url(primary, database, "weak:s3cret2"))


def test_a_bad_address_is_not_repeated(tmp_path):
    assert "expected mysql://" in refusal(tmp_path, "--follow=mysql://me:s3cret/x@127.0.0.1/app")


@pytest.mark.parametrize("option", ["binlog_do_db=app", "binlog_ignore_db=other"])
def test_a_filtered_binlog_is_refused(tmp_path, option):
    with servers.mariadb(*BINLOG, f"--{option}") as upstream:
        upstream.run("CREATE DATABASE app")
        assert f"remove {option}" in refusal(tmp_path, url(upstream, "app"))


@on_mariadb
def test_settings_that_change_later_are_adopted_or_stop_the_follower(primary, database):
    primary.run("CREATE TABLE t AS SELECT 1 AS a", database=database)
    with servers.noria(url(primary, database)) as follower:
        assert_same(follower, primary, database, ["SELECT a / 3 FROM t"])
        primary.run("SET GLOBAL div_precision_increment = 6", "SET GLOBAL lc_time_names = de_DE")
        try:
            wait_until(lambda: "lc_time_names" in status(follower, "follower_problem"))
            primary.run("SET GLOBAL lc_time_names = en_US")
            wait_until(lambda: not status(follower, "follower_problem"))
            assert_same(follower, primary, database, ["SELECT a / 3 FROM t"])
        finally:
            primary.run("SET GLOBAL div_precision_increment = 4, GLOBAL lc_time_names = en_US")


def test_an_upstream_may_ignore_the_case_of_names():
    with servers.mariadb(*BINLOG, "--lower-case-table-names=1") as upstream:
        upstream.run("CREATE DATABASE Shop", "CREATE TABLE Shop.Items (id INT PRIMARY KEY)")
        with servers.noria(url(upstream, "Shop")) as follower:
            for change in ("INSERT INTO SHOP.ITEMS VALUES (1)", "TRUNCATE sHOP.iTEMS"):
                assert_same(follower, upstream, "Shop", ["SELECT * FROM items"])
                upstream.run(change)
                assert_same(follower, upstream, "SHOP", ["SELECT DATABASE(), id FROM items"])
            assert follower.run("USE sHop", "SELECT COUNT(*) FROM ITEMS") == ((0,),)
