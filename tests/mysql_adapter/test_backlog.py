import socket
from contextlib import ExitStack, contextmanager, nullcontext
from threading import Lock
from types import SimpleNamespace

import pytest

from mysql_adapter import backlog as backlog_module
from mysql_adapter.backlog import LONGEST_RUN, LONGEST_WAIT, LONGEST_WAIT_OF_A_WRITE, Backlog
from mysql_adapter.limits import Limits
from mysql_adapter.packets import Fields, frame
from tests.mysql_adapter.wire import PING, QUERY, Wire, error_code, is_ok, threaded_server
from tests.servers import wait_until

QUIT = b"\x01"


class Stage:
    """A backlog with a loop and a clock that move only when told to."""

    def __init__(self):
        self.now, self.scheduled, self.events = 0.0, [], []
        loop = SimpleNamespace(call_soon=self.scheduled.append)
        database = SimpleNamespace(
            begin_group=lambda: self.events.append("group"), end_group=lambda: None
        )
        self.backlog = Backlog(loop, nullcontext(), database)

    def hit(self):
        self.backlog.latest = object()

    def add(self, name, seconds=0.0, fails=False, is_write=False):
        def run():
            self.now += seconds
            self.events.append(f"run {name}")
            if fails:
                raise RuntimeError(name)

        self.backlog.add(
            SimpleNamespace(
                request=frame(QUERY + name.encode(), 0)[0],
                run_request=run,
                release_output=lambda: self.events.append(f"send {name}"),
            ),
            is_write,
        )

    def turn(self):
        assert len(self.scheduled) == 1
        self.events = []
        self.scheduled.pop()()
        return self.events


@pytest.fixture
def stage(monkeypatch):
    stage = Stage()
    monkeypatch.setattr(backlog_module, "monotonic", lambda: stage.now)
    return stage


def test_like_requests_run_together_and_then_all_are_answered(stage):
    for name in ("a2", "long", "a1"):
        stage.add(name)
    assert stage.turn() == ["run a1", "run a2", "run long", "send a1", "send a2", "send long"]
    assert not stage.scheduled


def test_writes_wait_for_misses_and_then_run_as_a_group(stage):
    stage.add("a", is_write=True)
    stage.add("b")
    stage.add("c", is_write=True)
    assert stage.turn() == ["run b", "send b"]
    assert stage.turn() == ["group", "run a", "run c", "send a", "send c"]
    assert stage.backlog.is_empty


def test_misses_do_not_put_a_write_off_for_ever(stage):
    stage.add("a", is_write=True)
    stage.now = LONGEST_WAIT_OF_A_WRITE
    stage.add("b")
    stage.hit()
    assert stage.turn() == ["group", "run a", "send a"]


def test_requests_wait_only_while_hits_keep_coming(stage):
    stage.add("a")
    stage.hit()
    assert stage.turn() == []
    assert stage.turn() == ["run a", "send a"]


def test_neither_hits_nor_newcomers_put_a_request_off_for_ever(stage):
    stage.add("a")
    stage.now = LONGEST_WAIT
    stage.add("b")
    stage.hit()
    assert stage.turn() == ["run a", "run b", "send a", "send b"]


def test_a_long_run_is_cut_and_its_rest_goes_before_newcomers(stage):
    stage.add("b", seconds=LONGEST_RUN)
    stage.add("c")
    assert stage.turn() == ["run b", "send b"]
    stage.add("a")
    assert stage.turn() == ["run c", "send c"]
    assert stage.turn() == ["run a", "send a"]
    assert not stage.scheduled


def test_a_request_that_raises_strands_no_other(stage):
    stage.add("a")
    stage.add("b", fails=True)
    stage.add("c")
    with pytest.raises(RuntimeError):
        stage.turn()
    assert stage.events == ["run a", "run b", "send a", "send b"]
    assert stage.turn() == ["run c", "send c"]


@pytest.fixture(params=["alone", "locking"])
def server(request):
    lock = Lock() if request.param == "locking" else None
    with threaded_server(lock=lock, limits=Limits(waiting_output_bytes=1024)) as server:
        server.run("CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY)")
        yield server


