"""A multirun folder as one report. This reads what Hydra recorded, and resolves none of it."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job, existing
from npbracket.app.run_folder import HYDRA_RECORDS, LaunchRecord
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.evaluation.sweep.runs import LABEL, UNFINISHED, Run, is_seed, read_run

log = logging.getLogger(__name__)

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError)


@dataclass(frozen=True)
class _Launch:
    """How one job was started, or was to be."""

    folder: Path
    overrides: dict[str, str]
    config: dict[str, str]
    """Every setting by its dotted key, and the choice made in every config group."""
    record: LaunchRecord = field(default_factory=LaunchRecord)
    is_in_sweep: bool = False
    is_trial: bool = False


def report_sweep(job: Job[EvaluateConfig]) -> Report:
    """Make the report of all the runs under sweep.path."""
    from npbracket.evaluation.sweep.report import summarise  # matplotlib is slow to import

    if not job.config.sweep.path:
        raise NpbracketError("task=sweep reports on a multirun folder. Set sweep.path.")
    return summarise(find_runs(existing(job.config.sweep.path)), job.config.sweep.path)


def find_runs(root: Path) -> list[Run]:
    """Read every run at any depth, so that several sweeps can make one report."""
    folders = sorted((path.parent for path in root.rglob(HYDRA_RECORDS)), key=_natural_order)
    launches = [_read_launch(folder) for folder in folders]
    launches = [launch for launch in launches if launch.config.get("task") != "sweep"]
    missing, leftovers = [], _older_than_siblings(launches)
    for plan in sorted(root.rglob("multirun.yaml")):
        planned = _read_plan(plan)
        own = [launch for launch in launches if launch.folder.is_relative_to(plan.parent)]
        missing += _never_started(planned, own)
        leftovers |= _not_planned(planned, own)
    if not launches and not missing:
        raise NpbracketError(
            f"{root} holds no runs. Set sweep.path to the folder that a sweep (-m) wrote, such as "
            "multirun/DATE/TIME."
        )
    keys = dict.fromkeys(key for launch in launches + missing for key in launch.overrides)
    if not _plugins_compete(launches, keys):
        keys.pop("plugins", None)
    if not _experiments_differ(launches, keys):
        keys.pop("experiment", None)

    def identify(launch: _Launch) -> tuple[str, dict[str, str]]:
        known = launch.config | launch.overrides  # one sweep may set what another leaves alone
        name = launch.folder.relative_to(root).as_posix()
        settings = {k: known[k] for k in keys if k in known and k not in launch.record.dropped}
        return name, settings | ({LABEL: launch.record.label} if launch.record.label else {})

    runs = [
        replace(
            read_run(launch.folder, *identify(launch)),
            is_trial=launch.is_trial,
            is_leftover=launch.folder in leftovers,
        )
        for launch in launches
    ]
    return runs + [Run(*identify(launch), UNFINISHED, "It never started.") for launch in missing]


def _plugins_compete(launches: list[_Launch], keys: Iterable[str]) -> bool:
    """Tell whether only their plugins set some runs apart, as with two versions of one model."""
    shown = [key for key in keys if key != "plugins" and not is_seed(key)]
    configs = [launch.config for launch in launches if launch.config.get("plugins", "[]") != "[]"]
    kinds = {(config["plugins"], *map(config.get, shown)) for config in configs}
    return len({kind[1:] for kind in kinds}) < len(kinds)


def _experiments_differ(launches: list[_Launch], keys: Iterable[str]) -> bool:
    """Tell whether presets change anything that `keys` do not show. Some only plan a sweep."""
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
        is_in_sweep = hydra["mode"] == "MULTIRUN"
        is_trial = is_in_sweep and not is_grid(hydra["sweeper"]["_target_"])
        overrides, record = _by_key(hydra["overrides"]["task"]), LaunchRecord.read(folder)
        return _Launch(folder, overrides, config | choices, record, is_in_sweep, is_trial)
    except _UNREADABLE:
        log.warning(
            "Cannot read the settings in %s. The run goes by its folder.", folder / ".hydra"
        )
        return _Launch(folder, {"folder": str(folder)}, {})


def _read_plan(plan: Path) -> list[_Launch]:
    """List the jobs that the latest sweep into a folder meant to run."""
    try:
        config = _load(plan)
        hydra = config.pop("hydra")
        jobs = _grid(hydra)
        defaults = _flatten(config) | _flatten(hydra["runtime"]["choices"])
    except (*_UNREADABLE, HydraException) as error:
        log.warning("Cannot tell from %s which jobs never started (%s).", plan, error)
        return []
    return [_Launch(plan.parent / str(number), job, defaults) for number, job in enumerate(jobs)]


def _never_started(planned: list[_Launch], launches: list[_Launch]) -> list[_Launch]:
    started = [launch.overrides for launch in launches]
    unreadable = {launch.folder for launch in launches if not launch.config}
    return [job for job in planned if job.overrides not in started and job.folder not in unreadable]


def _not_planned(planned: list[_Launch], launches: list[_Launch]) -> set[Path]:
    """Find the numbered folders of a sweep whose settings are those of none of its jobs."""
    jobs, sweeps = [job.overrides for job in planned], {job.folder.parent for job in planned}
    return {
        launch.folder
        for launch in launches
        if launch.folder.parent in sweeps and launch.folder.name.isdecimal()
        if launch.config and not launch.is_trial and launch.overrides not in jobs
    }


def _older_than_siblings(launches: list[_Launch]) -> set[Path]:
    """Find the jobs of a sweep beside which a later command has put jobs of its own."""
    jobs = [launch for launch in launches if launch.is_in_sweep]
    in_order = sorted(jobs, key=lambda job: job.record.started)
    latest = {job.folder.parent: job.record.started for job in in_order}
    return {job.folder for job in jobs if job.record.started < latest[job.folder.parent]}


def _grid(hydra: dict[str, Any]) -> list[dict[str, str]]:
    """List each job's overrides. A search has no list: it draws them as each trial starts."""
    if not is_grid(hydra["sweeper"]["_target_"]):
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
    return {key.lstrip("+"): _as_in_config(value) for key, _, value in parts}


def _as_in_config(value: str) -> str:
    """Write an override's value as `_text` would. Hydra's sweeper records false as False."""
    if value.lower() in ("true", "false"):
        return value.lower()
    return re.sub(r"^(['\"])(.*)\1$", r"\2", value)


def _flatten(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in config.items():
        is_group = isinstance(value, dict)
        flat |= _flatten(value, f"{prefix}{key}.") if is_group else {f"{prefix}{key}": _text(value)}
    return flat


def _text(value: Any) -> str:
    """Write a value as it would stand in an override."""
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)


def _natural_order(path: Path) -> list[tuple[int, str]]:
    return [(int(part) if part.isdecimal() else -1, part) for part in path.parts]


def is_grid(sweeper: str) -> bool:
    """Tell from a sweeper's class whether it runs every combination, and is thus no search."""
    return sweeper.endswith(".BasicSweeper")
