"""A run's folder. One run uses it at a time, and replaces only what its own task wrote there."""

import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from npbracket.app.origin import content_hash
from npbracket.common.writing import write_json, write_text
from npbracket.errors import NpbracketError

log = logging.getLogger(__name__)

HYDRA_RECORDS = ".hydra"
_LAUNCH = f"{HYDRA_RECORDS}/launch.json"
_WRITTEN = f"{HYDRA_RECORDS}/written.json"
_LOCK = ".npbracket.lock"
_METRICS = "metrics.json"
_ERROR = "error.txt"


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
        """Read the record in a job's folder, if the job got as far as writing one."""
        path = folder / _LAUNCH
        return cls(**json.loads(path.read_bytes())) if path.is_file() else cls()


class RunFolder:
    """A locked folder, which gets a task's results only once the task has succeeded.

    Until then the results are in `scratch`. The settings, log and error are in `records`, which is
    the folder itself or, beside a finished run, its subfolder `rerun`.
    """

    def __init__(self, output: Path, script: str, task: str) -> None:
        self.output, self._script = output, script
        self._writer = f"{script}.py task={task}"
        self.records = output / "rerun" if (output / _METRICS).exists() else output
        self.scratch = self.records / ".unfinished"
        self.log_file = self.records / f"{script}.log"
        self.events = self.records / "tensorboard"

    @classmethod
    @contextmanager
    def open(cls, output: Path, script: str, task: str) -> Iterator["RunFolder"]:
        """Lock a folder for the block, or refuse one in which the run would destroy something."""
        try:
            lock = FileLock(output / _LOCK).acquire(blocking=False)
        except Timeout:
            raise _refusal(f"Another run is using {output}") from None
        with lock:
            folder = cls(output, script, task)
            folder._check_free()
            yield folder

    def begin(self, launch: LaunchRecord, settings: Mapping[str, str]) -> bool:
        """Save the settings, by file name. Return whether a run with the same ones was stopped."""
        config = self.records / HYDRA_RECORDS / "config.yaml"
        was_stopped = self.scratch.exists() and not (self.records / _ERROR).exists()
        is_same = config.is_file() and config.read_text("utf-8") == settings[config.name]
        self.record(launch)
        for name, text in settings.items():
            write_text(config.with_name(name), text)
        (self.records / _ERROR).unlink(missing_ok=True)
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        return was_stopped and is_same

    def record(self, launch: LaunchRecord) -> None:
        """Save the launch record, which also shows that the log and settings here are a run's."""
        write_json(self.records / _LAUNCH, asdict(launch))

    def finish(self) -> None:
        """Put this run's files in place of the earlier run's, with metrics.json last."""
        earlier = self._earlier_files()
        places = self._places(earlier)
        hashes = [(place, content_hash(file)) for file, place in places.items()]
        # The earlier files stay listed, in case this run is killed before they are gone.
        listed = [
            (file.relative_to(self.output).as_posix(), digest)
            for file, digest in [*earlier.items(), *hashes]
        ]
        write_json(self.output / _WRITTEN, {"by": self._writer, "files": listed})
        for file in sorted(earlier.keys() - places.keys(), key=lambda f: f.name != _METRICS):
            file.unlink()
            with suppress(OSError):  # only empty folders go
                os.removedirs(file.parent)
        for file in sorted(places, key=lambda f: f.name == _METRICS):
            places[file].parent.mkdir(parents=True, exist_ok=True)
            file.replace(places[file])
        shutil.rmtree(self.scratch)
        for folder in (self.events, self.records / HYDRA_RECORDS):
            with suppress(OSError):
                os.removedirs(folder)

    def fail(self, message: str) -> None:
        """Leave the message for the sweep report. A full disk must not hide the first error."""
        with suppress(OSError):
            write_text(self.records / _ERROR, f"{message}\n")

    def _check_free(self) -> None:
        earlier = self._earlier_files()
        results = [_METRICS, "results.tsv", "predictions.tsv"]
        if self._script == "train":
            results.append("model")
        needed = [self.output / name for name in results]
        if not (self.records / _LAUNCH).is_file():
            needed += [self.records / HYDRA_RECORDS, self.records / _ERROR]
            needed += [self.log_file, self.events]
        for file in _files_in(*needed):
            if file not in earlier and not file.name.startswith("."):
                raise _refusal(f"{file} is not as a run of {self._writer} left it")
        if self.records != self.output and (self.records / _LOCK).exists():
            raise _refusal(f"{self.records} is another run's folder")

    def _earlier_files(self) -> dict[Path, str]:
        """Return the hashes of the files that an earlier run wrote, and nobody has since edited."""
        if not (self.output / _WRITTEN).is_file():
            return {}
        try:
            written = json.loads((self.output / _WRITTEN).read_bytes())
        except ValueError:
            raise _refusal(f"{self.output / _WRITTEN} is damaged") from None
        if written["by"] != self._writer:
            raise _refusal(f"{self.output} holds the results of {written['by']}")
        listed = {(self.output / name, digest) for name, digest in written["files"]}
        inside = (file for file, _ in listed if self.output.resolve() in file.resolve().parents)
        present = {file for file in inside if file.is_file()}
        return dict(listed & {(file, content_hash(file)) for file in present})

    def _places(self, earlier: Mapping[Path, str]) -> dict[Path, Path]:
        """Return where each of this run's files belongs, which is never over a user's own file."""
        events = self.events.glob("events.out.tfevents.*")
        records = _files_in(self.records / HYDRA_RECORDS, self.log_file, *events)
        names = {file: file.relative_to(self.scratch) for file in _files_in(self.scratch)}
        names |= {f: f.relative_to(self.records) for f in records if f != self.output / _WRITTEN}
        places = {}
        for file, name in names.items():
            place = self.output / name
            while place.exists() and place != file and place not in earlier:
                place = place.with_name(f"new-{place.name}")
            if place.name != name.name:
                log.warning("Your own %s is kept. This run's is %s.", name, place.name)
            places[file] = place
        return places


def _files_in(*paths: Path) -> list[Path]:
    return [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]


def _refusal(reason: str) -> NpbracketError:
    return NpbracketError(f"{reason}. Choose another hydra.run.dir, or hydra.sweep.dir.")