@pytest.fixture
def held(monkeypatch):
    """Within `with held() as waiting`, no backlog runs, and `waiting` lists the connections."""
    add, take_turn, holds = Backlog.add, Backlog._take_turn, []

    def noting_add(self, connection, is_write):
        add(self, connection, is_write)
        for waiting in holds:
            waiting.append(connection)

    def turn_unless_held(self):
        if holds:
            self._loop.call_later(0.001, self._take_turn)
        else:
            take_turn(self)

    @contextmanager
    def hold():
        holds.append([])
        try:
            yield holds[0]
        finally:
            holds.clear()

    nobody = property(lambda self: None, lambda self, connection: None)
    monkeypatch.setattr(Backlog, "latest", nobody, raising=False)
    monkeypatch.setattr(Backlog, "add", noting_add)
    monkeypatch.setattr(Backlog, "_take_turn", turn_unless_held)
    return hold


@contextmanager
def client(server):
    with Wire(server) as wire:
        assert is_ok(wire.log_in())
        yield wire


def values(wire):
    return [Fields(row).sized() for row in wire.read_rows()]


def send_behind_a_waiting_write(held, wire, write, read):
    with held() as waiting:
        wire.send(QUERY + write)
        wait_until(lambda: waiting)
        wire.send(QUERY + read)
        wait_until(lambda: waiting[0].unread)


def test_a_cached_reply_does_not_overtake_a_waiting_write(held, server):
    count = b"SELECT COUNT(*) FROM d.t"
    with client(server) as wire:
        assert [wire.value(count) for _ in range(4)] == [b"0"] * 4
        send_behind_a_waiting_write(held, wire, b"INSERT INTO d.t VALUES (1)", count)
        assert is_ok(wire.read())
        assert values(wire) == [b"1"]


def test_the_only_client_does_not_wait(server, monkeypatch):
    with client(server) as wire:
        monkeypatch.delattr(Backlog, "add")
        assert is_ok(wire.ask(QUERY + b"INSERT INTO d.t VALUES (1)"))


def test_views_are_right_after_a_group_of_writes_of_which_some_need_a_fiber(held, server):
    total = b"SELECT CONCAT(COUNT(*), ' ', SUM(id)) FROM d.t"
    writes = [b"INSERT INTO d.t VALUES (%d)" % id for id in (21, 22, 1)]
    writes += [b"DELETE FROM d.t WHERE id = 2", b"INSERT INTO d.t VALUES (23), (24)"]
    writes += [b"REPLACE INTO d.t SELECT COUNT(*) + 100 FROM d.t WHERE id = 5"]
    with ExitStack() as stack:
        wires = [stack.enter_context(client(server)) for _ in writes]
        for id in range(1, 11):
            assert is_ok(wires[0].ask(QUERY + b"INSERT INTO d.t VALUES (%d)" % id))
            assert is_ok(wires[0].ask(QUERY + b"DELETE FROM d.t WHERE id = 0"))
            assert wires[0].value(total) == b"%d %d" % (id, sum(range(id + 1)))
        with held() as waiting:
            for wire, write in zip(wires, writes, strict=True):
                wire.send(QUERY + write)
            wait_until(lambda: len(waiting) == len(writes))
        assert [is_ok(wire.read()) for wire in wires] == [True, True, False, True, True, True]
        assert wires[0].value(total) == b"14 244"


def test_a_read_that_is_sent_right_behind_a_write_of_a_group_sees_it(held, server):
    count = b"SELECT COUNT(*) FROM d.t"
    with client(server) as wire:
        for id in range(10, 20):
            assert is_ok(wire.ask(QUERY + b"INSERT INTO d.t VALUES (%d)" % id))
            assert wire.value(count) == b"%d" % (id - 9)
        send_behind_a_waiting_write(held, wire, b"INSERT INTO d.t VALUES (20)", count)
        assert is_ok(wire.read())
        assert values(wire) == [b"11"]


@pytest.mark.parametrize("cut", [2, 4, 9, 13, 15])
def test_packets_keep_their_order_wherever_they_are_cut(held, server, cut):
    sent = b"".join(frame(QUERY + b"SELECT %d" % n, 0)[0] for n in range(3))
    with client(server) as wire:
        with held() as waiting:
            wire.socket.sendall(sent[:cut])
            wait_until(lambda: waiting)
            wire.socket.sendall(sent[cut:])
            wait_until(lambda: waiting[0].unread)
        assert [values(wire) for _ in range(3)] == [[b"0"], [b"1"], [b"2"]]


