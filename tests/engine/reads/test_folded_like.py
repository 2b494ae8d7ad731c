import pytest

from noria.dataflow.node import Node

BODIES = [
    "",
    "Café Été",
    "x" * 300 + " CAFÉ 100% 😀 naïve",
    "я" * 300 + " cafe Привет",
    "plain cafe_au lait " * 30,
    None,
]
PATTERNS = ["%cafe%", "%CAF_ %", "caf%", "%NAIVE", "%привет%", "%😀%", "%0\\%%", "%e\\_a%", "%", ""]


@pytest.mark.parametrize("collation", ["utf8mb4_0900_ai_ci", "utf8mb4_general_ci", "utf8mb4_bin"])
def test_a_view_of_folded_text_matches_what_storage_does(sql, collation):
    sql(f"CREATE TABLE post (id INT PRIMARY KEY, body TEXT COLLATE {collation})")
    for id, body in enumerate(BODIES):
        sql("INSERT INTO post VALUES (?, ?)", id, body)
    for change in "DO 0", "UPDATE post SET body = CONCAT('CAFE ', body) WHERE id < 4":
        sql(change)
        for test in "body LIKE ?", "body NOT LIKE ?":
            query = f"SELECT id, LEFT(body, 3) FROM post WHERE {test}"
            for pattern in PATTERNS:
                assert sql(query, pattern) == sql(f"{query} FOR SHARE", pattern), pattern
    folds = any(
        "Project" in node.describe() for node in sql.database.graph.nodes if isinstance(node, Node)
    )
    assert folds == (collation != "utf8mb4_bin")
