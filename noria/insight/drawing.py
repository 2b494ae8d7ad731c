"""The dataflow as SVG: tables on the left, and views on the right."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice

from rich.cells import cell_len, chop_cells

from noria.engine.caches.nodes import VIEW, GraphRow
from noria.insight import units
from noria.insight.layout import Box, arrange

MOST_NODES = 200

_MARGIN, _PADDING, _LINE, _LEGEND_HEIGHT, _LEAST_WIDTH = 16, 8, 15, 34, 900
_ARROW = 6
_CHARACTER = 6.7
"""The width of one, in the usual monospaced fonts."""
_LABEL_CHARACTERS, _QUERY_CHARACTERS, _QUERY_LINES = 24, 44, 4
_MODES = {
    "lossy": ("#dbeafe", "#2563eb", "drops unwanted deltas"),
    "exact": ("#fef3c7", "#b45309", "fills holes on a write"),
    "stateless": ("#f1f5f9", "#64748b", "keeps nothing"),
    "idle": ("#ffffff", "#94a3b8", "gets no deltas"),
    VIEW: ("#dcfce7", "#15803d", "answers"),
}
_STYLE = """
.graph text{font:11px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#334155}
.graph .name{font-weight:700;fill:#0f172a}
.graph .edge{fill:none;stroke:#94a3b8;stroke-width:1.3}
.graph .idle rect{stroke-dasharray:4 3}
""" + "".join(f".graph .{m} rect{{fill:{f};stroke:{s}}}" for m, (f, s, _) in _MODES.items())
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def draw(
    nodes: Iterable[GraphRow], view_count: int, most: int = MOST_NODES, stands_alone: bool = True
) -> str:
    """The first views that fit in `most` nodes, of the `view_count` that there are.

    A drawing inside a page has no legend, and is no wider than its nodes.
    """
    chosen = list(islice(nodes, most))
    while chosen and chosen[-1].mode != VIEW:
        chosen.pop()
    places = {str(node.id): place for place, node in enumerate(chosen)}
    labels = [_label(node) for node in chosen]
    sizes = [
        (max(map(cell_len, lines)) * _CHARACTER + 2 * _PADDING, len(lines) * _LINE + _PADDING)
        for lines in labels
    ]
    boxes = arrange(sizes, [[places[id] for id in n.parents.split(",") if id] for n in chosen])
    least_width, top = (_LEAST_WIDTH, _LEGEND_HEIGHT) if stands_alone else (0, 0)
    width = max([least_width, *(box.x + box.width for box in boxes)]) + 2 * _MARGIN
    bottom = max((box.y + box.height / 2 for box in boxes), default=0) + _MARGIN + _LINE / 2
    height = bottom + top + 2 * _MARGIN
    drawn = sum(node.mode == VIEW for node in chosen)
    caption = units.counted(drawn, "view")
    if drawn < view_count:
        caption += f": the most read of {view_count:,}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="graph" role="img" width="{width:.0f}"'
            f' height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}">',
            f"<title>Noria's dataflow</title><style>{_STYLE}</style>",
            '<marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5"'
            ' markerHeight="5" orient="auto"><path d="M0 0L6 3L0 6z" fill="#94a3b8"/></marker>',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *(_legend() if stands_alone else ()),
            f'<g transform="translate({_MARGIN} {_MARGIN + top})">',
            *(_edge(parent, box) for box in boxes for parent in box.parents),
            *map(_node, chosen, labels, boxes),
            f'<text y="{bottom:.0f}">{caption}</text></g></svg>\n',
        ]
    )


def plain(text: str) -> str:
    """Text that stays text in HTML and in XML."""
    return escape(_NOT_IN_XML.sub("\ufffd", text))


def _label(node: GraphRow) -> list[str]:
    state = f"{units.counted(node.keys or 0, 'key')}, {units.size(node.bytes or 0)}"
    if node.mode == VIEW:
        return [f"View: {state}".ljust(_QUERY_CHARACTERS), *_wrapped(node.query or "")]
    lines = [node.operator, node.mode]
    if node.keys is not None:
        lines[1:] = [f"{node.mode}, by {node.key}" if node.key else f"{node.mode}, no key", state]
    return [_shortened(line, _LABEL_CHARACTERS) for line in lines]


def _wrapped(query: str) -> list[str]:
    lines = [""]
    for word in query.split():
        for piece in chop_cells(word, _QUERY_CHARACTERS):
            if cell_len(joined := f"{lines[-1]} {piece}".lstrip()) <= _QUERY_CHARACTERS:
                lines[-1] = joined
            else:
                lines.append(piece)
        if len(lines) > _QUERY_LINES:
            last = " ".join(lines[_QUERY_LINES - 1 :])
            return [*lines[: _QUERY_LINES - 1], _shortened(last, _QUERY_CHARACTERS)]
    return lines


def _shortened(text: str, width: int) -> str:
    """The width is in cells, of which a Chinese or Japanese character takes two."""
    return text if cell_len(text) <= width else chop_cells(text, width - 1)[0] + "…"


def _node(node: GraphRow, lines: list[str], box: Box) -> str:
    hint = node.query or (f"{node.operator}, by {node.key}" if node.key else node.operator)
    texts = [
        f'<text x="{_PADDING}" y="{(row + 1) * _LINE}" class="{"detail" if row else "name"}">'
        f"{plain(line)}</text>"
        for row, line in enumerate(lines)
    ]
    return (
        f'<g class="{plain(node.mode)}" transform="translate({box.x:.1f} '
        f'{box.y - box.height / 2:.1f})"><title>{plain(hint)}</title>'
        f'<rect width="{box.width:.1f}" height="{box.height}" rx="5"/>{"".join(texts)}</g>'
    )


def _edge(parent: Box, child: Box) -> str:
    start, end = parent.span[1], child.span[0] - _ARROW
    middle = (start + end) / 2
    arrow = ' marker-end="url(#arrow)"' if child.height else ""
    return (
        f'<path class="edge"{arrow} d="M{parent.x + parent.width:.1f} {parent.y:.1f}H{start:.1f}'
        f"C{middle:.1f} {parent.y:.1f} {middle:.1f} {child.y:.1f} {end:.1f} {child.y:.1f}"
        f'H{child.x:.1f}"/>'
    )


def _legend() -> Iterator[str]:
    x: float = _MARGIN
    for mode, (_, _, meaning) in _MODES.items():
        yield (
            f'<g class="{mode}" transform="translate({x:.0f} {_MARGIN})">'
            '<rect width="12" height="12" rx="3"/>'
            f'<text x="17" y="10"><tspan class="name">{mode}</tspan> {meaning}</text></g>'
        )
        x += (len(mode) + len(meaning)) * _CHARACTER + 42
