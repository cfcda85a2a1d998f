"""Progress bars that stay out of the way of quick work."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Pass the items through, with a bar on standard error once they have taken two seconds."""
    # A job's log file keeps every redraw, so redraw rarely there.
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, label, total, leave=False, delay=2, mininterval=interval)
