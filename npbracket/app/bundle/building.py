"""Building the bundled model: a teacher labels mined phrases, and a small network learns them."""

import json
import logging
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file
from torch import Tensor

from npbracket import assets
from npbracket.app.bundle.recipe import ModelRecipe, Recipe, read_recipe
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.recursive import distillation
from npbracket.bracketing.recursive.detector import Screen
from npbracket.bracketing.recursive.encoder import WordEncoder
from npbracket.bracketing.recursive.examples import Source
from npbracket.bracketing.recursive.inputs import CUES
from npbracket.bracketing.recursive.model import RecursiveModel
from npbracket.bracketing.recursive.network import Network
from npbracket.bracketing.recursive.splitting import Split, split_sources
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.common.artifacts import replacing
from npbracket.common.cache import Cache
from npbracket.common.encoder import encoder_fingerprint
from npbracket.common.stages import learnt_stage
from npbracket.common.tensors import resolve_device, seeded
from npbracket.common.writing import write_json
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import ADJACENT
from npbracket.corpus.leaving_out import counts_without
from npbracket.corpus.lexicon import compile_lexicon
from npbracket.corpus.mining import MinedPhrase, common_forms, mine_every_kind
from npbracket.corpus.sources import CorpusSettings
from npbracket.datasets.judged_texts import read_judged_texts
from npbracket.datasets.phrases import read_phrases, read_sources
from npbracket.errors import NpbracketError
from npbracket.evaluation.scoring import Scores, ask
from npbracket.language.phrase import Phrase
from npbracket.language.tagger import ADJECTIVE, NOUN
from npbracket.space.space import Space

log = logging.getLogger(__name__)

_SCREENED_PER_SOURCE = 15_000


def build_bundle(arguments: Namespace) -> None:
    """Build the space and the model, and save them in place of `arguments.output`."""
    recipe, device = (
        read_recipe(arguments.config, arguments.mined),
        resolve_device(arguments.device),
    )
    if arguments.lexicon:
        compile_lexicon(assets.LEXICON)
    corpus = Corpus(CorpusSettings(arguments.corpus), Cache(arguments.cache_dir))
    with tempfile.TemporaryDirectory() as scratch:
        packed = Path(scratch, "space")
        if arguments.space:
            shutil.copytree(arguments.space, packed)
        else:
            _pruned(Space.from_corpus(corpus, recipe.space, device, CUES)).write(
                packed, compact=True
            )
        space = Space.load(packed, device)  # so the models learn from the rounded vectors
        if space.vocabulary.terms != corpus.vocabulary.terms:
            raise NpbracketError(f"{arguments.space} is not of this corpus. Leave out --space.")
        paths = arguments.treebanks, arguments.exclude, arguments.teacher
        model = Builder(recipe, corpus, space, *paths).student()
        with replacing(arguments.output, "model") as folder:
            shutil.copytree(packed, folder / "space")
            model.write(folder, compact=True)
    size = sum(path.stat().st_size for path in arguments.output.rglob("*") if path.is_file())
    log.info("Saved %.1f MB in %s.", size / 1e6, arguments.output)


