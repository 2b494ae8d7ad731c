from contextlib import closing
from datetime import date

import noria


def test_zero_dates_are_logged_reopened_and_bound_again(tmp_path):
    with closing(noria.connect(tmp_path / "data", autocommit=True)) as db:
        db.execute("SET sql_mode = ''")
        db.execute("CREATE TABLE t (day DATE PRIMARY KEY, at DATETIME NOT NULL)")
        db.execute("INSERT INTO t (day) VALUES ('2019-03-00'), ('2019-02-28'), (0)")
    with closing(noria.connect(tmp_path / "data", autocommit=True)) as db:
        days = [day for (day,) in db.execute("SELECT day FROM t ORDER BY day")]
        assert days == [
            noria.InvalidDate(0, 0, 0),
            date(2019, 2, 28),
            noria.InvalidDate(2019, 3, 0),
        ]
        db.execute("SET sql_mode = ''")  # or, as in MySQL, a zero day cannot be compared with
        for day in days:
            ((at,),) = db.execute("SELECT at FROM t WHERE day = ?", [day])
            assert str(at) == "0000-00-00 00:00:00"
        logged = db.execute("SELECT * FROM information_schema.NORIA_CHANGES").fetchall()
        assert "2019-03-00" in str(logged)
