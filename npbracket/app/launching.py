"""Running a task under Hydra: its settings, its folder, and errors without tracebacks."""

import logging
import math
import re
import sys
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.conf import HydraConf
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
from npbracket.app.overrides import drop_options_of_others, given_values, swept_keys
from npbracket.app.quitting import describe, quit_with
from npbracket.app.run_folder import LaunchRecord, RunFolder
from npbracket.app.task import Script, find_task
from npbracket.app.tasks.sweep import is_grid
from npbracket.common.devices import claim_device
from npbracket.common.epochs import DivergedError
from npbracket.common.registry import import_plugins
from npbracket.errors import NpbracketError
from npbracket.evaluation.metrics import Objective
from npbracket.evaluation.report import Report
from npbracket.tracking import tensorboard

log = logging.getLogger(__name__)

# A wheel has conf/ inside the package, and a checkout has it beside the package.
_CONF = next(p / "conf" for p in Path(__file__).resolve().parents[1:] if (p / "conf").is_dir())

# What a search maximises where the task names no objective. Its dataset is then development data.
_SEARCHABLE = (
    "development_accuracy",
    "composition_auc_last",
    "spearman",
    "f1",
    "cosine",
    "accuracy",
)

OmegaConf.register_new_resolver("if", lambda test, yes, no: yes if test else no, replace=True)


def launch(script: Script) -> None:
    """Have Hydra read the command line, and run each job that it asks for."""
    logging.raiseExceptions = False  # or a closed pipe prints a traceback for every log line
    command, started = sys.argv[1:], time.time()

    def job(settings: DictConfig) -> float | None:  # a launcher may send it to another process
        return _run_job(script, settings, command, started)

    # Hydra would print its own tracebacks; this has it pass errors on instead.
    with env_override({"HYDRA_FULL_ERROR": "1"}), _explaining_settings():
        hydra.main(str(_CONF), script, version_base="1.3")(job)()


def _run_job(
    script: Script, settings: DictConfig, command: Sequence[str], started: float
) -> float | None:
    """Run one job and print its report. In a search, return the score to maximise."""
    runtime = HydraConfig.get()
    output = Path(runtime.runtime.output_dir)
    # The parts of a stored search are one sweep, however many commands ran them.
    record = LaunchRecord(0 if runtime.sweeper.get("storage") else started)
    planned = runtime.sweeper.get("params") or {}
    given = {key.lstrip("+"): str(value) for key, value in planned.items()} | given_values(command)
    try:
        with RunFolder.open(output, script, str(settings.task)) as folder:
            with _recording(folder, record, settings, runtime):
                config = _configure(settings, given, folder, record)
                report = _run_task(script, config, given, runtime, folder)
            folder.finish()
    except (NpbracketError, OSError, MemoryError) as error:
        if _is_search(runtime) and isinstance(error, DivergedError):
            log.warning("%s The search goes on.", error)
            return math.inf if str(runtime.sweeper["direction"]).endswith("minimize") else -math.inf
        if runtime.mode != RunMode.MULTIRUN:
            quit_with(error)  # Hydra would list the overrides first, which only a sweep needs
        raise NpbracketError(describe(error)) from None
    with suppress(BrokenPipeError):  # the run has succeeded, whether or not anyone reads this
        print(f"\n{report}\n\nSaved in {output}")
    if not _is_search(runtime):
        return None
    objective = report.metrics["objective"]
    return objective["value"] if objective["maximise"] else -objective["value"]


@contextmanager
def _recording(
    folder: RunFolder, record: LaunchRecord, settings: DictConfig, runtime: HydraConf
) -> Iterator[None]:
    """Keep the settings, the log and any error. Hydra would write them before the lock is held."""
    files = {
        "config.yaml": OmegaConf.to_yaml(settings),
        "hydra.yaml": OmegaConf.to_yaml({"hydra": runtime}),
        "overrides.yaml": OmegaConf.to_yaml(runtime.overrides.task),
    }
    was_stopped = folder.begin(record, files)
    handler = logging.FileHandler(folder.log_file, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger().addHandler(handler)
    if was_stopped:
        log.info("Resuming a run that was stopped, from its cached stages and checkpoints.")
    try:
        yield
    except (NpbracketError, OSError, MemoryError) as error:
        folder.fail(describe(error))
        raise
    except Exception:
        folder.fail(traceback.format_exc())
        raise
    finally:
        logging.getLogger().removeHandler(handler)
        with suppress(OSError):  # a full disk has already been reported
            handler.close()


def _configure(
    settings: DictConfig, given: Mapping[str, str], folder: RunFolder, record: LaunchRecord
) -> Config:
    """Import the job's plugins, whose classes a setting may name, and then check its settings."""
    with _explaining_settings():
        record = replace(record, label=settings.name)
        folder.record(record)
        import_plugins(settings.plugins)
        if dropped := drop_options_of_others(settings, given):
            log.info("This job's model leaves %s to the sweep's others.", ", ".join(dropped))
            folder.record(replace(record, dropped=dropped))
        # Hydra answers a mistyped key by suggesting +key, which only this merge then refuses.
        schema = OmegaConf.structured(OmegaConf.get_type(settings))
        values = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
        return cast(Config, OmegaConf.to_object(OmegaConf.merge(schema, values)))


def _run_task(
    script: Script, config: Config, given: Mapping[str, str], runtime: HydraConf, folder: RunFolder
) -> Report:
    """Run the task, and write its report, with its origin, into the folder's scratch."""
    task = find_task(script, config.task)
    task.check(config)
    chosen = {group for group, choice in runtime.runtime.choices.items() if choice}
    chosen |= {override.partition("=")[0].lstrip("+") for override in runtime.overrides.task}
    code, plugins = code_origin(), plugin_hashes(config.plugins)  # before anyone can edit them
    tracking = tensorboard(folder.events) if config.tensorboard else nullcontext()
    with claim_device(config.device) as device, tracking:
        job = Job(
            config,
            folder.scratch,
            device,
            is_in_sweep=runtime.mode == RunMode.MULTIRUN,
            is_in_search=_is_search(runtime),
            extra_patterns=task.patterns,
            chosen=frozenset(chosen),
            swept=swept_keys(given),
        )
        job.record_given_inputs()
        report = task.run(job)
    if job.is_in_search and "objective" not in report.metrics:
        report.metrics["objective"] = _objective(report.metrics)
    report.metrics["origin"] = {
        **code,
        "versions": library_versions(),
        "data": job.data,
        "plugins": plugin_hashes(config.plugins) | plugins,  # with entry points loaded since
    }
    report.write(folder.scratch)
    return report


def _is_search(runtime: HydraConf) -> bool:
    return runtime.mode == RunMode.MULTIRUN and not is_grid(runtime.sweeper["_target_"])


def _objective(scores: Mapping[str, Any]) -> Objective:
    for name in _SEARCHABLE:
        if scores.get(name) is not None:
            return Objective(name=name, value=scores[name], maximise=True)
    raise NpbracketError("This task gave no score for a search to improve. Leave out search.")


@contextmanager
def _explaining_settings() -> Iterator[None]:
    """Repeat what Hydra or OmegaConf says, without the search path and the types that they add."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        text = "\n".join(str(cause) for cause in (error, error.__cause__) if cause)
        lines = text.partition("Config search path")[0].splitlines()
        kept = (line for line in lines if line.strip() and not re.match(r"\s+\w+_type=", line))
        raise NpbracketError("\n".join(kept)) from None
