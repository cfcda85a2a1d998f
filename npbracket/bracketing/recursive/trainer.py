"""The one place where a recursive bracketer is trained."""

import copy
import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import torch
from torch import Tensor

from npbracket import assets
from npbracket.bracketing.features.base import EncoderSettings
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import load_model_space, model_folder
from npbracket.bracketing.recursive import saving
from npbracket.bracketing.recursive.calibration import calibrate
from npbracket.bracketing.recursive.composing import make_composition, prepare_composition
from npbracket.bracketing.recursive.detector import Screen
from npbracket.bracketing.recursive.encoder import WordEncoder
from npbracket.bracketing.recursive.examples import Source
from npbracket.bracketing.recursive.fitting import SERIES, fit_network
from npbracket.bracketing.recursive.model import RecursiveModel
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.settings import RecursiveSettings
from npbracket.bracketing.recursive.splitting import Split, split_sources
from npbracket.common.artifacts import read_artifact, unnest, write_artifact
from npbracket.common.cache import Cache
from npbracket.common.encoder import encoder_config
from npbracket.common.memory import PeakMemory
from npbracket.common.options import make_settings, make_spec
from npbracket.common.stages import learnt_stage
from npbracket.common.tensors import module_arrays, restore_module, seeded
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings, track_curve
from npbracket.datasets.folds import FoldSettings
from npbracket.datasets.phrases import Labels, read_sources
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.space.space import Space

log = logging.getLogger(__name__)

Keys = Mapping[str, Any] | None

_TRAINING = {"epochs": 8, "batch_size": 64}
_FINE_TUNING_RATE = 0.001
_FIXED_BY_INIT = ("width", "context_layers", "vectors", "context_words")


class RecursiveOptions(TypedDict, total=False):
    """The settings of `RecursiveBracketer.train`."""

    composition: str | Mapping[str, Any]
    recursive: RecursiveSettings | Keys
    training: TrainingSettings | Keys
    folds: FoldSettings | Keys
    encoder: EncoderSettings | Keys
    init: Path | str | None
    limit: int | None
    seed: int
    device: str
    cache_dir: Path | str | None


