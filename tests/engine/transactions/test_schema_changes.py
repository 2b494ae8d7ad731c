"""Schema changes against statements that were planned before them, and against table locks."""

import pytest

PARENT = "CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2)"


@pytest.mark.parametrize("change", ["DELETE FROM p WHERE id = 1", "UPDATE p SET id = id + 10"])
def test_a_write_that_waited_for_a_new_foreign_key_obeys_it(a, b, c, change):
    a.script(f"{PARENT}; CREATE TABLE child (p INT); INSERT INTO child VALUES (1)")
    c.script("BEGIN; INSERT INTO p VALUES (3)")
    assert a.blocks("ALTER TABLE child ADD FOREIGN KEY (p) REFERENCES p (id)")
    assert b.blocks(change)
    c("COMMIT")
    a.finish()
    assert b.error().code == 1451


def test_a_new_child_waits_for_a_statement_that_is_changing_its_parent(a, b, c):
    a.script(PARENT)
    c.script("BEGIN; SELECT * FROM p WHERE id = 1 FOR SHARE")
    assert b.blocks("DELETE FROM p")
    assert a.blocks("CREATE TABLE child (p INT, FOREIGN KEY (p) REFERENCES p (id))")
    c("COMMIT")
    b.finish()
    a.finish()
    assert a.error("INSERT INTO child VALUES (2)").code == 1452


@pytest.mark.parametrize("change", ["TRUNCATE p", "ALTER TABLE p MODIFY id CHAR(9)"])
def test_a_table_lock_outlasts_a_rewrite(a, b, change):
    a.script(f"{PARENT}; LOCK TABLES p WRITE; {change}")
    assert b.blocks("INSERT INTO p VALUES (7)")
    a.script("INSERT INTO p VALUES (7); UNLOCK TABLES")
    assert b.error().code == 1062


@pytest.mark.parametrize("reads", [1, 3], ids=["uncached", "cached"])
def test_a_snapshot_refuses_a_name_that_has_passed_to_another_table(a, b, reads):
    a.script("CREATE TABLE live (id INT PRIMARY KEY); CREATE TABLE next LIKE live")
    a.script("INSERT INTO live VALUES (1); BEGIN")
    assert a("SELECT id FROM live") == [(1,)]
    b("RENAME TABLE live TO old, next TO live")
    for _ in range(reads):
        assert b("SELECT id FROM live") == []
    assert a.error("SELECT id FROM live").code == 1412
    a("COMMIT")
    assert a("SELECT id FROM live") == []
