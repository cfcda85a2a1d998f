"""A job's output folder, in which finished results stay until a rerun has succeeded."""

import json
import logging
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from npbracket.common.artifacts import replacing
from npbracket.common.writing import write_json, write_text
from npbracket.evaluation.report import Report

HYDRA_RECORDS = ".hydra"
_NEW_HYDRA_RECORDS = ".hydra-starting"  # hydra.output_subdir: Hydra writes before a job can object
_LAUNCH, _RERUN = "launch.json", "rerun"
_NOT_ALWAYS_WRITTEN = ("error.txt", "curves.png")


@dataclass(frozen=True)
class LaunchRecord:
    """What the sweep report needs to know of a job, and Hydra does not record."""

    started: float = 0
    """When the command began, in seconds since 1970. The jobs of a sweep share this."""
    label: str | None = None
    """The value of `name`, with its interpolations resolved."""
    dropped: Sequence[str] = ()
    """The options that were meant for other models of the sweep."""

    @classmethod
    def read(cls, folder: Path) -> "LaunchRecord":
        """Read the record in a job's folder. Older runs have none, and get the defaults."""
        path = folder / HYDRA_RECORDS / _LAUNCH
        return cls(**json.loads(path.read_bytes())) if path.is_file() else cls()


class RunFolder:
    """Where a job writes. Beside a finished run that is the subfolder rerun, until it succeeds."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self.is_rerun = (output / "metrics.json").is_file()
        self.working = output / _RERUN if self.is_rerun else output

    def begin(self) -> None:
        """Put this job's settings and log where it works."""
        if self.is_rerun:
            if (self.working / HYDRA_RECORDS).is_dir():  # a rerun that failed
                shutil.rmtree(self.working)
            self.working.mkdir()  # this refuses a folder of the user's own
            (self.working / HYDRA_RECORDS).mkdir()
            _redirect_logs(self.output, self.working)
        (self.working / "error.txt").unlink(missing_ok=True)
        if (records := self.output / _NEW_HYDRA_RECORDS).is_dir():
            shutil.rmtree(self.working / HYDRA_RECORDS, ignore_errors=True)
            records.rename(self.working / HYDRA_RECORDS)

    def record(self, launch: LaunchRecord) -> None:
        """Save the launch record beside Hydra's."""
        if (self.working / HYDRA_RECORDS).is_dir():
            write_json(self.working / HYDRA_RECORDS / _LAUNCH, asdict(launch))

    def finish(self, report: Report) -> None:
        """Write the report. A rerun's model, settings and log first replace the earlier ones."""
        if self.is_rerun:
            with _replacing_model(self.output / "model", self.working / "model"):
                for stale in ("metrics.json", *_NOT_ALWAYS_WRITTEN):
                    (self.output / stale).unlink(missing_ok=True)
            _redirect_logs(self.working, self.output)
            shutil.copytree(self.working, self.output, dirs_exist_ok=True)
            shutil.rmtree(self.working)
            self.is_rerun, self.working = False, self.output
        report.write(self.output)

    def fail(self, message: str) -> None:
        """Leave the message for the sweep report. A full disk must not hide the first error."""
        try:
            write_text(self.working / "error.txt", f"{message}\n")
        except OSError as error:
            print(f"Could not write error.txt: {error}", file=sys.stderr)


@contextmanager
def _replacing_model(old: Path, new: Path) -> Iterator[None]:
    """Move a saved model, if there is one, after the block and with the care of any other save."""
    if not (header := next(new.glob("*.json"), None)):
        yield
        return
    with replacing(old, header.stem) as scratch:
        yield
        for path in list(new.iterdir()):
            shutil.move(path, scratch)
    new.rmdir()


def _redirect_logs(source: Path, target: Path) -> None:
    for handler in logging.getLogger().handlers:
        if isinstance(handler, logging.FileHandler):
            log = Path(handler.baseFilename)
            if log.parent == source:
                handler.close()  # it opens its file again for the next line
                handler.baseFilename = str(target / log.name)
                (target / log.name).touch()  # so that an empty log replaces the earlier one too
