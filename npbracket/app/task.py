"""A task together with the settings that it reads, so that none is ignored in silence."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any

from npbracket.app.config import Config
from npbracket.app.job import Job
from npbracket.bracketing.classifiers import make_classifier
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.tracking import tensorboard

log = logging.getLogger(__name__)

_READ_BY_ALL = ("task", "name", "device", "seed", "cache_dir", "plugins", "workers", "tensorboard")
_NAME_A_RESULT: tuple[str, ...] = (
    "model",
    "composition",
    "vectors",
    "dataset.limit",
    "training.limit",
)
_NAME_A_RESULT += ("init", "dataset.phrases")


@dataclass(frozen=True)
class Task:
    """A function of a job, which is run only once the job's settings have been checked.

    A setting is named by its dotted key or by any group above it. One that differs from its default
    and is not read gets a warning, or an error if the result would be mistaken for that setting's.
    """

    run: Callable[[Job[Any]], Report]
    reads: Iterable[str] | Callable[[Any], Iterable[str]]
    """The settings that the task reads, or a function of the config that returns them."""
    refuses: Iterable[str] = _NAME_A_RESULT
    """The settings that are errors if they are given and not read."""
    patterns: tuple[str, ...] = ()
    """The corpus patterns that its space must have counts of, beyond those of the features."""

    def __call__(self, job: Job[Any]) -> Report:
        self._check(job.config)
        with tensorboard(job.output / "tensorboard") if job.config.tensorboard else nullcontext():
            return self.run(replace(job, extra_patterns=(*job.extra_patterns, *self.patterns)))

    def _check(self, config: Config) -> None:
        reads = [*_READ_BY_ALL, *(self.reads(config) if callable(self.reads) else self.reads)]
        ignored = [key for key in given_settings(config) if not _is_among(key, reads)]
        task = f"task={config.task.name}"
        if refused := [key for key in ignored if _is_among(key, self.refuses)]:
            if "model" in refused:
                raise NpbracketError(
                    f"{task} trains its own models, and scores no saved one. Leave out model."
                )
            if {"init", "dataset.phrases"} & {*refused}:
                raise NpbracketError(
                    f"{task} does not use {', '.join(refused)}. Leave it out, or train with "
                    "experiment=recursive, which learns from phrases of every kind."
                )
            raise NpbracketError(
                f"{task} does not use {', '.join(refused)} here, so its result would say nothing "
                "about that. Leave it out; docs/configuration.md says what each task reads."
            )
        if ignored:
            log.warning("WARNING: %s ignores %s here.", task, ", ".join(ignored))


def given_settings(config: Config) -> list[str]:
    """Return the dotted keys of the settings that differ from their defaults."""
    parts = {"composition": {"name": "wadd"}, "classifier": make_classifier({"name": "svm"}).spec}
    return list(_differences(asdict(config), asdict(type(config)()) | parts))


def _differences(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        default = defaults.get(key)
        # Another composition model or classifier brings options that nobody gave.
        if (
            isinstance(value, dict)
            and isinstance(default, dict)
            and (key == "task" or value.get("name") == default.get("name"))
        ):
            yield from (f"{key}.{inner}" for inner in _differences(value, default))
        elif value != default:
            yield key


def _is_among(key: str, groups: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{group}.") for group in groups)
