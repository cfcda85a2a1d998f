"""python -m npbracket.app.bundle: builds the bundled space and model. Needs npbracket[bundle]."""

import argparse
import logging
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from npbracket import assets
from npbracket.app.quitting import quitting_quietly
from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.classifiers import Mlp, Svm
from npbracket.bracketing.coordination import COORDINATED
from npbracket.bracketing.features import patterns_needed
from npbracket.bracketing.features.base import EncoderSettings, Resources
from npbracket.bracketing.self_training import Phrase, choose_phrases, label_phrases
from npbracket.bracketing.training import DecisionTable, prepare_features
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import ADJACENT
from npbracket.corpus.lexicon import compile_lexicon
from npbracket.corpus.mining import counts_without, mine_phrases
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.tagger import ADJECTIVE, NOUN
from npbracket.datasets.coordination import read_coordinations
from npbracket.datasets.labelled import read_phrases
from npbracket.datasets.phrase import LEFT, LabelledPhrase
from npbracket.evaluation.coordination import train_coordinator
from npbracket.space.building import SpaceSettings, build_space
from npbracket.space.space import Space
from npbracket.storage.artifacts import replacing
from npbracket.storage.cache import Cache
from npbracket.tensors import resolve_device

log = logging.getLogger(__name__)

_SPACE = SpaceSettings(words=50_000)
_FEATURES = ["association", "cues", "shape", "vectors"]
_TEACHER = EncoderSettings(
    ["sentence-transformers/all-mpnet-base-v2"],
    use_sentences=False,
    batch_size=256,
    half_precision=True,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", required=True)
    parser.add_argument("--treebanks", type=Path, nargs="+", required=True, help="EWT and CRAFT")
    parser.add_argument("--exclude", type=Path, nargs="*", default=[], help="phrases not to mine")
    parser.add_argument("--mined", type=int, default=122_880, help="how many the teacher labels")
    parser.add_argument("--output", type=Path, default=assets.MODEL)
    parser.add_argument("--lexicon", action="store_true", help="compile the lexicon again first")
    parser.add_argument("--cache-dir")
    parser.add_argument("--device", default="auto")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with quitting_quietly():
        _build(parser.parse_args())


def _build(arguments: argparse.Namespace) -> None:
    if arguments.lexicon:
        compile_lexicon(assets.LEXICON)
    cache = Cache(arguments.cache_dir)
    sources = [*arguments.treebanks, assets.STARTER_PHRASES]
    labelled = [replace(phrase, tags=None) for path in sources for phrase in read_phrases(path)]
    excluded = [phrase for path in arguments.exclude for phrase in read_phrases(path)]
    corpus = Corpus(CorpusSettings(arguments.corpus), cache)
    patterns = {COORDINATED, *patterns_needed(_FEATURES)}
    whole = build_space(corpus, _SPACE, resolve_device(arguments.device), patterns)

    places = mine_phrases(corpus)
    mined = choose_phrases(places, [p.words for p in labelled + excluded], arguments.mined)
    starters = [p.words for p in read_phrases(assets.STARTER_PHRASES) if p.words in places]
    unseen = counts_without(corpus, whole.patterns, [places[words] for words in mined + starters])

    with tempfile.TemporaryDirectory() as scratch:
        _pruned(whole).write(packed := Path(scratch, "space"), compact=True)
        shipped = Space.load(packed, whole.device)  # the student learns from rounded vectors
        composer, _ = fit_composer(shipped, {"name": "wadd"}, TrainingSettings(), cache)
        resources = Resources(replace(shipped, patterns=unseen), composer, cache, encoder=_TEACHER)
        student = _teach(resources, labelled, mined)
        cases = {
            case.words: case for path in arguments.treebanks for case in read_coordinations(path)
        }
        coordinator, report = train_coordinator(shipped, composer, list(cases.values()))
        log.info("Coordination, held out:\n%s", report)
        with replacing(arguments.output, "model") as folder:
            shutil.copytree(packed, folder / "space")
            replace(student, coordinator=coordinator).write(folder)
    size = sum(path.stat().st_size for path in arguments.output.rglob("*") if path.is_file())
    log.info("Saved %.1f MB in %s.", size / 1e6, arguments.output)


def _teach(
    resources: Resources, labelled: Sequence[LabelledPhrase], mined: Sequence[Phrase]
) -> Bracketer:
    """A small model that learns from the labelled phrases and from a teacher's probabilities."""
    space, composer = resources.space, resources.composer
    features = prepare_features([*_FEATURES, "encoder"], resources)
    short = [phrase for phrase in labelled if len(phrase.words) == 3]
    svm = Svm().fit(*DecisionTable.build(short, space, composer, features).examples(), strength=3)
    chances = label_phrases(Bracketer(space, composer, features, svm), mined)

    log.info("Training on %d labelled and %d mined phrases.", len(labelled), len(mined))
    del features["encoder"]
    phrases = [*labelled, *(LabelledPhrase(words, LEFT) for words in mined)]
    table = DecisionTable.build(phrases, _pruned(space), composer, features)
    is_mined = table.owners >= len(labelled)
    table.labels[is_mined] = chances[table.owners[is_mined] - len(labelled)]
    student = Mlp(hidden=256, dropout=0.2, epochs=12, batch_size=256, learning_rate=0.003)
    return Bracketer(space, composer, features, student.fit(*table.examples(), strength=0.05))


def _pruned(space: Space) -> Space:
    """Without the pairs seen once, except those that tell most about a noun phrase."""
    tags, patterns = space.vocabulary.tags, {}
    for name, table in space.patterns.items():
        firsts, seconds = table.pairs()
        could_modify = np.isin(tags, [NOUN, ADJECTIVE])[firsts] & (tags == NOUN)[seconds]
        is_telling = (name == ADJACENT and could_modify) | (name == "hyphenated")
        patterns[name] = table.where((table.counts > 1) | is_telling)
    return replace(space, patterns=patterns)


if __name__ == "__main__":
    main()
