import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date
from random import Random

import msgspec
import pytest

import noria

JOB = """
import sys, noria
db = noria.connect(sys.argv[1])
offsets, counts, seen = db.state("offsets"), db.state("counts"), db.list_state("seen")
for offset in range(offsets.get("input", 0), 300):
    counts[offset % 7] = counts.get(offset % 7, 0) + 1
    print(offset, flush=True)
    seen["input"].append(offset)
    offsets["input"] = offset + 1
    if offset % 5 == 4:
        db.commit()
"""


class Visit(msgspec.Struct):
    day: date
    pages: set[int]


def changed_rows(db, change):
    (before,) = db.execute("SELECT @@noria_last_commit").fetchone()
    change()
    sql = "SELECT COUNT(*) FROM information_schema.noria_changes WHERE commit > ?"
    return db.execute(sql, (before,)).fetchone()[0]


def test_state_is_a_mutable_mapping(db):
    state = db.state("things")
    expected = {"a": [1, {"b": None}], "A": 2.5, "1": b"\xff", 1: "one", (b"", (2, "c")): True}
    state.update(expected)
    assert (state, len(state), set(state)) == (expected, 5, set(expected))
    assert all(state[key] == value for key, value in expected.items())
    assert (state.pop("A"), state.get("A", 0), "A" in state) == (2.5, 0, False)
    assert state.setdefault("new", 7) == state["new"] == 7
    for missing in state.__getitem__, state.__delitem__:
        with pytest.raises(KeyError):
            missing("A")
    state.clear()
    assert not state


def test_values_come_back_as_their_type_and_others_are_refused(db):
    visits = db.state("visits", Visit)
    visits["ann"] = Visit(date(2020, 1, 2), {3})
    with pytest.raises(msgspec.ValidationError):
        visits["ann"] = 5
    with pytest.raises(TypeError):
        db.state("any")["ann"] = object()
    with pytest.raises(TypeError, match="A key must be"):
        visits[1.5] = visits["ann"]
    assert visits == {"ann": Visit(date(2020, 1, 2), {3})}


def test_reads_are_hits_that_follow_other_connections(db, other, status):
    state = db.state("hot")
    state["a"] = 1
    assert state["a"] == 1
    before = status("Noria_view_hits")
    assert [state["a"], state.get("a")] == [1, 1]
    assert status("Noria_view_hits") == before + 2
    other.state("hot")["a"] = 2
    assert state["a"] == 2


def test_state_commits_and_rolls_back_with_the_connection(db, other):
    db.autocommit = False
    for end, count in (db.rollback, 0), (db.commit, 1):
        db.list_state("lists")["k"].append(1)
        db.execute("INSERT INTO votes VALUES (9, 9)")
        db.state("offsets")["k"] = 1
        db.map_state("maps")["k"] = {"a": 1}
        assert db.state("offsets")["k"] == 1
        assert not other.state("offsets")
        assert not other.list_state("lists")
        end()
        kinds = other.state("offsets"), other.list_state("lists"), other.map_state("maps")
        assert list(map(len, kinds)) == [count] * 3
        assert len(other.execute("SELECT * FROM votes WHERE user = 9").fetchall()) == count


def test_a_list_behaves_as_pythons_does(db):
    random, ours, theirs = Random(0), db.list_state("lists")["k"], []
    for value in range(400):
        at, span = random.randint(-6, 6), slice(*random.choices([None, -3, 0, 1, 4], k=2))
        method, *arguments = random.choice(
            [
                *[("append", value), ("extend", [value, -value]), ("insert", at, value)],
                *[("pop",), ("pop", at), ("__delitem__", at), ("__delitem__", span)],
                *[("__setitem__", at, value), ("__setitem__", span, [value]), ("reverse",)],
                *[("__getitem__", at), ("__getitem__", span), ("index", value - 1), ("__len__",)],
            ]
        )
        outcomes = []
        for each in ours, theirs:
            try:
                outcomes.append(getattr(each, method)(*arguments))
            except (IndexError, ValueError) as error:
                outcomes.append(type(error))
        assert (outcomes[0], ours) == (outcomes[1], theirs), (method, arguments)


def test_a_list_takes_any_number_of_insertions_at_one_place(db):
    lists = db.list_state("lists")
    lists["k"] = ["first", "next", "last"]
    for value in range(60):
        lists["k"].insert(1, value)
    assert lists["k"] == ["first", *reversed(range(60)), "next", "last"]


def test_changing_one_element_writes_one_row(db):
    lists, maps = db.list_state("lists"), db.map_state("maps")
    lists["k"], maps["k"] = range(100), dict.fromkeys(range(100))

    def grow():
        lists["k"] += [1]

    for change in (
        grow,
        lambda: lists["k"].insert(50, 1),
        lambda: lists["k"].pop(20),
        lambda: lists["k"].__setitem__(7, "x"),
        lambda: maps["k"].update({7: 1}),
        lambda: maps["k"].pop(8),
    ):
        assert changed_rows(db, change) == 1


def test_a_key_exists_while_its_collection_has_elements(db):
    maps = db.map_state("maps")
    assert (maps["ann"], "ann" in maps, maps.get("ann")) == ({}, False, None)
    maps["ann"]["x"] = 1
    maps["bob"] = maps["ann"]
    assert (maps, len(maps)) == ({"ann": {"x": 1}, "bob": {"x": 1}}, 2)
    assert (maps.pop("ann"), maps.pop("ann", None)) == ({"x": 1}, None)
    with pytest.raises(TypeError):
        maps["bob"] = {"y": object()}
    del maps["bob"]["x"]
    assert list(maps) == []


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ"])
def test_concurrent_changes_lose_nothing(db, level):
    def work(name):
        with closing(db.new_connection()) as own:
            own.execute(f"SET SESSION TRANSACTION ISOLATION LEVEL {level}")
            counts, log = own.state("counts"), own.list_state("log")["k"]
            for number in range(40):
                log.append([name, number])
                with own.transaction():
                    log.extend([[name, number + 40], [name, number + 80]])
                    counts[number] = counts.get_for_update(number, 0) + 1

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, "abc"))
    assert db.state("counts") == dict.fromkeys(range(40), 3)
    assert sorted(db.list_state("log")["k"]) == [[name, n] for name in "abc" for n in range(120)]


def test_a_killed_job_that_resumes_from_its_offset_counts_each_input_once(tmp_path):
    command = [sys.executable, "-c", JOB, tmp_path]
    for fatal in 42, 154:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
            assert any(int(line) >= fatal for line in job.stdout)
            with suppress(ProcessLookupError):
                job.send_signal(signal.SIGKILL)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    with closing(noria.connect(tmp_path)) as db:
        assert db.state("counts") == Counter(offset % 7 for offset in range(300))
        assert db.list_state("seen")["input"] == list(range(300))
