"""What a protocol adapter may know of the dataflow: a cached reply."""

from dataclasses import dataclass

from noria.dataflow.views import Answer, Reply
from noria.engine.results import ResultSet

__all__ = ["Reply", "ViewResult"]


@dataclass(slots=True)
class ViewResult(ResultSet):
    """Rows that a view gave, and whose reply can therefore be cached."""

    answer: Answer
    template: object
    commit: int
    """The newest commit when the statement began. A later one may have changed its meaning."""
