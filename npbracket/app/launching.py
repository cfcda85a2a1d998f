"""Running a task under Hydra: its device, its output folder, and errors without tracebacks."""

import logging
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import hydra
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from npbracket.app.config import Config
from npbracket.app.job import Job
from npbracket.app.plugins import import_plugins
from npbracket.app.quitting import describe, quit_with
from npbracket.errors import NpbracketError, check_choice
from npbracket.evaluation.report import Report
from npbracket.storage.writing import write_text
from npbracket.tensors import resolve_device

Tasks = Mapping[str, Callable[[Job[Any]], Report]]

# A wheel has conf/ inside the package, and a checkout has it beside the package.
_CONF = next(p / "conf" for p in Path(__file__).resolve().parents[1:] if (p / "conf").is_dir())


def launch(config_name: str, run: Callable[[DictConfig], Any]) -> None:
    logging.raiseExceptions = False  # or a closed pipe prints a traceback for every log line
    try:
        # Hydra would print its own tracebacks; this has it pass errors on instead.
        with env_override({"HYDRA_FULL_ERROR": "1"}):
            hydra.main(str(_CONF), config_name, version_base="1.3")(run)()
    except (HydraException, OmegaConfBaseException) as error:
        raise _setting_error(error) from None


def run_task(settings: DictConfig, tasks: Tasks) -> Report:
    runtime = HydraConfig.get()
    output, is_in_sweep = Path(runtime.runtime.output_dir), runtime.mode == RunMode.MULTIRUN
    try:
        for stale in ("metrics.json", "error.txt"):
            (output / stale).unlink(missing_ok=True)
        config = _typed(settings)
        check_choice("task", config.task.name, tasks)
        import_plugins(config.plugins)
        device = job_device(config.device, runtime.job.num if is_in_sweep else 0)
        report = tasks[config.task.name](Job(config, output, device, is_in_sweep))
        report.write(output)
    except (NpbracketError, OSError, MemoryError, torch.OutOfMemoryError) as error:
        _record_failure(output, describe(error))
        if not is_in_sweep:
            quit_with(error)  # Hydra would list the overrides first, which only a sweep needs
        raise NpbracketError(describe(error)) from None
    except Exception:
        _record_failure(output, traceback.format_exc())
        raise
    with suppress(BrokenPipeError):  # the run has succeeded, whether or not anyone reads this
        print(f"\n{report}\n\nSaved in {output}")
    return report


def _typed(settings: DictConfig) -> Config:
    try:
        # Hydra answers a mistyped key by suggesting +key, which only this merge then refuses.
        schema = OmegaConf.structured(OmegaConf.get_type(settings))
        values = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
        return cast(Config, OmegaConf.to_object(OmegaConf.merge(schema, values)))
    except OmegaConfBaseException as error:
        raise _setting_error(error) from None


def _setting_error(error: Exception) -> NpbracketError:
    """What Hydra and OmegaConf say, without the search path and the types that they add."""
    text = "\n".join(str(cause) for cause in (error, error.__cause__) if cause)
    lines = text.partition("Config search path")[0].splitlines()
    kept = (line for line in lines if line.strip() and not re.match(r"\s+\w+_type=", line))
    return NpbracketError("\n".join(kept))


def job_device(name: str, job_number: int) -> torch.device:
    """Unless told which GPU to use, the jobs of a sweep take the visible ones in turn."""
    device = resolve_device(name)
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", job_number % torch.cuda.device_count())
    return device


def _record_failure(output: Path, message: str) -> None:
    """For the sweep report. A full disk must not hide the first error."""
    try:
        write_text(output / "error.txt", f"{message}\n")
    except OSError as error:
        print(f"Could not write error.txt: {error}", file=sys.stderr)
