import re
import subprocess
import sys

import pytest

from tests import manual
from tests.inline import Uploader

PAGES = [manual.ROOT / "README.md", *sorted((manual.ROOT / "docs").glob("*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/stored-programs.md"])
def test_the_sql_gives_the_rows_shown(sql, page):
    statements = manual.statements(page)
    assert any(rows for _, rows in statements)
    for text, rows in statements:
        result = sql(text)
        assert not rows or manual.shown(result) == rows


def test_the_embedded_example_runs():
    names = {}
    exec(manual.blocks("docs/embedded.md", "python")[0], names)
    assert names["story"](7) == (("Hello", 2),)
    names["db"].close()


def run_examples(sql, page):
    for text, _ in manual.statements(page):
        sql(text)


def test_the_accounts_example_grants_what_it_says(sql):
    sql.script("CREATE DATABASE billing; CREATE TABLE billing.prices (cents INT)")
    run_examples(sql, "docs/accounts.md")
    grants = "\n".join(manual.shown(sql("SHOW GRANTS FOR app@'10.0.%'")))
    assert "SELECT, INSERT, UPDATE, DELETE ON `shop`.*" in grants
    assert "SELECT ON `billing`.`prices`" in grants


def test_the_caches_examples_make_their_pins(sql):
    sql.script("CREATE TABLE votes (story INT); CREATE TABLE sales (region INT, amount INT)")
    run_examples(sql, "docs/caches.md")
    assert {name for name, *_ in sql("SHOW CACHES")} == {"story_votes", "totals"}


def test_the_schema_change_example_keeps_the_rows(sql):
    sql.script("CREATE TABLE stories (title TEXT, author INT); INSERT stories VALUES ('a', 7)")
    run_examples(sql, "docs/schema-changes.md")
    assert sql("SELECT * FROM stories WHERE author_id = 7") == [("a", 0, 7)]


def test_the_locking_examples_book_the_seat(sql):
    sql("CREATE TABLE seats (id INT PRIMARY KEY AUTO_INCREMENT, seat INT)")
    sql("CREATE TABLE jobs (id INT PRIMARY KEY, state TEXT, priority INT)")
    run_examples(sql, "docs/transactions.md")
    assert sql("SELECT seat FROM seats") == [(12,)]


def test_the_loading_example_reads_its_file(sql):
    sql("CREATE TABLE people (id INT, name TEXT, born YEAR)")
    sql.session.client = Uploader(lambda path: iter([b'id,name,born\n1," Ann, Jr ",1990\n']))
    run_examples(sql, "docs/writing.md")
    assert sql("SELECT * FROM people") == [(1, "Ann, Jr", 1990)]


def test_the_variables_example_sets_the_session_alone(sql):
    run_examples(sql, "docs/variables.md")
    assert sql("SELECT @@time_zone, @@global.time_zone = @@time_zone, @limit") == [
        ("+02:00", 0, 10)
    ]


def test_the_table_of_flags_lists_those_of_the_server():
    usage = subprocess.check_output([sys.executable, "-m", "noria", "serve", "--help"], text=True)
    page = (manual.ROOT / "docs/operations.md").read_text()
    cells = " ".join(re.findall(r"^\| (`--.*?) \|", page, re.M))
    assert set(re.findall(r"`(--[\w-]+)", cells)) == set(re.findall(r"\[(--[\w-]+)", usage))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    for name in re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text()):
        assert (manual.ROOT / name).exists() or (manual.ROOT / "noria" / name).exists(), name
