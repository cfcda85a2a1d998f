"""Trees drawn as SVG: the words stand in a row, and thick lines lead down to heads."""

import re
import unicodedata
from collections.abc import Sequence
from html import escape
from itertools import accumulate
from typing import NamedTuple

from npbracket.language.tree import OUTSIDE, Tree, first_word, head_of, last_word

_FONT_SIZE, _CAPTION_SIZE = 15, 12
_LETTER_WIDTH = 0.61  # in a monospaced font, as a share of its size
_GAP, _LEVEL, _LINE, _MARGIN = 18, 24, 20, 12
_HEAD_COLOUR, _OTHER_COLOUR = "#0b5cad", "#6b6b6b"
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Drawing(NamedTuple):
    """SVG elements, which fit in a box of this size."""

    elements: str
    width: float
    height: float


def draw_tree(tree: Tree, words: Sequence[str], arcs: Sequence[int], caption: str) -> Drawing:
    """Draw a tree over its words, with a caption below."""
    widths = [_width(word, _FONT_SIZE) for word in words]
    lefts = list(accumulate((width + _GAP for width in widths), initial=0.0))
    centres = [left + width / 2 for left, width in zip(lefts, widths, strict=False)]
    base = _height(tree) * _LEVEL
    elements = []

    def draw(part: Tree) -> tuple[float, float]:
        """Add the lines inside a constituent, and return the place of its top."""
        if isinstance(part, int):
            return centres[part], base
        tops = [draw(child) for child in part]
        x, y = (tops[0][0] + tops[-1][0]) / 2, base - _height(part) * _LEVEL
        head = head_of((first_word(part), last_word(part) + 1), arcs)
        for child, (child_x, child_y) in zip(part, tops, strict=True):
            has_head = first_word(child) <= head <= last_word(child)
            colour, thickness = (_HEAD_COLOUR, 2.5) if has_head else (_OTHER_COLOUR, 1)
            # A line falls one level and then straight down, so that it crosses no other.
            elements.append(
                f'<path d="M{x:.1f} {y}L{child_x:.1f} {y + _LEVEL}V{child_y}" fill="none" '
                f'stroke="{colour}" stroke-width="{thickness}" stroke-linecap="round"/>'
            )
        return x, y

    draw(tree)
    for position, word in enumerate(words):
        is_head = bool(arcs) and arcs[position] == OUTSIDE
        style = f' fill="{_HEAD_COLOUR}" font-weight="bold"' if is_head else ""
        elements.append(
            _text(word, centres[position], base + _LINE, f'text-anchor="middle"{style}')
        )
    bottom = base + 2 * _LINE
    elements.append(
        _text(caption, 0, bottom, f'font-size="{_CAPTION_SIZE}" fill="{_OTHER_COLOUR}"')
    )
    width = max(lefts[-1] - _GAP, _width(caption, _CAPTION_SIZE))
    return Drawing("".join(elements), width, bottom)


def svg_document(drawings: Sequence[Drawing]) -> str:
    """Return one document that holds the drawings, each below the one before."""
    groups, top = [], 0.0
    for drawing in drawings:
        groups.append(
            f'<g transform="translate({_MARGIN} {top + _MARGIN:.0f})">{drawing.elements}</g>'
        )
        top += drawing.height + 2 * _MARGIN
    width = max((drawing.width for drawing in drawings), default=0) + 2 * _MARGIN
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{top:.0f}" '
        f'viewBox="0 0 {width:.0f} {top:.0f}" font-family="monospace" font-size="{_FONT_SIZE}">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'  # a notebook may be dark
    return "\n".join([opening, background, *groups, "</svg>"])


def _height(tree: Tree) -> int:
    return 0 if isinstance(tree, int) else 1 + max(map(_height, tree))


def _width(text: str, size: int) -> float:
    columns = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
    return columns * _LETTER_WIDTH * size


def _text(text: str, x: float, y: float, attributes: str) -> str:
    content = escape(_NOT_IN_XML.sub("\ufffd", text))
    return f'<text x="{x:.1f}" y="{y}" {attributes}>{content}</text>'
