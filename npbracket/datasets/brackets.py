"""Nested round brackets, as in Penn trees and bracketed phrases."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from npbracket.common.limits import MAX_TREE_DEPTH
from npbracket.datasets.source import Place

Nested: TypeAlias = "str | list[Nested]"
_TOKEN = re.compile(r"[()]|[^\s()]+")


def parse_brackets(
    lines: Iterable[tuple[Place, str]], tokens: re.Pattern[str] = _TOKEN
) -> Iterator[tuple[Place, Nested]]:
    """Yield each outermost group or loose word, with the place where it starts."""
    open_groups: list[list[Nested]] = []
    for place, line in lines:
        for token in tokens.findall(line):
            if not open_groups:
                start = place
            if token == "(":
                open_groups.append([])
                if len(open_groups) > MAX_TREE_DEPTH:
                    raise start.error(
                        f"brackets nest over {MAX_TREE_DEPTH} deep. Look for a missing ')'."
                    )
                continue
            if token == ")" and not open_groups:
                raise place.error("a bracket closes that was never opened. Remove it.")
            item = open_groups.pop() if token == ")" else token
            if open_groups:
                open_groups[-1].append(item)
            else:
                yield start, item
    if open_groups:
        raise start.error("a bracket opens and never closes. Close it, or copy the file again.")
