"""A multirun folder as one report. This reads what Hydra recorded, and resolves none of it."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from npbracket.app.config import EvaluateConfig
from npbracket.app.job import Job, existing
from npbracket.app.origin import content_hash
from npbracket.app.run_folder import HYDRA_RECORDS, LaunchRecord
from npbracket.common.progress import progress
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report
from npbracket.evaluation.sweep.designs import Design, telling_keys
from npbracket.evaluation.sweep.runs import DATASET, FINISHED, LABEL, UNFINISHED, Run, read_run

log = logging.getLogger(__name__)

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError)


@dataclass(frozen=True)
class _Launch:
    """How one job was started, or was to be."""

    folder: Path
    overrides: dict[str, str]
    config: dict[str, str]
    """Every setting by its dotted key, and the choice made in every config group."""
    directory: Path = Path()
    """The working directory, from which its relative paths start."""
    record: LaunchRecord = field(default_factory=LaunchRecord)
    is_in_sweep: bool = False
    is_trial: bool = False

    @property
    def settings(self) -> dict[str, str]:
        """The settings that it ran with, with the values as they were typed."""
        known = self.config | self.overrides
        if self.record.label:
            known[LABEL] = self.record.label
        return {key: value for key, value in known.items() if key not in self.record.dropped}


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
    missing = [
        launch
        for plan in sorted(root.rglob("multirun.yaml"))
        for launch in _never_started(plan, launches)
    ]
    if not launches and not missing:
        raise NpbracketError(
            f"{root} holds no runs. Set sweep.path to the folder that a sweep (-m) wrote, such as "
            "multirun/DATE/TIME."
        )
    leftovers = _older_than_siblings(launches)

    def blank_run(launch: _Launch) -> Run:
        return Run(
            name=launch.folder.relative_to(root).as_posix(),
            settings={},
            status=UNFINISHED,
            problem="It never started.",
            sources=_sources(launch.settings),
            task=launch.settings.get("task", ""),
            is_trial=launch.is_trial,
            is_leftover=launch.folder in leftovers,
        )

    runs = [read_run(launch.folder, blank_run(launch)) for launch in progress(launches, "Reading")]
    runs += map(blank_run, missing)
    designs = list(map(_design, [*launches, *missing], runs))
    keys = telling_keys(designs, started=designs[: len(launches)])
    return [
        replace(run, settings=design.showing(keys), origin=design.origin)
        for run, design in zip(runs, designs, strict=True)
    ]


def _design(launch: _Launch, run: Run) -> Design:
    """Describe a run's model. A saved one goes by the run that trained it, so that seeds pool."""
    origin = run.metrics.get("origin", {}) if run.status == FINISHED else None
    design = Design.of(launch.settings, [*launch.overrides], origin)
    model = launch.directory / Path(launch.settings.get("model", "")).expanduser()
    if model.name != "model" or not (model.is_dir() and (model.parent / HYDRA_RECORDS).is_dir()):
        return design
    if origin and origin.get("data", {}).get("model") != content_hash(model):
        return design  # another model has been trained into that folder since
    training = _read_launch(model.parent)
    trained = read_run(model.parent, Run("", {}, UNFINISHED)).metrics.get("origin", {})
    return Design.of(training.settings, [*training.overrides], trained).evaluated(design)


def _sources(settings: dict[str, str]) -> dict[str, str]:
    """Name the dataset, and the data of each test under `judgements`."""
    known = {key: value for key, value in settings.items() if value != "null"}
    tests = {
        key.removeprefix("judgements."): Path(value).name
        for key, value in known.items()
        if key.startswith("judgements.")
    }
    paths = (Path(path).name for path in known.get("dataset.path", "").strip("[]").split(","))
    return tests | {DATASET: " + ".join(paths) or known.get("dataset.download", "shipped data")}


def _read_launch(folder: Path) -> _Launch:
    try:
        hydra = _load(folder / HYDRA_RECORDS / "hydra.yaml")["hydra"]
        config = _flatten(_load(folder / HYDRA_RECORDS / "config.yaml"))
        is_in_sweep = hydra["mode"] == "MULTIRUN"
        return _Launch(
            folder,
            overrides=_by_key(hydra["overrides"]["task"]),
            config=_flatten(hydra["runtime"]["choices"]) | config,
            directory=Path(hydra["runtime"]["cwd"]),
            record=LaunchRecord.read(folder),
            is_in_sweep=is_in_sweep,
            is_trial=is_in_sweep and not is_grid(hydra["sweeper"]["_target_"]),
        )
    except _UNREADABLE:
        log.warning("Cannot read the settings in %s. The run goes by its folder.", folder)
        return _Launch(folder, {}, {}, record=LaunchRecord(label=str(folder)))


def _never_started(plan: Path, launches: list[_Launch]) -> list[_Launch]:
    """List the jobs that the latest sweep into a folder meant to run, and did not."""
    try:
        config = _load(plan)
        hydra = config.pop("hydra")
        jobs = _grid(hydra)
        defaults = _flatten(hydra["runtime"]["choices"]) | _flatten(config)
    except (*_UNREADABLE, HydraException) as error:
        log.warning("Cannot tell from %s which jobs never started (%s).", plan, error)
        return []
    own = [launch for launch in launches if launch.folder.is_relative_to(plan.parent)]
    started = [launch.overrides for launch in own]
    unreadable = {launch.folder for launch in own if not launch.config}
    planned = [_Launch(plan.parent / str(n), job, defaults) for n, job in enumerate(jobs)]
    return [job for job in planned if job.overrides not in started and job.folder not in unreadable]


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
    last_of_each = {override.get_key_element(): override for override in overrides}
    return [_by_key(job) for job in product(*map(_choices, last_of_each.values()))]


def _choices(override: Override) -> list[str]:
    """List the overrides that a sweep's jobs get in place of this one."""
    if override.is_sweep_override():
        values = list(override.sweep_string_iterator())
    else:
        values = [override.get_value_element_as_str()]
    return [f"{override.get_key_element()}={value}" for value in values]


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
