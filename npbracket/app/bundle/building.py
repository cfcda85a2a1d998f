"""Building the shipped models: teachers learn the labels, and a small network learns from them."""

import copy
import json
import logging
import shutil
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from npbracket import assets
from npbracket.app.bundle import detecting, distilling
from npbracket.app.bundle.recipe import ModelRecipe, Recipe, read_recipe
from npbracket.app.bundle.unlabelled import Mined, pruned, recombined
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import MODEL
from npbracket.bracketing.recursive.detector import NounPhraseDetector
from npbracket.bracketing.recursive.inputs import CUES, PairCounts, Reader, Words
from npbracket.bracketing.recursive.model import RecursiveModel
from npbracket.bracketing.recursive.saving import on_device
from npbracket.bracketing.recursive.spelling import spell
from npbracket.bracketing.recursive.splitting import Split, joined, split_sources
from npbracket.bracketing.recursive.targets import TeacherTargets
from npbracket.bracketing.recursive.trainer import RecursiveTrainer, digest
from npbracket.common.artifacts import replacing, write_artifact
from npbracket.common.cache import Cache, fingerprint
from npbracket.common.limits import MAX_PHRASE_WORDS
from npbracket.common.progress import progress
from npbracket.common.tensors import resolve_device, seeded
from npbracket.common.writing import write_json
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.lexicon import compile_lexicon
from npbracket.corpus.sources import CorpusSettings
from npbracket.datasets.judged_texts import read_judged_texts
from npbracket.datasets.phrases import read_phrases, read_sources
from npbracket.errors import NpbracketError
from npbracket.evaluation.scoring import Scores
from npbracket.language.phrase import Phrase, count_determiners
from npbracket.space.space import Space

log = logging.getLogger(__name__)

Item = TypeVar("Item")

_DETECTED_PER_SOURCE = 70_000
_JUNK = 5000
_RECOMBINED_PARTS = 4  # labelled and cached one by one, like the corpus's shards


def build_bundle(arguments: Namespace) -> None:
    """Build the space and both models, and save them in the folder `arguments.output`."""
    recipe = read_recipe(arguments.config, arguments.mined)
    device, cache = resolve_device(arguments.device), Cache(arguments.cache_dir)
    if arguments.lexicon:
        compile_lexicon(assets.LEXICON)
    is_mined = arguments.mined_dir and arguments.mined_dir.exists()
    if not (arguments.corpus or (is_mined and arguments.space)):
        raise NpbracketError("Give --corpus, or the --space and --mined-dir of an earlier run.")
    corpus = Corpus(CorpusSettings(arguments.corpus), cache) if arguments.corpus else None
    with tempfile.TemporaryDirectory() as scratch:
        packed = Path(scratch, "space")
        if arguments.space:
            shutil.copytree(arguments.space, packed)
        elif corpus:
            whole = Space.from_corpus(corpus, recipe.space, device, CUES)
            replace(whole, patterns=pruned(whole.patterns, whole)).write(packed, compact=True)
        space = Space.load(packed, device)  # so the models learn from the rounded vectors
        builder = Builder(
            recipe,
            space,
            cache,
            arguments.treebanks,
            arguments.exclude,
            corpus,
            arguments.mined_dir,
        )
        if arguments.only_mine:
            log.info("%s has %d shards.", arguments.mined_dir, builder.mined.shard_count)
            return
        models = {assets.LARGE_MODEL.name: builder.large(), assets.MODEL.name: builder.student()}
        for name, model in models.items():
            log.info("%s, on the kept-back phrases:\n%s", name, builder.scores(model).report(name))
            with replacing(arguments.output / name, MODEL) as folder:
                write_compact(model, folder)
                if name == assets.MODEL.name:
                    shutil.copytree(packed, folder / "space")


