"""Which settings describe the model that a run scored, and which of them tell its rivals apart."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from npbracket.evaluation.sweep.runs import DATASET, KIND, LABEL, is_seed

_WITHOUT_EFFECT = ("cache_dir", "tensorboard", "controls", "launcher", "search", "hydra", "sweep")
# The test sets and the origin say what these came to.
_KNOWN_OTHERWISE = ("task", "baseline", "model", "judgements", "plugins", "composition.name")
_OF_THE_TEST_SET = tuple(
    f"dataset.{key}"
    for key in ("path", "download", "encoding", "columns", "phrases", "min_words", "max_words")
)
_OF_THE_CLASSIFIER = ("features", "classifier")
_OF_TRAIN_PY = ("recursive", "init", "coordination", "objective")
_OF_BRACKETING = (*_OF_THE_CLASSIFIER, *_OF_TRAIN_PY, "folds.count", "folds.grouped")
_OF_TRAINING = (*_OF_BRACKETING, "composition", "training", "space", "vectors", "experiment")
_EVALUATIONS_OF_THEIR_OWN_MODEL = ("compare", "coordination", "heads", "induction")


@dataclass(frozen=True)
class Design:
    """A model, as settings by their dotted keys and choices by their config groups."""

    settings: Mapping[str, str]
    given: Sequence[str]
    """The keys that the user set."""
    silent_on: tuple[str, ...] = ()
    """The keys and groups that play no part. It is the same model whatever they are."""
    origin: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        settings: Mapping[str, str],
        given: Sequence[str],
        origin: Mapping[str, Any] | None = None,
    ) -> "Design":
        """Describe the model of a run, given the `origin` in its metrics if it finished."""
        own = {key: "" if value in ("null", "[]") else value for key, value in settings.items()}
        for group in ("composition", "classifier"):
            if f"{group}.name" in given or not own.get(group):
                own[group] = own.get(f"{group}.name", "")
        kind, silent_on = _kind_of(own)
        if "dataset.path" in silent_on:
            own.pop(DATASET, None)
        left_out = (*_WITHOUT_EFFECT, *_KNOWN_OTHERWISE, *silent_on)
        kept = {key: value for key, value in own.items() if not _is_among(key, left_out)}
        if "training" in silent_on:  # a saved model is the same under any seed
            kept = {key: value for key, value in kept.items() if not is_seed(key)}
        groups = (key.removesuffix(".name") for key in given)
        return cls(
            settings=kept | {KIND: kind, LABEL: own.get(LABEL, "")},
            given=[key for key in groups if key in kept],
            silent_on=silent_on,
            origin={} if origin is None else _hashes(origin, "dataset.path" not in silent_on),
        )

    def evaluated(self, evaluation: "Design") -> "Design":
        """Return the design of a later evaluation of the model that this one trained and saved."""
        settings = {**self.settings, **{key: evaluation.settings[key] for key in evaluation.given}}
        settings[LABEL] = evaluation.settings[LABEL] or self.settings[LABEL]
        scoring = {f"scoring.{k}": v for k, v in evaluation.origin.items() if k != "data.model"}
        return replace(
            self,
            settings=settings,
            given=[*self.given, *evaluation.given],
            origin={**self.origin, **scoring},
        )

    def reads(self, key: str) -> bool:
        """Tell whether a setting bears on this model."""
        if key == DATASET:
            return "dataset.path" not in self.silent_on
        return not _is_among(key, self.silent_on)

    def showing(self, keys: Sequence[str]) -> dict[str, str]:
        """Give the values of those of the `keys` that bear on this model."""
        return {
            key: self.settings.get(key, "")
            for key in keys
            if self.reads(key) and (key in self.settings or not is_seed(key))
        }


def telling_keys(designs: Sequence[Design], started: Sequence[Design]) -> list[str]:
    """List the settings that were given, and any more that tell apart the runs that `started`."""
    given = dict.fromkeys(key for design in designs for key in design.given)
    keys = [LABEL, KIND, *(key for key in given if key != "experiment")]
    if len({design.settings[KIND] for design in designs}) > 1:
        keys.insert(2, "composition")
    unexplained = _unexplained(started, keys)
    if len(by_experiment := _unexplained(started, [*keys, "experiment"])) < len(unexplained):
        keys.insert(2, "experiment")
        unexplained = by_experiment
    return list(dict.fromkeys([*keys, *unexplained]))


def _unexplained(designs: Sequence[Design], keys: Collection[str]) -> list[str]:
    """Find the other settings that differ within one kind of model, experiment and config group.

    A preset or an edited YAML file can change them, without a word on the command line.
    """
    found: list[str] = []
    for key in dict.fromkeys(key for design in designs for key in design.settings):
        if key in keys or key == "experiment":
            continue
        causes = [c for c in (KIND, "experiment", key.partition(".")[0]) if c in (*keys, *found)]
        values = defaultdict(set)
        for design in (design for design in designs if design.reads(key)):
            values[tuple(map(design.settings.get, causes))].add(design.settings.get(key, ""))
        if any(len(own) > 1 for own in values.values()):
            found.append(key)
    return found


def _kind_of(settings: Mapping[str, str]) -> tuple[str, tuple[str, ...]]:
    """Say what a run scored, and which settings play no part in that."""
    task = settings.get("task", "bracketing")
    if "model" not in settings:  # it is a run of train.py
        return ("", ()) if task == "bracketing" else (task, _OF_THE_CLASSIFIER)
    of_a_saved_model = (*_OF_THE_TEST_SET, *_OF_TRAINING)
    if predictions := settings.get("predictions"):
        return PurePath(predictions).stem, of_a_saved_model
    if name := settings["model"] or settings.get("encoder.whole"):
        return name, (*of_a_saved_model, "encoder.whole")
    if task == "bracketing":
        return "bundled", of_a_saved_model
    if task in _EVALUATIONS_OF_THEIR_OWN_MODEL:
        return task, ()
    return "", (*_OF_THE_TEST_SET, *_OF_BRACKETING, "dataset.limit", "dataset.tags", "encoder")


def _hashes(origin: Mapping[str, Any], has_learnt_dataset: bool) -> dict[str, str]:
    plugins = (f"{name}@{digest[:7]}" for name, digest in origin.get("plugins", {}).items())
    data = {
        f"data.{setting}": digest[:7]
        for setting, digest in origin.get("data", {}).items()
        if not setting.startswith("judgements.") and (has_learnt_dataset or setting != DATASET)
    }
    return {"code": origin.get("code", "unknown")[:7], "plugins": " ".join(plugins), **data}


def _is_among(key: str, groups: Collection[str]) -> bool:
    return any(key == group or key.startswith((f"{group}.", f"{group}/")) for group in groups)
