"""Running a task under Hydra: its device, its output folder, and errors without tracebacks."""

import logging
import math
import re
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import npbracket.app.tasks  # noqa: F401 (registers the built-in tasks)
from npbracket.app.config import Config
from npbracket.app.job import Job
from npbracket.app.origin import code_origin, library_versions, plugin_hashes
from npbracket.app.overrides import CommandLine
from npbracket.app.plugins import import_plugins
from npbracket.app.quitting import describe, quit_with
from npbracket.app.run_folder import LaunchRecord, RunFolder
from npbracket.app.task import Script, find_task
from npbracket.app.tasks.sweep import is_grid
from npbracket.common.devices import claim_device
from npbracket.composition.minibatch import DivergedError
from npbracket.errors import NpbracketError
from npbracket.evaluation.metrics import Objective
from npbracket.evaluation.report import Report
from npbracket.tracking import tensorboard

log = logging.getLogger(__name__)


# A wheel has conf/ inside the package, and a checkout has it beside the package.
_CONF = next(p / "conf" for p in Path(__file__).resolve().parents[1:] if (p / "conf").is_dir())


# What a search maximises where the task names no objective. Its dataset is then development data.
_SEARCHABLE = ("development_accuracy", "composition_auc_last", "spearman", "cosine", "accuracy")

_launch: ContextVar[tuple[CommandLine, float]] = ContextVar("the command, and when it started")


def launch(config_name: str, run: Callable[[DictConfig], Any]) -> None:
    """Have Hydra read the command line, and call `run` for each job that it asks for."""
    logging.raiseExceptions = False  # or a closed pipe prints a traceback for every log line
    command, started = CommandLine(sys.argv[1:]), time.time()

    @wraps(run)
    def job(settings: DictConfig) -> Any:
        return _run_job(run, settings, command, started)

    try:
        # Hydra would print its own tracebacks; this has it pass errors on instead.
        with env_override({"HYDRA_FULL_ERROR": "1"}):
            hydra.main(str(_CONF), config_name, version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise _setting_error(error) from None


def _run_job(
    run: Callable[[DictConfig], Any], settings: DictConfig, command: CommandLine, started: float
) -> Any:
    """Run one job, perhaps in another process than the one that read the command line."""
    token = _launch.set((command, started))
    try:
        return run(settings)
    except DivergedError as error:
        log.warning("%s The search goes on.", error)
        direction = str(HydraConfig.get().sweeper.get("direction"))
        return math.inf if direction.endswith("minimize") else -math.inf
    finally:
        _launch.reset(token)


def run_task(settings: DictConfig, script: Script) -> Report:
    """Run the task that `settings` names, print its report, and save it or the error."""
    runtime = HydraConfig.get()
    folder, is_in_sweep = (
        RunFolder(Path(runtime.runtime.output_dir)),
        runtime.mode == RunMode.MULTIRUN,
    )
    is_in_search = is_in_sweep and not is_grid(runtime.sweeper["_target_"])
    try:
        folder.begin()
        config = _configure(settings, folder)
        task = find_task(script, config.task)
        task.check(config)
        chosen = {group for group, choice in runtime.runtime.choices.items() if choice}
        chosen |= {override.partition("=")[0].lstrip("+") for override in runtime.overrides.task}
        origin = code_origin()
        with claim_device(config.device) as device:
            job = Job(
                config,
                folder.working,
                device,
                is_in_sweep,
                task.patterns,
                is_in_search,
                frozenset(chosen),
            )
            job.record_given_inputs()
            with tensorboard(job.output / "tensorboard") if config.tensorboard else nullcontext():
                report = task.run(job)
        report.metrics["origin"] = {
            **origin,
            "versions": library_versions(),
            "data": job.data,
            "plugins": plugin_hashes(config.plugins),
        }
        folder.finish(_with_objective(report) if is_in_search else report)
    except (NpbracketError, OSError, MemoryError) as error:
        folder.fail(describe(error))
        if is_in_search and isinstance(error, DivergedError):
            raise
        if not is_in_sweep:
            quit_with(error)  # Hydra would list the overrides first, which only a sweep needs
        raise NpbracketError(describe(error)) from None
    except Exception:
        folder.fail(traceback.format_exc())
        raise
    with suppress(BrokenPipeError):  # the run has succeeded, whether or not anyone reads this
        print(f"\n{report}\n\nSaved in {folder.output}")
    return report


def _configure(settings: DictConfig, folder: RunFolder) -> Config:
    """Import the job's plugins, check its settings, and record how it was launched."""
    command, started = _launch.get((CommandLine(), time.time()))
    dropped = command.drop_options_of_others(settings, HydraConfig.get())
    for option in dropped:
        log.warning("This job's model has no %s. That is left to the sweep's others.", option)
    try:
        folder.record(LaunchRecord(started, OmegaConf.select(settings, "name"), dropped))
        import_plugins(settings.plugins)  # before the check, as a setting may name their classes
        return _typed(settings)
    except OmegaConfBaseException as error:
        raise _setting_error(error) from None


def _with_objective(report: Report) -> Report:
    scores: Mapping[str, Any] = report.metrics
    if "objective" not in scores:
        if not (name := next((key for key in _SEARCHABLE if scores.get(key) is not None), None)):
            raise NpbracketError(
                "This task gave no score for a search to improve. Leave out search."
            )
        report.metrics["objective"] = Objective(name=name, value=scores[name], maximise=True)
    return report


def _typed(settings: DictConfig) -> Config:
    # Hydra answers a mistyped key by suggesting +key, which only this merge then refuses.
    schema = OmegaConf.structured(OmegaConf.get_type(settings))
    values = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    return cast(Config, OmegaConf.to_object(OmegaConf.merge(schema, values)))


def _setting_error(error: Exception) -> NpbracketError:
    """Repeat what Hydra or OmegaConf says, without the search path and the types that they add."""
    text = "\n".join(str(cause) for cause in (error, error.__cause__) if cause)
    lines = text.partition("Config search path")[0].splitlines()
    kept = (line for line in lines if line.strip() and not re.match(r"\s+\w+_type=", line))
    return NpbracketError("\n".join(kept))