def _thinned(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: 1 + len(items) // _DETECTED_PER_SOURCE]


def write_compact(model: RecursiveModel, folder: Path) -> None:
    """Write a model without its space, with its networks' weights rounded to half precision."""
    settings, arrays = model.write(folder)
    for name, array in arrays.items():
        if array.dtype == np.float32 and not name.startswith("composer."):
            arrays[name] = array.astype(np.float16)
    write_artifact(folder, MODEL, {"family": model.family, **settings}, arrays, compress=True)


@dataclass
class Builder:
    """The parts that go into the models, each made when it is first needed."""

    recipe: Recipe
    space: Space
    cache: Cache
    treebanks: Sequence[Path]
    test_sets: Sequence[Path]
    """Only their words are read, so that no label or mined phrase repeats one."""
    corpus: Corpus | None = None
    mined_folder: Path | None = None

    def large(self) -> RecursiveModel:
        """Return the first teacher, with the new detector."""
        return replace(self.teachers[0], detector=self.detector, judges_single_words=True)

    def student(self) -> RecursiveModel:
        """Return the small model, which has learnt from the labels and from the teachers."""
        recipe, trainer = self.recipe, self._student_trainer
        network = trainer.new_network(self.split, recipe.forms.dimensions)
        network.spelling.set_forms(*self.forms)
        network.spelling.start_tuning()
        taught = distilling.taught_examples(
            map(self.lesson, progress(range(self.lesson_count), "Labelling phrases")),
            Reader(self.space, network.spelling),
            trainer.settings.retyped_share,
            recipe.seed,
        )
        log.info("The teachers have labelled %d phrases.", sum(taught.sizes))
        key = fingerprint(self._teachers_key, recipe, taught.sizes)
        trainer.fit(network, self.split, self.cache.root / f"student-{key}.checkpoint", [taught])
        model = trainer.assemble(network, joined([*self.split.training, *self.split.validation]))
        return replace(model, detector=self.detector, judges_single_words=True)

    def scores(self, model: RecursiveModel) -> Scores:
        """Score a model on the model-labelled phrases that are kept back for choosing designs."""
        return Scores.of(Bracketer(model), read_phrases(assets.KEPT_BACK, phrases="all"))

    @cached_property
    def split(self) -> Split:
        """The treebanks, the starter phrases and the labels, in that order."""
        paths = [*self.treebanks, assets.STARTER_PHRASES, assets.LABELS]
        sources = []
        for source in read_sources(paths, max_words=MAX_PHRASE_WORDS):
            is_tested = self._tested.contains(phrase.words for phrase in source)
            sources.append([p for p, is_out in zip(source, is_tested, strict=True) if not is_out])
        return split_sources(sources, self.recipe.folds, has_test=False)

    @cached_property
    def teachers(self) -> list[RecursiveModel]:
        return [self._trainer(own).train(self.split)[0] for own in self.recipe.teachers]

    @cached_property
    def mined(self) -> Mined:
        if self.mined_folder and self.mined_folder.exists():
            return Mined.load(self.mined_folder)
        assert self.corpus
        recipe = self.recipe
        gold = LearntPhrases.of(
            p.words for p in joined([*self.split.training, *self.split.validation])
        )
        mined = Mined.of(
            self.corpus,
            self.space,
            recipe.mined,
            recipe.forms.count,
            gold | self._tested,
            recipe.seed,
        )
        if self.mined_folder:
            mined.save(self.mined_folder)
        return mined

    @cached_property
    def forms(self) -> tuple[list[str], Tensor]:
        """The commonest word forms, those of the labels first, and their vectors."""
        labelled = Counter(spell(w).bare.lower() for p in self._labels for w in p.words)
        start = self._start and self._start.network.spelling
        common = [*start.form_rows()] if start else self.mined.forms()
        listed = {form.lower() for form in common}
        new = [
            form
            for form, count in labelled.items()
            if count > 1 and form.isalpha() and form not in listed
        ]
        forms = [*new, *common]
        if start:
            return forms, torch.nn.functional.pad(start.form_vectors(), (0, 0, len(new), 0))
        encoder = self.teachers[0].network.encoder
        assert encoder
        return forms, distilling.form_vectors(encoder, forms, self.recipe.forms.dimensions)

    @cached_property
    def detector(self) -> NounPhraseDetector:
        recipe, device = self.recipe, self.space.device
        judged = dict(detecting.junk(_JUNK, recipe.seed))
        for path in self.treebanks:
            judged |= read_judged_texts(path)
        texts = map(str.split, assets.NOT_NOUN_PHRASES.read_text("utf-8").splitlines())
        others = {tuple(tokens[count_determiners(tokens) :]): False for tokens in texts}
        judged |= others
        for source in self.split.training:
            judged |= {p.words: True for p in _thinned(source)}
        judged |= {tuple(words): True for words in _thinned(self._recombined)}
        for phrase in joined(self.split.validation):
            judged.pop(phrase.words, None)
        with seeded(recipe.seed, device):
            start = self._start and copy.deepcopy(self._start.detector)
            detector = on_device(start or NounPhraseDetector(), device).requires_grad_()
        (names, vectors), count = self.forms, recipe.forms.detector_count
        detector.spelling.set_forms(names[:count], vectors[:count])
        reader = Reader(self.space, detector.spelling, detector.spelling)
        detecting.DetectorTraining(
            detector, reader, [*judged.items(), *others.items()], recipe.detector
        ).run("detector", recipe.seed)
        return detector.requires_grad_(False)

    @property
    def lesson_count(self) -> int:
        return self.mined.shard_count + _RECOMBINED_PARTS

    def lesson(self, number: int) -> tuple[list[Words], PairCounts | None, distilling.Labelled]:
        """Return some phrases, the counts to show them with, and the teachers' cached labels."""
        if (part := number - self.mined.shard_count) < 0:
            phrases = self._mined_phrases(number)
            counts = PairCounts(self.space, self.mined.counts_without(number, self.space))
        else:
            phrases, counts = self._recombined[part::_RECOMBINED_PARTS], None

        def build(folder: Path) -> None:
            labelled = distilling.label(self.teachers, phrases, counts)
            torch.save({length: vars(own) for length, own in labelled.items()}, folder / "labels")

        folder = self.cache.stage("labels", fingerprint(self._teachers_key, phrases), build)
        saved = torch.load(folder / "labels", self.space.device, weights_only=True)
        return phrases, counts, {length: TeacherTargets(**own) for length, own in saved.items()}

    def _mined_phrases(self, shard: int) -> list[Words]:
        phrases, start, share = self.mined.phrases(shard), self._start, self.recipe.doubted_share
        if not (start and share):
            return phrases

        def build(folder: Path) -> None:
            chosen = distilling.doubted(Bracketer(start), phrases, share, self.recipe.seed)
            write_json(folder / "phrases", chosen)

        weights = digest([], start.network.learnt_state().values())
        key = fingerprint(weights, share, self.recipe.seed, phrases)
        return json.loads((self.cache.stage("doubted", key, build) / "phrases").read_bytes())

    @property
    def _labels(self) -> Sequence[Phrase]:
        return self.split.training[-1]

    @cached_property
    def _recombined(self) -> list[Words]:
        unlike_prose = [p for p in self._labels if not p.kinds & {"corpus", "prose"}]
        made = recombined(unlike_prose, self.recipe.recombined, self.recipe.seed)
        held_out = LearntPhrases.of(phrase.words for phrase in joined(self.split.validation))
        return (self._tested | held_out).others(made)

    @cached_property
    def _tested(self) -> LearntPhrases:
        sets = (read_phrases(path, phrases="all") for path in [assets.KEPT_BACK, *self.test_sets])
        return LearntPhrases.of(phrase.words for own in sets for phrase in own)

    @cached_property
    def _teachers_key(self) -> str:
        return digest([], (w for own in self.teachers for w in own.network.learnt_state().values()))

    @cached_property
    def _student_trainer(self) -> RecursiveTrainer:
        return self._trainer(self.recipe.student)

    @property
    def _start(self) -> RecursiveModel | None:
        return self._student_trainer.init

    def _trainer(self, recipe: ModelRecipe) -> RecursiveTrainer:
        return RecursiveTrainer(
            None if recipe.start else self.space,
            init=recipe.start,
            recursive=recipe.recursive,
            training=recipe.training,
            encoder=recipe.encoder,
            seed=self.recipe.seed,
            device=str(self.space.device),
            cache_dir=self.cache.root,
        )
