"""Options of models on the command line, where Hydra's own rule would get in the way.

Hydra refuses `composition.ridge=1` unless the default model has a ridge, even if the sweep never
runs that model. So such options are forced past Hydra, and the model's class checks them.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra.conf import HydraConf
from omegaconf import DictConfig, OmegaConf, open_dict

_OPTION = re.compile(r"(?P<group>composition|classifier)\.(?P<option>\w+)=")


@dataclass(frozen=True)
class CommandLine:
    """The arguments of train.py or evaluate.py, as the user typed them."""

    arguments: Sequence[str] = ()

    def for_hydra(self) -> list[str]:
        """Return the arguments with `++` before each option that Hydra must not check."""
        # A search would show the prefix in its results, and needs it only among several models.
        is_search = bool(self._values("search") or self._values("hydra/sweeper"))
        return [
            f"++{argument}"
            if (found := _OPTION.match(argument))
            and not (is_search and len(self._values(found["group"])) < 2)
            else argument
            for argument in self.arguments
        ]

    def drop_options_of_others(self, settings: DictConfig, hydra: HydraConf) -> list[str]:
        """Remove and name the options that this job's model lacks and another of its sweep has."""
        dropped = []
        for found in filter(None, map(_OPTION.match, self.arguments)):
            group, option = found["group"], found["option"]
            planned = (hydra.sweeper.get("params") or {}).get(group, "")
            swept = self._values(group) or _names_in(str(planned))
            takers = _choices_with(option, group, hydra)
            is_swept = "*" in swept or takers & {*swept}
            if takers and is_swept and hydra.runtime.choices.get(group) not in takers:
                with open_dict(settings):
                    settings[group].pop(option, None)
                dropped.append(f"{group}.{option}")
        return dropped

    def _values(self, key: str) -> list[str]:
        given = [a.partition("=")[2] for a in self.arguments if a.startswith(f"{key}=")]
        return _names_in(given[-1]) if given else []


def _names_in(values: str) -> list[str]:
    """Split `a,b`, `choice(a,b)` or `glob(*)` into its words, among which are the choices."""
    return re.findall(r"[\w-]+|\*", values)


def _choices_with(option: str, group: str, hydra: HydraConf) -> set[str]:
    """Find the choices of a config group whose files have this option."""
    sources = (Path(s.path) for s in hydra.runtime.config_sources if s.schema == "file")
    files: Iterable[Path] = (file for source in sources for file in source.glob(f"{group}/*.yaml"))
    return {file.stem for file in files if option in OmegaConf.load(file)}
