"""Each epoch's losses go to the log, and to any tracker that has been added."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from npbracket.errors import needs_extra

log = logging.getLogger(__name__)

Tracker = Callable[[str, int, Mapping[str, float]], object]
"""A function of what is being trained, the epoch (from 1), and that epoch's values by name."""

_trackers: list[Tracker] = []


def add_tracker(tracker: Tracker) -> Tracker:
    """Have `tracker(series, epoch, values)` called after every epoch. It works as a decorator."""
    _trackers.append(tracker)
    return tracker


def remove_tracker(tracker: Tracker) -> None:
    """Stop calling a tracker that was added."""
    _trackers.remove(tracker)


def track(series: str, epoch: int, values: Mapping[str, float]) -> None:
    """Report one epoch of training, as in `track("recursive", 1, {"validation": 0.4})`."""
    shown = ", ".join(f"{name} {value:.4f}" for name, value in values.items())
    log.info("%s, epoch %d: %s", series, epoch, shown)
    for tracker in _trackers:
        tracker(series, epoch, values)


@contextmanager
def untracked() -> Iterator[None]:
    """Keep the block's epochs from the trackers, as a control's would overwrite the model's."""
    paused, _trackers[:] = list(_trackers), []
    try:
        yield
    finally:
        _trackers[:] = paused


@contextmanager
def tensorboard(folder: Path | str) -> Iterator[None]:
    """Write the epochs tracked inside the block into `folder`, as TensorBoard event files."""
    with needs_extra("tensorboard"):
        from torch.utils.tensorboard import SummaryWriter

    def write(series: str, epoch: int, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            writer.add_scalar(f"{series}/{name}", value, epoch)
        writer.flush()

    # Purging hides the events of an earlier run in the same folder.
    with SummaryWriter(str(folder), purge_step=0) as writer:
        add_tracker(write)
        try:
            yield
        finally:
            remove_tracker(write)
