"""A query whose keys cost more to compute than to fetch, and take room to keep."""

KEYS = 300
READ = "SELECT n, price, day, note, LENGTH(SHA2(REPEAT(note, 900), 512)) FROM item WHERE id = %s"


def schema(keys=KEYS):
    return (
        "CREATE TABLE item (id INT PRIMARY KEY, n INT, price DECIMAL(6, 2), day DATE, note TEXT)",
        "INSERT INTO item (id) VALUES " + ",".join(f"({id})" for id in range(keys)),
        "UPDATE item SET n = id, price = 1.50, day = '2024-02-29', note = REPEAT('x', 2000)",
    )


def signed(sign):
    """An update, and what is read after it. One of many rows would get the view dropped."""
    update = f"UPDATE item SET n = {sign} * id WHERE id % 60 = 0"
    return update, [id if id % 60 else sign * id for id in range(KEYS)]


def read(connection, id):
    with connection.cursor() as cursor:
        cursor.execute(READ, [id])
        [(n, price, day, note, length)] = cursor.fetchall()
    assert (str(price), str(day), len(note), length) == ("1.50", "2024-02-29", 2000, 128)
    return n


def read_all(connection, ids=range(KEYS)):
    return [read(connection, id) for id in ids]
