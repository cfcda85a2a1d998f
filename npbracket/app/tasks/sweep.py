"""A multirun folder as one report. This reads what Hydra recorded, and resolves none of it."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job, existing
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.evaluation.sweep.runs import UNFINISHED, Run, is_seed, read_run

log = logging.getLogger(__name__)

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError)


@dataclass(frozen=True)
class _Launch:
    folder: Path
    overrides: dict[str, str]
    config: dict[str, str]
    """Every setting by its dotted key, and the choice made in every config group."""


def report_sweep(job: Job[EvaluateConfig]) -> Report:
    from npbracket.evaluation.sweep.report import summarise  # matplotlib is slow to import

    if not job.config.sweep.path:
        raise NpbracketError("task=sweep reports on a multirun folder. Set sweep.path.")
    return summarise(find_runs(existing(job.config.sweep.path)), job.config.sweep.path)


def find_runs(root: Path) -> list[Run]:
    """Every run at any depth, so that several sweeps can make one report."""
    folders = sorted((path.parent for path in root.rglob(".hydra")), key=_natural_order)
    launches = [_read_launch(folder) for folder in folders]
    launches = [launch for launch in launches if launch.config.get("task.name") != "sweep"]
    plans = sorted(root.rglob("multirun.yaml"))
    missing = [launch for plan in plans for launch in _never_started(plan, launches)]
    if not launches and not missing:
        raise NpbracketError(
            f"{root} holds no runs. Set sweep.path to the folder that a sweep (-m) wrote, such as "
            "multirun/DATE/TIME."
        )
    keys = dict.fromkeys(key for launch in launches + missing for key in launch.overrides)
    if not _experiments_differ(launches, keys):
        keys.pop("experiment", None)

    def identify(launch: _Launch) -> tuple[str, dict[str, str]]:
        known = launch.config | launch.overrides  # one sweep may set what another leaves alone
        name = launch.folder.relative_to(root).as_posix()
        return name, {key: known[key] for key in keys if key in known}

    runs = [read_run(launch.folder, *identify(launch)) for launch in launches]
    return runs + [Run(*identify(launch), UNFINISHED, "It never started.") for launch in missing]


def _experiments_differ(launches: list[_Launch], keys: Iterable[str]) -> bool:
    """Whether presets change anything that the other keys do not show. Some only plan a sweep."""
    shown = [key for key in keys if key != "experiment" and not is_seed(key)]
    first_seen: dict[tuple[str | None, ...], dict[str, str]] = {}
    for launch in launches:
        config = {k: v for k, v in launch.config.items() if k != "experiment" and not is_seed(k)}
        if first_seen.setdefault(tuple(map(config.get, shown)), config) != config:
            return True
    return False


def _read_launch(folder: Path) -> _Launch:
    try:
        hydra = _load(folder / ".hydra/hydra.yaml")["hydra"]
        config = _flatten(_load(folder / ".hydra/config.yaml"))
        choices = _flatten(hydra["runtime"]["choices"])
        return _Launch(folder, _by_key(hydra["overrides"]["task"]), config | choices)
    except _UNREADABLE:
        log.warning(
            "Cannot read the settings in %s. The run goes by its folder.", folder / ".hydra"
        )
        return _Launch(folder, {"folder": str(folder)}, {})


def _never_started(plan: Path, launches: list[_Launch]) -> Iterator[_Launch]:
    own = [launch for launch in launches if launch.folder.is_relative_to(plan.parent)]
    try:
        config = _load(plan)
        hydra = config.pop("hydra")
        jobs = _grid(hydra)
        defaults = _flatten(config) | _flatten(hydra["runtime"]["choices"])
    except (*_UNREADABLE, HydraException) as error:
        log.warning("Cannot tell from %s which jobs never started (%s).", plan, error)
        return
    for number, overrides in enumerate(jobs):
        folder = plan.parent / str(number)
        if not any(
            launch.overrides == overrides or (launch.folder == folder and not launch.config)
            for launch in own
        ):
            yield _Launch(folder, overrides, defaults)


def _grid(hydra: dict[str, Any]) -> list[dict[str, str]]:
    """A search has none: it draws each trial's settings when the trial starts."""
    if not hydra["sweeper"]["_target_"].endswith(".BasicSweeper"):
        return []
    lines = [f"{key}={value}" for key, value in (hydra["sweeper"]["params"] or {}).items()]
    running = GlobalHydra.instance()  # glob(*) needs its list of config groups
    parser = OverridesParser.create(running.config_loader() if running.is_initialized() else None)
    overrides = parser.parse_overrides(lines + hydra["overrides"]["task"])
    return [_by_key(job) for job in BasicSweeper.split_arguments(overrides, None)[0]]


def _load(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())


def _by_key(overrides: Iterable[str]) -> dict[str, str]:
    parts = (override.partition("=") for override in overrides)
    return {key.lstrip("+"): re.sub(r"^(['\"])(.*)\1$", r"\2", value) for key, _, value in parts}


def _flatten(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in config.items():
        is_group = isinstance(value, dict)
        flat |= _flatten(value, f"{prefix}{key}.") if is_group else {f"{prefix}{key}": _text(value)}
    return flat


def _text(value: Any) -> str:
    """As it is written in an override."""
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)


def _natural_order(path: Path) -> list[tuple[int, str]]:
    return [(int(part) if part.isdecimal() else -1, part) for part in path.parts]
