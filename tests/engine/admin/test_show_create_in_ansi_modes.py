def test_ansi_quotes_enclose_names_and_leave_strings_alone(sql):
    sql("""CREATE TABLE t (`a"b` INT COMMENT 'it''s `x`')""")
    sql("SET sql_mode = 'ANSI'")
    text = """CREATE TABLE "t" (\n  "a""b" int DEFAULT NULL COMMENT 'it''s `x`'\n)"""
    assert sql("SHOW CREATE TABLE t") == [("t", text)]
    sql("DROP TABLE t")
    sql(text)
    assert sql("SHOW CREATE TABLE t") == [("t", text)]
