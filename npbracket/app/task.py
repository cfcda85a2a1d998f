"""Tasks by name. Each declares the settings that it reads, so that none is ignored in silence."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import entry_points
from typing import Any, Literal

from npbracket.app.config import Config
from npbracket.app.job import Job
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report

Script = Literal["train", "evaluate"]
Run = Callable[[Job[Any]], Report]
Reads = Iterable[str] | Callable[[Any], Iterable[str]]

_READ_BY_ALL = [
    "task",
    "name",
    "seed",
    "deterministic",
    "training.deterministic",
    "device",
    "workers",
    "cache_dir",
    "plugins",
    "tensorboard",
]


@dataclass(frozen=True)
class Task:
    """A function of a job, and the settings that it reads."""

    run: Run
    reads: Reads
    """Dotted keys or whole groups, or a function of the config that returns them."""
    patterns: tuple[str, ...] = ()
    """The corpus patterns that its space must have counts of, beyond those of the features."""

    def ignored(self, config: Config) -> list[str]:
        """Return the settings that differ from their defaults, and that the task does not read."""
        reads = [*_READ_BY_ALL, *(self.reads(config) if callable(self.reads) else self.reads)]
        return [key for key in changed_settings(config) if not _is_among(key, reads)]

    def check(self, config: Config) -> None:
        """Refuse ignored settings, since the result would be taken for theirs."""
        if not (ignored := self.ignored(config)):
            return
        advice = "Leave it out; docs/settings.md says what each task reads."
        if "model" in ignored and "predictions" in changed_settings(config):
            advice = "Give model or predictions, not both."
        elif "model" in ignored:
            advice = "It trains its own models, and scores no saved one. Leave out model."
        elif "init" in ignored or "dataset.phrases" in ignored:
            advice = "Leave it out, or train with experiment=recursive."
        raise NpbracketError(f"task={config.task} does not use {', '.join(ignored)} here. {advice}")


TRAINING_TASKS: dict[str, Task] = {}
EVALUATION_TASKS: dict[str, Task] = {}
_TASKS = {"train": TRAINING_TASKS, "evaluate": EVALUATION_TASKS}


def register_task(
    name: str, *, reads: Reads, script: Script = "evaluate", patterns: tuple[str, ...] = ()
) -> Callable[[Run], Run]:
    """Return a decorator that makes a function from a `Job` to a `Report` run as `task=name`.

    `reads` names the settings that the function uses, such as `["dataset", "options.top"]`. Giving
    any other is an error. A task's own settings go under `options`.
    """

    def add(run: Run) -> Run:
        taken = _TASKS[script].get(name)
        if taken and taken.run.__module__ != run.__module__:
            raise NpbracketError(
                f"{taken.run.__module__} has already registered the task {name!r}. Rename yours."
            )
        _TASKS[script][name] = Task(run, reads, patterns)
        return run

    return add


def find_task(script: Script, name: str) -> Task:
    """Return a task that is built in, registered, or offered by an installed package."""
    tasks = _TASKS[script]
    if name not in tasks:
        for installed in entry_points(group="npbracket.tasks", name=name):
            installed.load()
    if name in tasks:
        return tasks[name]
    advice = "For your own task, give plugins=[module]."
    for other, others_tasks in _TASKS.items():
        if name in others_tasks:
            advice = f"That is a task of {other}.py."
    raise NpbracketError(f"task cannot be {name!r}. Choose from: {', '.join(tasks)}. {advice}")


def changed_settings(config: Config) -> list[str]:
    """Return the dotted keys of the settings that differ from their defaults."""
    return list(_differences(asdict(config), asdict(type(config)())))


def _differences(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        default = defaults.get(key)
        # Another composition model or classifier counts as one setting, with all its options.
        if (
            isinstance(value, dict)
            and isinstance(default, dict)
            and value.get("name") == default.get("name")
        ):
            yield from (f"{key}.{inner}" for inner in _differences(value, default))
        elif value != default:
            yield key


def _is_among(key: str, groups: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{group}.") for group in groups)