def test_a_reply_that_is_deferred_output_goes_out_before_the_connection_closes(server):
    with client(server) as wire:
        wire.socket.sendall(frame(PING, 0)[0] + frame(QUIT, 0)[0])
        assert is_ok(wire.read())
        assert wire.read() is None
    with client(server) as wire:
        wire.socket.sendall(frame(PING, 0)[0] + frame(PING, 7)[0])
        assert is_ok(wire.read())
        assert error_code(wire.read()) == 1156


def test_a_killed_connections_waiting_request_never_runs(held, server):
    with client(server) as victim, client(server) as killer:
        victim_id = victim.value(b"SELECT CONNECTION_ID()")
        with held() as waiting:
            victim.send(QUERY + b"RENAME TABLE d.t TO d.u")  # it sorts after KILL
            killer.send(QUERY + b"KILL " + victim_id)
            wait_until(lambda: len(waiting) == 2)
        assert is_ok(killer.read())
        assert victim.read() is None
        assert killer.value(b"SELECT COUNT(*) FROM d.t") == b"0"


def test_kill_query_does_not_overtake_a_waiting_request(held, server):
    with client(server) as victim, client(server) as killer:
        victim_id = victim.value(b"SELECT CONNECTION_ID()")
        with held() as waiting:
            victim.send(QUERY + b"SET @slept = SLEEP(5)")  # it sorts after KILL
            wait_until(lambda: waiting)
            killer.send(QUERY + b"KILL QUERY " + victim_id)
            wait_until(lambda: len(waiting) == 2)
        assert is_ok(killer.read())
        assert error_code(victim.read()) == 1317
        assert victim.value(b"SELECT 1") == b"1"


def test_a_client_that_leaves_the_backlog_is_rolled_back(held, server):
    with client(server) as leaver, client(server) as other:
        assert is_ok(leaver.ask(QUERY + b"BEGIN"))
        with held() as waiting:
            leaver.send(QUERY + b"INSERT INTO d.t VALUES (1)")
            wait_until(lambda: waiting)
            leaver.socket.shutdown(socket.SHUT_RDWR)
            wait_until(lambda: waiting[0].closed)
        assert is_ok(other.ask(QUERY + b"INSERT INTO d.t VALUES (1)"))


def test_a_waiting_request_is_answered_when_the_server_stops(held):
    with ExitStack() as running:
        server = running.enter_context(threaded_server())
        with client(server) as wire, held() as waiting:
            wire.send(QUERY + b"SELECT 7")
            wait_until(lambda: waiting)
            running.close()
            assert values(wire) == [b"7"]
            assert wire.read() is None


def test_replies_that_congest_the_connection_all_arrive_in_order(server):
    size, letters = 500_000, [bytes([letter]) for letter in b"abcdefghijklmnopqrst"]
    with client(server) as wire:
        for letter in letters:
            wire.send(QUERY + b"SELECT REPEAT('%s', %d)" % (letter, size))
        assert server.run("SELECT 1") == ((1,),)
        for letter in letters:
            assert values(wire) == [letter * size]


def test_the_request_for_a_local_file_is_not_deferred_output(server, tmp_path):
    (tmp_path / "rows").write_text("1\n2\n")
    with server.connect("d", local_infile=True) as connection, connection.cursor() as cursor:
        assert cursor.execute(f"LOAD DATA LOCAL INFILE '{tmp_path}/rows' INTO TABLE t") == 2


def test_a_departed_clients_waiting_statement_does_not_hold_its_locks(held, server):
    with client(server) as leaver, client(server) as other:
        assert is_ok(leaver.ask(QUERY + b"BEGIN"))
        assert is_ok(leaver.ask(QUERY + b"INSERT INTO d.t VALUES (1)"))
        assert is_ok(other.ask(QUERY + b"SET innodb_lock_wait_timeout = 1"))
        with held() as waiting:
            leaver.send(QUERY + b"SELECT SLEEP(3)")
            wait_until(lambda: waiting)
            leaver.socket.shutdown(socket.SHUT_RDWR)
            wait_until(lambda: waiting[0].closed)
        assert is_ok(other.ask(QUERY + b"INSERT INTO d.t VALUES (1)"))
