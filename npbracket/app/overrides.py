"""The options of composition models and classifiers, which only their own classes know."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

from omegaconf import DictConfig, open_dict

from npbracket.bracketing.classifiers import CLASSIFIERS
from npbracket.composition.base import MODELS

_CLASSES: dict[str, dict[str, Any]] = {"composition": MODELS, "classifier": CLASSIFIERS}


def default_options(group: str, name: str) -> dict[str, Any]:
    """Return the options of a `composition` or a `classifier`, with their defaults."""
    if name == "hybrid":
        return {"adjective": None, "noun": None, "adjective_options": {}, "noun_options": {}}
    if name not in _CLASSES[group]:
        return {}
    parameters = inspect.signature(_CLASSES[group][name]).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters}


def given_values(command: Sequence[str]) -> dict[str, str]:
    """Return what a command gives for each key, as it was typed."""
    return dict(argument.lstrip("+").split("=", 1) for argument in command if "=" in argument)


def swept_keys(given: Mapping[str, str]) -> frozenset[str]:
    """Return the keys that are given a choice of values."""
    return frozenset(key for key, value in given.items() if re.search(r"[,*]", value))


def drop_options_of_others(settings: DictConfig, given: Mapping[str, str]) -> list[str]:
    """Remove and name the options that this job's model lacks, and another of its sweep has.

    With `-m composition=wadd,plf composition.ridge=1`, for instance, wadd runs without a ridge.
    """
    dropped = []
    for group, classes in _CLASSES.items():
        if group not in swept_keys(given):
            continue
        swept = set(re.findall(r"[\w-]+", given[group])) - {"choice"}
        if not swept <= {*classes, "hybrid"}:  # a glob, or a file that may choose any class
            swept |= {*classes}
        options = {option for name in swept for option in default_options(group, name)}
        for option in sorted(options - {*default_options(group, settings[group].name)}):
            if f"{group}.{option}" in given:
                with open_dict(settings[group]):
                    del settings[group][option]
                dropped.append(f"{group}.{option}")
    return dropped
