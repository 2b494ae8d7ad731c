from tests import manual


def test_the_forum_gets_cached_people_to_follow_and_then_a_graph_handle(db):
    for text, rows in manual.statements("docs/graphs.md"):
        cursor = db.execute(text)
        if rows:
            assert manual.shown(cursor.fetchall()) == rows
        if "WHERE user = 1" in text:
            served = [db.execute(text).fetchall() and hits(db) for _ in range(3)]
            assert served[2] == served[1] + 1
    names = {"db": db}
    exec("".join(manual.blocks("docs/graphs.md", "python")), names)
    assert dict(db.execute("SELECT * FROM ranks").fetchall()) == names["ranks"]


def test_the_stream_job_counts_its_visits():
    names = {"__name__": "__main__"}
    exec("".join(manual.blocks("docs/state.md", "python")), names)
    assert names["totals"]["ann"] == 3
    names["db"].close()


def hits(db):
    return int(db.execute("SHOW GLOBAL STATUS LIKE 'Noria_view_hits'").fetchone()[1])
