"""A template's text as people and monitoring tools are shown it. It has no user's values."""

from noria.sql.parsing.keywords import INTERVAL_UNITS, NILADIC_FUNCTIONS, RESERVED, SELECT_OPTIONS
from noria.sql.parsing.lexer import words_of

_OTHER_KEYWORDS = """AVG BEGIN CAST COMMIT COUNT DUPLICATE END GLOBAL GROUP_CONCAT MAX MIN NAMES NOW
    NOWAIT OFFSET ROLLBACK SAVEPOINT SESSION SHARE START SUM TABLES TRANSACTION TRUNCATE"""
_KEYWORDS = (
    RESERVED | INTERVAL_UNITS | NILADIC_FUNCTIONS | SELECT_OPTIONS | {*_OTHER_KEYWORDS.split()}
)


def on_one_line(template: str, most_characters: int) -> str:
    """As it was written, but for its spacing, its optimizer hints and its length."""
    words = words_of(template[:most_characters])
    text = "".join(" " + word if space else word for space, word in words).strip("; ")
    return text + "…" if len(template) > most_characters else text


def digest_text(template: str) -> str:
    """In MySQL's form: the same for all spacings, quotings and letter cases of keywords."""
    words: list[str] = []
    for _, word in words_of(template):
        if words and words[-1] == "SAVEPOINT":
            word = "?"  # ORMs make up a new name for each one
        elif word.upper() in _KEYWORDS:
            word = word.upper()
        elif word[0].isalnum() or word[0] in "_$":
            word = f"`{word}`"
        words.append(word)
    return " ".join(words)
