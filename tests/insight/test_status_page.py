"""The page in a real browser."""

import pytest

from tests import servers

DESKTOP, PHONE = 1280, 375
FIRST_ROW = "#statements tbody tr"
DATABASE = "магазин_" + "я" * 40
ODD = "<img src=x>注文の明細と配送先の一覧表" * 2
SCAN = "SELECT id FROM orders WHERE customer = {} AND note <> 'secret' FOR UPDATE"


def load_shop(server):
    server.run(f"CREATE DATABASE {DATABASE}")
    server.run(
        "CREATE TABLE orders (id INT PRIMARY KEY, customer INT, note TEXT)",
        "INSERT INTO orders VALUES " + ",".join(f"({n}, {n}, 'secret')" for n in range(3000)),
        f"CREATE TABLE `{ODD}` (id INT PRIMARY KEY)",
        "TRUNCATE performance_schema.events_statements_summary_by_digest",
        *[f"SELECT COUNT(*) FROM `{ODD}` WHERE id = 1"] * 200,
        database=DATABASE,
    )


def fits_the_screen(browser, width):
    dialog = "document.querySelector('dialog')"
    return browser.evaluate(
        f"document.documentElement.scrollWidth <= {width} && {dialog}.scrollWidth <= {width}"
    )


@pytest.mark.parametrize("flags", [(), ("--workers=2",)], ids=["one process", "workers"])
def test_an_operator_finds_the_slow_statement_its_cause_and_its_remedy(browser, flags):
    with servers.noria("--http-port=0", *flags) as server:
        browser.visit(server, PHONE)
        assert f"--port={server.port}" in browser.texts("#welcome")[0]

        load_shop(server)
        server.run(*map(SCAN.format, range(100)), database=DATABASE)
        browser.wait_for(FIRST_ROW, "uncached: it locks rows")  # with no reloading
        assert not browser.texts("#welcome") and len(browser.texts(".tile")) == 5

        for width in PHONE, DESKTOP:
            browser.visit(server, width)
            assert fits_the_screen(browser, width)
            browser.click(FIRST_ROW)
            browser.wait_for("#advice", "It scans all 3,000 rows of orders.")
            assert "WHERE customer = ? AND note <> ?" in browser.texts("#details-text")[0]
            assert "index: PRIMARY" in browser.texts("#plan")[0]
            assert fits_the_screen(browser, width)

        server.run(*browser.texts("#advice pre"))
        server.run(SCAN.format(1), database=DATABASE)
        browser.wait_for("#plan", "key: customer")
        assert "scans all" not in browser.texts("#advice")[0]
        browser.click("#close")

        browser.click("#statements th:nth-child(3) button")  # by calls
        browser.wait_for(FIRST_ROW, ODD)
        browser.click(FIRST_ROW)
        browser.wait_for("#subgraph svg", ODD)
        assert "a view answers it" in browser.texts("#advice")[0]
        browser.click("#close")

        browser.type("#search", "select ORDERS")
        browser.wait_for("#count", "1 of 1 statement")
        assert "secret" not in browser.texts("body")[0]
        assert not browser.texts("img") and not browser.complaints()
    browser.wait_for("#updated", "No answer from the server since")