class RecursiveTrainer:
    """Holds all that training needs except the labels, and checks its settings at once.

    `RecursiveModel.train` describes the settings. `space` may also be a function that returns
    one. `init` is "bundled", a saved model's folder or a model, and brings its own space.
    """

    def __init__(
        self,
        space: Space | Path | str | Callable[[], Space] | None = None,
        *,
        composition: str | Mapping[str, Any] = "gated",
        recursive: RecursiveSettings | Keys = None,
        training: TrainingSettings | Keys = None,
        folds: FoldSettings | Keys = None,
        encoder: EncoderSettings | Keys = None,
        init: RecursiveModel | Path | str | None = None,
        limit: int | None = None,
        seed: int = 0,
        device: str = "cpu",
        cache_dir: Path | str | None = None,
    ) -> None:
        self.composition = make_spec("composition", composition)
        self.settings = make_settings("recursive", RecursiveSettings, recursive)
        if not isinstance(training, TrainingSettings):
            training = {**_TRAINING, **(training or {})}
        self.training = make_settings("training", TrainingSettings, training)
        self.folds = make_settings("folds", FoldSettings, folds)
        self.encoder = (
            None if encoder is None else make_settings("encoder", EncoderSettings, encoder)
        )
        self._space, self._device, self.cache = space, device, Cache(cache_dir)
        self.limit, self.seed = limit, seed
        self.init = _starting_model(init, device) if init else None
        if self.init:
            self._adopt(self.init.network)
        make_composition(self.composition, self.settings.width)
        if self.encoder:
            if len(self.encoder.models) > 1:
                raise NpbracketError(
                    "A recursive model fine-tunes one of encoder.models. Give one."
                )
            encoder_config(self.encoder.models[0])

    def _adopt(self, network: Network) -> None:
        """Take the starting model's shape, and refuse settings that ask for another."""
        own, default = network.settings, RecursiveSettings()
        clashes = [
            f"recursive.{name}"
            for name in _FIXED_BY_INIT
            if getattr(self.settings, name) not in (getattr(own, name), getattr(default, name))
        ]
        composition = network.composition_spec | {"name": network.composition_name}
        clashes += ["composition"] * (self.composition not in (composition, {"name": "gated"}))
        clashes += ["a space"] * (self._space is not None)
        clashes += ["an encoder"] * bool(self.encoder and not network.encoder)
        if clashes:
            raise NpbracketError(
                f"init goes on training {self.init!r} as it is built, so it cannot be combined "
                f"with {' or '.join(clashes)}. Leave out one of the two."
            )
        self.composition, self.encoder = network.composition_spec, None
        self.settings = replace(self.settings, **{n: getattr(own, n) for n in _FIXED_BY_INIT})
        rate = self.training.learning_rate or _FINE_TUNING_RATE
        self.training = replace(self.training, learning_rate=rate)

    @cached_property
    def space(self) -> Space:
        """The space, which is the bundled one unless another was given."""
        given = self.init.space if self.init else self._space
        if isinstance(given, Space):
            return given
        return given() if callable(given) else Space.load(given, self._device)

    def split(self, labels: Labels, has_test: bool = True) -> Split:
        """Read the labels and set parts of them aside. `limit` samples all but the test part."""
        split = split_sources(read_sources(labels), self.folds, has_test)
        return split if self.limit is None else split.sampled(self.limit, self.seed)

    def without_vectors(self) -> "RecursiveTrainer":
        """Return a trainer for the control, whose words bring no vectors from the space."""
        control = copy.copy(self)
        control.settings = replace(self.settings, vectors=False)
        return control

    def train(self, split: Split) -> tuple[RecursiveModel, dict[str, Any]]:
        """Return a model that has learnt from the split, and a report of what that cost."""
        network = self.new_network(split)
        cost = self.fit(network, split)
        return self.assemble(
            network, split, self.init.screen if self.init else bundled_screen()
        ), cost

    def new_network(self, split: Split, form_dimensions: int = 0) -> Network:
        """Return the network as it is before training, on the space's device."""
        space, settings = self.space, self.settings
        if self.init:
            network = copy.deepcopy(self.init.network).requires_grad_()
            network.settings, network.dropout.p = settings, settings.dropout
        else:
            with seeded(self.seed, space.device):
                parts = self.composition, settings, space.dimensions, form_dimensions
                network = Network(*parts, self._new_encoder()).to(space.device)
                pairs = _neighbouring_rows(space, _joined(split.training))
                name = network.composition_name
                prepare_composition(name, network.composition, pairs, len(space.table))
        if network.encoder:
            network.encoder.freeze(settings.frozen_share)
        return network

    def _new_encoder(self) -> WordEncoder | None:
        if not self.encoder:
            return None
        reach = self.settings.context_words * self.encoder.use_sentences
        return WordEncoder(self.encoder.models[0], self.encoder.depth, reach)

    def fit(self, network: Network, split: Split, taught: Sequence[Source] = ()) -> dict[str, Any]:
        """Train and calibrate the network, or take it from the cache, and report what that cost.

        `taught` holds phrases that a teacher has labelled, to learn from beside the split's.
        """
        is_trained = False

        def build(folder: Path) -> None:
            nonlocal is_trained
            cost, is_trained = self._fit(network, split, taught, folder / "checkpoint"), True
            write_artifact(folder, "network", cost, module_arrays(network))

        tensors = [*network.state_dict().values(), *(t for s in taught for t in s.tensors())]
        reach = network.encoder and network.encoder.context_words
        gold = [[*map(_in_order, source)] for source in (*split.training, *split.validation)]
        labels = digest(repr(gold), tensors)
        settings = [self.composition, self.settings, self.training, reach, self.seed]
        inputs = [self.space.fingerprint, labels, settings]
        code = [RecursiveTrainer._fit, Network, type(network.composition)]
        device = self.space.device.type
        stage = learnt_stage(self.cache, SERIES, build, code=code, inputs=inputs, device=device)
        with stage as folder, read_artifact(folder, "network") as (cost, arrays):
            if not is_trained:
                restore_module(network, arrays)
                track_curve(SERIES, cost["curves"][SERIES])
        network.eval().requires_grad_(False)
        return cost

    def _fit(
        self, network: Network, split: Split, taught: Sequence[Source], checkpoint: Path
    ) -> dict[str, Any]:
        space, started = self.space, time.perf_counter()
        limits = self.settings.phrases_per_epoch
        limits = [*limits, *[limits[-1]] * len(split.training)][: len(split.training)]
        # A source has about the same say in validation as it has in an epoch.
        held = [own[: max(100, n // 10)] for own, n in zip(split.validation, limits, strict=True)]
        sizes = len(_joined(split.training)), len(_joined(held))
        log.info("Training on %d labelled phrases, and validating on %d.", *sizes)
        with PeakMemory(space.device) as memory:
            sources, validation = (
                [
                    Source.of_gold(own, space, network, n)
                    for own, n in zip(part, limits, strict=True)
                ]
                for part in (split.training, held)
            )
            everything = [*sources, *taught]
            curve = fit_network(
                network, space.table, everything, validation, self.training, self.seed, checkpoint
            )
            calibrate(network, space, _joined(held))
        return {
            "parameters": sum(w.numel() for w in network.parameters() if w.requires_grad),
            "seconds": time.perf_counter() - started,
            "memory_mb": memory.megabytes,
            "curves": {SERIES: curve},
        }

    def assemble(self, network: Network, split: Split, screen: Screen | None) -> RecursiveModel:
        """Return the bracketer that answers with a trained network."""
        learnt = LearntPhrases.of(p.words for p in _joined([*split.training, *split.validation]))
        return RecursiveModel(
            self.space,
            self.init.composer if self.init else self._explaining_composer,
            network=network,
            screen=screen and screen.to(self.space.device),
            learnt=learnt | self.init.learnt if self.init and self.init.learnt else learnt,
        )

    @cached_property
    def _explaining_composer(self) -> Composer:
        try:
            return fit_composer(self.space, {"name": "wadd"}, TrainingSettings(), self.cache)[0]
        except NpbracketError:  # the space has too few observed phrases
            return Composer({"name": "add"}, self.space.dimensions).to(self.space.device)


def bundled_screen() -> Screen | None:
    """Return the bundled model's screen, which serves any model, as it needs no space."""
    with read_artifact(assets.MODEL, "model") as (_, arrays):
        own = unnest("screen", arrays)
        return saving.restored(Screen(), own, torch.device("cpu")) if own else None


def _starting_model(init: RecursiveModel | Path | str, device: str) -> RecursiveModel:
    if not isinstance(init, Path | str):
        return getattr(init, "model", init)
    with read_artifact(folder := model_folder(init), "model") as (settings, arrays):
        if settings.pop("family") != RecursiveModel.family:
            raise NpbracketError(
                f"init needs a recursive model, and {init} is none. Give bundled, or the model "
                "folder of a run with experiment=recursive."
            )
        return RecursiveModel.read(folder, settings, arrays, load_model_space(folder, device))


def _joined(sources: Iterable[Sequence[Phrase]]) -> list[Phrase]:
    return [phrase for source in sources for phrase in source]


def _in_order(phrase: Phrase) -> list[object]:
    """List a phrase's fields with its sets sorted, as each process orders a set differently."""
    return [sorted(own) if isinstance(own, frozenset) else own for own in vars(phrase).values()]


def _neighbouring_rows(space: Space, phrases: Sequence[Phrase]) -> Tensor:
    rows = space.finder.find([[word for phrase in phrases for word in phrase.words]]).rows[0]
    is_first = np.array([n < len(p.words) - 1 for p in phrases for n in range(len(p.words))])
    pairs = np.column_stack([rows[is_first], np.roll(rows, -1)[is_first]])
    return torch.as_tensor(pairs, device=space.device)


def digest(text: str, tensors: Iterable[Tensor]) -> str:
    """Return a cache key for some text and the values of tensors."""
    hashed = hashlib.sha256(text.encode(errors="replace"))
    for tensor in tensors:
        hashed.update(tensor.cpu().contiguous().numpy().tobytes())
    return hashed.hexdigest()
