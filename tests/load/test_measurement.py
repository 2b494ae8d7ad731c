import select
import time
from collections import Counter
from dataclasses import replace

import pytest

from noria.load import measurement, report, site, socket_driver
from noria.load.addresses import Embedded, OwnServer, ServerAddress
from noria.load.comparison import Comparison, TargetResult, compare
from noria.load.failure import LoadError
from noria.load.measurement import Measurement, measure
from noria.load.site import open_site
from noria.load.traffic import Traffic
from noria.load.workload import Page, Workload
from noria.load.workloads import find_workload
from tests.servers import HOST

VOTE = find_workload("vote").resized(50)


def one_page(*statements):
    schema = ["CREATE TABLE t (a INT PRIMARY KEY, b TEXT)"]
    return Workload(
        "small",
        {"key": 20},
        schema,
        lambda keys: {"t": [(key, "it's é" * 2000) for key in keys.every("key")]},
        {"page": Page(1, statements)},
    )


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("rate", [None, 500])
def test_each_counted_vote_is_in_the_table(address, prepared, rate):
    with open_site(address, VOTE) as loaded:
        traffic = Traffic(read_share=0.5, connections=3, prepared=prepared, rate=rate)
        result = measure(loaded, traffic, 0.1)
        added = "SELECT COUNT(*), MIN(article) >= 1, MAX(voter) <= 10 FROM votes WHERE id > 250"
        assert loaded.target.query(added) == [(result.completed["vote"], 1, 1)]
    assert not result.errors
    timed = sum(each.count for each in result.histograms.values())
    assert timed == result.completed.total() + result.unsent
    assert rate is None or timed == 50


@pytest.mark.parametrize("prepared", [False, True])
def test_replies_longer_than_one_read_are_followed(address, prepared):
    with open_site(address, one_page("SELECT * FROM t", "DELETE FROM t WHERE a = -:key")) as loaded:
        result = measure(loaded, Traffic(connections=2, prepared=prepared), 0.05)
    assert result.completed["page"] > 0
    assert not result.errors


def test_failed_pages_are_counted_apart(address):
    with open_site(address, one_page("INSERT INTO t VALUES (1, '')", "SELECT 1")) as loaded:
        result = measure(loaded, Traffic(connections=2), 0.05)
    assert result.rate == 0
    assert [message[:21] for message in result.errors] == ["1062: Duplicate entry"]
    assert result.latencies([50]) == {}


def test_an_open_loop_counts_the_wait_behind_slow_pages(address, monkeypatch):
    monkeypatch.setattr(measurement, "GRACE_SECONDS", 60)
    with open_site(address, one_page("SELECT SLEEP(0.02)")) as loaded:
        result = measure(loaded, Traffic(connections=1, rate=1000), 0.01)
    # The last of ten was due at 9 ms, and ended after all ten had slept.
    assert result.completed["page"] == 10
    assert result.latencies([100])[100] > 0.15


def test_an_open_loop_reports_what_it_never_sent(address, monkeypatch):
    monkeypatch.setattr(measurement, "GRACE_SECONDS", 0)
    with open_site(address, one_page("SELECT SLEEP(0.02)")) as loaded:
        comparison = compare([loaded], Traffic(connections=1, rate=1000), 0.05, 1, warm_up=0)
    total = comparison.outcomes[0].total
    assert total.unsent > 40
    assert total.histograms["page"].count == 50
    assert "fell behind" in report.remarks(comparison)[0]


def test_an_open_loop_owns_up_to_its_own_delays(noria_server, monkeypatch):
    begin = socket_driver.LoadConnection.begin
    monkeypatch.setattr(
        socket_driver.LoadConnection, "begin", lambda *given: (begin(*given), time.sleep(0.01))
    )
    with open_site(ServerAddress(HOST, noria_server.port, "root", "p@ss word"), VOTE) as loaded:
        comparison = compare([loaded], Traffic(rate=1000), 0.01, 1, warm_up=0)
    assert comparison.outcomes[0].total.late >= 9
    assert "Give it a core of its own" in report.remarks(comparison)[-1]


def test_a_system_without_epoll_is_driven_too(noria_server, monkeypatch):
    monkeypatch.delattr(select, "epoll", raising=False)
    with open_site(ServerAddress(HOST, noria_server.port, "root", "p@ss word"), VOTE) as loaded:
        assert measure(loaded, Traffic(), 0.05).completed.total() > 0


@pytest.mark.parametrize("name", ["vote", "forum"])
def test_denormalised_answers_equal_natural_ones_before_and_after_writes(address, name):
    workload = find_workload(name).resized(100)
    with open_site(Embedded(), workload) as first, open_site(address, workload, True) as second:
        comparison = compare([first, second], Traffic(read_share=0.5), 0.05, 2, warm_up=0)
    assert [len(outcome.rounds) for outcome in comparison.outcomes] == [2, 2]
    assert comparison.ratio > 0


def test_a_counter_that_is_not_kept_up_is_caught():
    forgetful = replace(VOTE, pages=VOTE.pages | {"vote": Page(5, VOTE.pages["vote"].natural)})
    with open_site(Embedded(), forgetful) as one, open_site(Embedded(), forgetful, True) as other:
        with pytest.raises(LoadError, match="differs between embedded and embedded denormalised"):
            compare([one, other], Traffic(), 0.01, 1, warm_up=0)
        with pytest.raises(LoadError, match="between the natural and the denormalised SQL"):
            compare([other], Traffic(), 0.01, 1, warm_up=0)


def test_a_database_that_exists_is_neither_used_nor_dropped(noria_server, monkeypatch):
    noria_server.run(
        "CREATE DATABASE noria_bench_taken", "CREATE TABLE noria_bench_taken.t (a INT)"
    )
    monkeypatch.setattr(site.secrets, "token_hex", lambda size: "taken")
    address = ServerAddress(HOST, noria_server.port, "root", noria_server.password)
    with pytest.raises(LoadError, match="1007"), open_site(address, VOTE):
        pytest.fail("the database was used")
    assert noria_server.run("SHOW TABLES FROM noria_bench_taken") == (("t",),)


def test_a_server_that_does_not_start_is_explained():
    with pytest.raises(LoadError, match="not a size"), open_site(OwnServer(("--memory=x",)), VOTE):
        pytest.fail("the server started")


@pytest.mark.parametrize(("working", "warned"), [(0.5, False), (0.95, True)])
def test_a_busy_generator_is_called_the_bottleneck(working, warned):
    result = Measurement(16, 0.9, 1.0, working, Counter(article=10))
    comparison = Comparison(VOTE, Traffic(), [TargetResult("noria", "", False, [result])])
    assert any("bottleneck" in line for line in report.remarks(comparison)) == warned