@dataclass
class Builder:
    """The parts that go into the student, each made when it is first needed."""

    recipe: Recipe
    corpus: Corpus
    space: Space
    treebanks: Sequence[Path]
    excluded: Sequence[Path]
    """Test sets. Only their words are read, so that no mined phrase repeats one."""
    trained_teacher: Path | None = None

    def student(self) -> RecursiveModel:
        """Return the model that has learnt from the gold phrases and from the teacher's labels."""
        words, seed = [phrase.words for phrase in self.mined], self.recipe.seed
        targets = distillation.label_phrases(self.coached.network, self.space, words, self._cache)
        log.info("The teacher has labelled %d mined phrases.", len(words))
        places = [phrase.place for phrase in self.mined]
        patterns = counts_without(self.corpus, self.space.patterns, places)
        unseen = _pruned(replace(self.space, patterns=patterns))
        network = self._new_network(self.recipe.student)
        taught = distillation.taught_source(network, unseen, words, targets, seed)
        model = self._fitted(self.recipe.student, network, [taught])
        for path, held in zip(self._sources, self._student_split.validation, strict=False):
            if held:
                report = Scores(held, ask(model, held)).report("student")
                log.info("On the held-out phrases of %s:\n%s", path.name, report)
        return model

    @cached_property
    def split(self) -> Split:
        return split_sources(read_sources(self._sources), self.recipe.folds)

    @cached_property
    def teacher(self) -> RecursiveModel:
        if not self.trained_teacher:
            return self._trainer(self.recipe.teacher, has_encoder=True).train(self.split)[0]
        model = Bracketer.load(self.trained_teacher, str(self.space.device))
        if not isinstance(model, RecursiveModel) or model.space.keys != self.space.keys:
            raise NpbracketError("--teacher needs a recursive model over the space to be shipped.")
        return model

    @cached_property
    def coached(self) -> RecursiveModel:
        """The teacher after a short lesson on the kinds of phrase that treebanks have few of."""
        recipe = self.recipe.coaching
        trainer = RecursiveTrainer(
            init=self.teacher,
            recursive=recipe.recursive,
            training=recipe.training,
            seed=self.recipe.seed,
            cache_dir=self._cache.root,
        )
        return trainer.train(self._student_split)[0]

    @cached_property
    def forms(self) -> tuple[list[str], Tensor]:
        """The commonest word forms, and their vectors."""
        recipe, device = self.recipe.forms, self.space.device
        encoder = WordEncoder(self.recipe.encoder.models[0], recipe.depth, 0).to(device)

        def build(folder: Path) -> None:
            write_json(folder / "forms", forms := common_forms(self.corpus, recipe.count))
            vectors = distillation.form_vectors(encoder, forms, recipe.dimensions)
            save_file({"vectors": vectors.contiguous()}, folder / "vectors")

        code = [common_forms, distillation.form_vectors]
        inputs = [self.corpus.key, recipe, encoder_fingerprint(encoder.tokeniser, encoder.model)]
        stage = learnt_stage(
            self._cache, "forms", build, code=code, inputs=inputs, device=device.type
        )
        with stage as folder:
            vectors = load_file(folder / "vectors", str(device))["vectors"]
            return json.loads((folder / "forms").read_bytes()), vectors

    @cached_property
    def screen(self) -> Screen:
        judged = {k: v for path in self.treebanks for k, v in read_judged_texts(path).items()}
        for own in self._student_split.training:
            judged |= {
                phrase.words: True for phrase in own[:: 1 + len(own) // _SCREENED_PER_SOURCE]
            }
        for phrase in _joined(self._student_split.validation):
            judged.pop(phrase.words, None)
        with seeded(self.recipe.seed, self.space.device):
            screen = Screen().to(self.space.device)
            (names, vectors), count = self.forms, self.recipe.forms.screen_count
            screen.spelling.set_forms(names[:count], vectors[:count])
            return screen.fit([*judged], [*judged.values()], self.recipe.screen_epochs)

    @cached_property
    def mined(self) -> list[MinedPhrase]:
        """The phrases for the teacher to label."""
        recipe = self.recipe
        wanted = {kind: count * recipe.candidates for kind, count in recipe.mined.items()}
        candidates = mine_every_kind(self.corpus, wanted, recipe.seed)
        draft = self._fitted(recipe.draft, self._new_network(recipe.draft))
        known = [*self._student_split.training, *self._student_split.validation]
        known += read_sources(self.excluded)
        excluded = (phrase.words for phrase in _joined(known))
        return distillation.choose_for_labelling(
            candidates, recipe.mined, draft, excluded, recipe.seed
        )

    @property
    def _cache(self) -> Cache:
        return self.corpus.cache

    @property
    def _sources(self) -> list[Path]:
        return [*self.treebanks, assets.STARTER_PHRASES]

    @cached_property
    def _student_split(self) -> Split:
        """The teacher's labels and the examples, to be validated on all that it never saw."""
        pairs = zip(self.split.validation, self.split.test, strict=True)
        held = [[*first, *second] for first, second in pairs]
        return Split(
            [*self.split.training, read_phrases(assets.EXAMPLES, phrases="all")], [*held, []], []
        )

    def _trainer(self, recipe: ModelRecipe, has_encoder: bool = False) -> RecursiveTrainer:
        return RecursiveTrainer(
            self.space,
            recursive=recipe.recursive,
            training=recipe.training,
            encoder=self.recipe.encoder if has_encoder else None,
            seed=self.recipe.seed,
            cache_dir=self._cache.root,
        )

    def _new_network(self, recipe: ModelRecipe) -> Network:
        network = self._trainer(recipe).new_network(self.split, self.recipe.forms.dimensions)
        network.spelling.set_forms(*self.forms)
        return network

    def _fitted(
        self, recipe: ModelRecipe, network: Network, taught: Sequence[Source] = ()
    ) -> RecursiveModel:
        trainer = self._trainer(recipe)
        trainer.fit(network, self._student_split, taught)
        return trainer.assemble(network, replace(self._student_split, validation=[]), self.screen)


def _joined(sources: Sequence[Sequence[Phrase]]) -> list[Phrase]:
    return [phrase for source in sources for phrase in source]


def _pruned(space: Space) -> Space:
    """Drop the pairs that were seen once, except those that tell most about a noun phrase."""
    tags, patterns = space.vocabulary.tags, {}
    for name, table in space.patterns.items():
        firsts, seconds = table.pairs()
        could_modify = np.isin(tags, [NOUN, ADJECTIVE])[firsts] & (tags == NOUN)[seconds]
        is_telling = (name == ADJACENT and could_modify) | (name == "hyphenated")
        patterns[name] = table.where((table.counts > 1) | is_telling)
    return replace(space, patterns=patterns)
