import json
import signal
import socket
import subprocess
from urllib.parse import urlencode

import pytest

from noria.engine.digests.figures import OTHERS, Figures
from noria.insight.metrics import exposition
from noria.insight.web import is_own_host
from tests import servers
from tests.insight.browser import http_port, is_ready, request

READ = "SELECT a AS `<script>` /*+ secret */ FROM d.`<b>` WHERE b = 'secret' /* secret */"


@pytest.fixture(scope="module")
def server():
    with servers.noria("--http-port=0") as server:
        server.run("CREATE DATABASE d", "CREATE TABLE d.`<b>` (a INT PRIMARY KEY, b CHAR(9))")
        server.run("INSERT INTO d.`<b>` VALUES (1, 'secret')", *[READ] * 4)
        yield server


def get(server, path, **headers):
    return request(http_port(server), path, **headers)


def test_metrics_agree_with_the_status(server):
    _, text = get(server, "/metrics")
    assert "# TYPE noria_view_hits_total counter\nnoria_view_hits_total 2\n" in text
    assert server.counter("Noria_view_hits") == 2


def test_a_new_status_number_is_exposed_and_text_is_not():
    totals = {"write": Figures(OTHERS)}
    lines = exposition(
        {"Noria_backup_lag": 1.5, "Noria_backup_error": "a path"}, totals
    ).splitlines()
    assert "a path" not in str(lines)
    assert lines[1:3] == ["# TYPE noria_backup_lag untyped", "noria_backup_lag 1.5"]


def test_the_graph_shows_escaped_templates_and_no_values(server):
    status, text = get(server, "/graph.svg")
    assert status == 200
    assert "SELECT a AS `&lt;script&gt;` FROM d.`&lt;b&gt;` WHERE b = ?" in text
    assert "secret" not in text and "<script" not in text


def test_the_pages_data_has_no_values(server):
    text = get(server, "/status.json?rows=x&sort=__class__")[1]
    for row in json.loads(text)["statements"]:
        status, details = get(server, f"/statement.json?digest={row['digest']}")
        assert status == 200
        text += details
    assert "WHERE b = ?" in text and "secret" not in text


def test_the_hit_rate_counts_uncached_reads_too(server):
    assert json.loads(get(server, "/status.json")[1])["totals"]["hit_rate"] == 0.5


def test_prometheus_scrapes_writes_latencies_and_errors(server, tmp_path):
    with pytest.raises(Exception, match="Duplicate"):
        server.run("INSERT INTO d.`<b>` VALUES (1, '')")
    target = {"targets": [f"{servers.HOST}:{http_port(server)}"]}
    job = {"job_name": "noria", "scrape_interval": "1s", "static_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    port = servers.free_port()
    command = [
        servers.program("prometheus"),
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address={servers.HOST}:{port}",
        "--log.level=error",
    ]

    def values(query):
        answer = json.loads(request(port, "/api/v1/query?" + urlencode({"query": query}))[1])
        return [float(each["value"][1]) for each in answer["data"]["result"]]

    with subprocess.Popen(command) as prometheus:
        try:
            servers.wait_until(lambda: is_ready(port, "/-/ready") and values("up") == [1])
            assert values("noria_writes_total") == [2]
            assert values('noria_errors_by_code_total{code="1062"}') == [1]
            assert values('noria_statements_total{kind="read"}') == [4]
            buckets = 'noria_statement_duration_seconds_bucket{kind="write"}'
            assert max(values(buckets)) == 2
            assert 0 < values(f"histogram_quantile(0.5, {buckets})")[0] < 100
        finally:
            prometheus.kill()


def test_other_hosts_and_paths_are_refused(server):
    assert get(server, "/metrics", Host="rebound.example")[0] == 403
    assert get(server, "/client.cnf")[0] == 404


@pytest.mark.parametrize(
    ("header", "is_own"),
    [
        ("localhost:80", True),
        ("[::1]:80", True),
        ("DB.example", True),
        ("localhost.example", False),
        ("[", False),
        ("", False),
    ],
)
def test_a_host_is_an_address_or_a_name_that_was_given(header, is_own):
    assert is_own_host(header, "db.example") is is_own


def test_a_silent_client_holds_up_neither_pages_nor_stopping():
    with (
        servers.noria("--http-port=0") as server,
        socket.create_connection((servers.HOST, http_port(server))),
    ):
        assert json.loads(get(server, "/status.json")[1])["is_empty"]
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log.read_text()


def test_a_port_in_use_is_named(server, tmp_path):
    flags = [f"--data-dir={tmp_path}", "--port=0", f"--http-port={http_port(server)}"]
    done = subprocess.run([*servers.NORIA, "serve", *flags], capture_output=True, text=True)
    assert done.returncode == 1 and "choose another with --http-port" in done.stderr
