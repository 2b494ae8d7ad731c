def test_a_cached_reply_counts_and_lists_its_warnings(server, cursor):
    cursor.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    cursor.execute("INSERT INTO t VALUES (1, 0), (2, 1)")
    before = server.counter("Noria_view_hits")
    for _ in range(4):
        for id, codes in ((1, [1365]), (2, [])):
            cursor.execute(f"SELECT 1 / n FROM t WHERE id = {id}")
            assert cursor.warning_count == len(codes)
            assert [code for _, code, _ in cursor.connection.show_warnings()] == codes
    assert server.counter("Noria_view_hits") - before >= 4
