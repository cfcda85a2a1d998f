"""A tiny world with planted structure: words keep to their topic, and so do inner pairs."""

import gc
import os
import random
from itertools import permutations, product
from pathlib import Path

import pytest
from hypothesis import settings

from npbracket.bracketing.bracketer import Bracketer
from npbracket.bracketing.features.base import Resources
from npbracket.common.cache import Cache
from npbracket.composition.fitted import FittedComposition
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.cues import FINDERS
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.datasets.coordination import OWN_HEAD, OWN_MODIFIER, SHARED_HEAD, SHARED_MODIFIER
from npbracket.language.phrase import Phrase
from npbracket.language.tree import BRACKETING_NAMES, LEFT, RIGHT
from npbracket.space.settings import SpaceSettings
from npbracket.space.space import Space

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# Two adjectives, then six nouns.
TOPICS = [
    "crude industrial oil gas pipeline barrel refinery tanker",
    "local mobile phone network cable signal antenna modem",
    "chronic medical blood pressure heart patient nurse clinic",
    "fresh hot tea coffee cafe milk sugar bread",
    "federal financial bank loan credit mortgage debt budget",
    "wild tropical fish river forest bird lake insect",
]
ADJECTIVES = [topic.split()[:2] for topic in TOPICS]
NOUNS = [topic.split()[2:] for topic in TOPICS]


def pytest_runtest_setup():
    """Keep the collector off the libraries' millions of objects, which take a second to search."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _away_from_home(tmp_path_factory):
    """No test reaches the user's cache or a model hub, and subprocesses run this checkout."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user-cache")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def tiny_corpus_file(tmp_path_factory):
    chance, lines = random.Random(0), []
    for adjectives, nouns in list(zip(ADJECTIVES, NOUNS, strict=True)) * 400:
        a, b, c, d, e = chance.sample(nouns, 5)
        lines.append(f"The {chance.choice(adjectives)} {a} of the {b} {c} is in {d} and {e}.\n")
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="session")
def tiny_cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def tiny_corpus(tiny_corpus_file, tiny_cache):
    return Corpus(CorpusSettings(str(tiny_corpus_file)), tiny_cache, Workers(processes=1))


@pytest.fixture(scope="session")
def tiny_space_settings():
    return SpaceSettings(dimensions=8, min_phrase_count=3)


@pytest.fixture(scope="session")
def tiny_space(tiny_corpus, tiny_space_settings):
    return Space.from_corpus(tiny_corpus, tiny_space_settings, patterns=FINDERS)


@pytest.fixture(scope="session")
def tiny_phrases():
    """Two thirds are right-branching. The tags say nothing about which."""
    chance, phrases = random.Random(0), {}
    for (own, other), tags, tree in product(
        permutations(range(len(TOPICS)), 2), ("ANN", "NNN"), (LEFT, RIGHT, RIGHT)
    ):
        b, partner = chance.sample(NOUNS[own], 2)
        if tree == LEFT:
            a = chance.choice(ADJECTIVES[own]) if tags == "ANN" else partner
            words = a, b, chance.choice(NOUNS[other])
        else:
            words = chance.choice((ADJECTIVES if tags == "ANN" else NOUNS)[other]), b, partner
        phrases[words] = Phrase.of_tree(words, tree, tags)
    return list(phrases.values())


@pytest.fixture(scope="session")
def tiny_dataset_file(tiny_phrases, tmp_path_factory):
    rows = [f"{p.text}\t{p.tags}\t{BRACKETING_NAMES[p.tree]}\n" for p in tiny_phrases]
    path = tmp_path_factory.mktemp("dataset") / "phrases.tsv"
    path.write_text("".join(["phrase\tpos\tbracketing\n", *rows]))
    return path


@pytest.fixture(scope="session")
def tiny_coordinations():
    """The outer word is shared where the far conjunct is of its topic."""
    chance, cases = random.Random(0), {}
    for own, other in permutations(NOUNS, 2):
        (a, b, c), stranger = chance.sample(own, 3), chance.choice(other)
        cases |= {
            (a, b, "and", c): SHARED_MODIFIER,
            (a, b, "and", stranger): OWN_MODIFIER,
            (c, "and", a, b): SHARED_HEAD,
            (stranger, "and", a, b): OWN_HEAD,
        }
    return [Phrase.of_tree(words, tree) for words, tree in cases.items()]


@pytest.fixture(scope="session")
def tiny_composer(tiny_space, tiny_cache):
    return fit_composer(tiny_space, {"name": "wadd"}, TrainingSettings(), tiny_cache)[0]


@pytest.fixture(scope="session")
def tiny_resources(tiny_space, tiny_composer, tiny_cache, tiny_corpus):
    return Resources(tiny_space, tiny_composer, tiny_cache, corpus=tiny_corpus)


@pytest.fixture(scope="session")
def train_tiny(tiny_resources, tiny_phrases):
    """Fit a bracketer to all the planted phrases."""

    def train(features=("pmi", "plausibility"), classifier="svm", resources=tiny_resources, **more):
        return Bracketer.train(
            tiny_phrases,
            composition=FittedComposition(resources.space, resources.composer),
            features=features,
            classifier={"name": classifier, "strengths": [1]},
            cache_dir=resources.cache.root,
            **{name: getattr(resources, name) for name in ("seed", "corpus", "encoder", "heads")},
            **more,
        )

    return train


@pytest.fixture(scope="session")
def tiny_bracketer(train_tiny, tiny_coordinations):
    return train_tiny(coordination=tiny_coordinations)


@pytest.fixture(scope="session")
def tiny_model_folder(tiny_bracketer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    tiny_bracketer.save(folder)
    return folder
