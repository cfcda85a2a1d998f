"""Vectors of words and phrases by skip-gram with negative sampling (Mikolov et al. 2013).

gensim trains on the corpus's content words. Some occurrences of each phrase are first joined
into one token, so that a phrase learns from its contexts as a word does, and not from its parts.
"""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from npbracket.common.progress import progress
from npbracket.corpus.cooccurrence import find_rows
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.shards import Shard
from npbracket.errors import needs_extra
from npbracket.space.rows import Rows
from npbracket.space.settings import SpaceSettings

log = logging.getLogger(__name__)

_JOINED_IN_FULL = 50


def skipgram_vectors(
    corpus: Corpus, rows: Rows, settings: SpaceSettings, scratch: Path
) -> np.ndarray:
    """Train a vector for every word and then every phrase. `scratch` holds the text meanwhile."""
    model = make_word2vec(settings, corpus.workers.count)
    text = scratch / "sentences.txt"
    try:
        counts = write_sentences(corpus, rows, settings.seed, text)
        names = _token_names(len(counts))
        # A row that never stands as a token keeps the random vector with which it starts.
        model.build_vocab_from_freq(dict(zip(names, counts.clip(min=1).tolist(), strict=True)))
        model.train(
            corpus_file=os.fspath(text),  # gensim's threads read a file without Python's lock
            total_words=int(counts.sum()),
            epochs=settings.epochs,
            callbacks=[_epoch_logger(settings.epochs)],
        )
    finally:
        text.unlink(missing_ok=True)
    return model.wv[names]


def make_word2vec(settings: SpaceSettings, threads: int) -> Any:
    """Make gensim's model, as yet without a vocabulary."""
    logging.getLogger("gensim").setLevel(logging.ERROR)  # it logs every thread's every step
    with needs_extra("sgns"):
        from gensim.models import Word2Vec
    return Word2Vec(
        sg=1,
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives,
        sample=settings.subsampling,
        epochs=settings.epochs,
        seed=settings.seed,
        min_count=1,
        workers=threads,
    )


def write_sentences(corpus: Corpus, rows: Rows, seed: int, path: Path) -> np.ndarray:
    """Write a sentence a line, with row numbers for tokens, and return each row's count."""
    terms = pa.array(corpus.vocabulary.terms[: rows.word_count], pa.string())
    counts = np.zeros(rows.word_count + len(rows.phrases), np.int64)
    names, random = _token_names(len(counts)), np.random.default_rng(seed)
    spellings = pa.array([name + end for end in " \n" for name in names], pa.large_string())
    chances = _joining_chances(rows, corpus.vocabulary.counts)
    with path.open("wb") as file:
        for shard in progress(corpus.shards(), "Joining phrases"):
            tokens, sentences = _tokens(shard, terms, rows, chances, random)
            counts += np.bincount(tokens, minlength=len(counts))
            ends_sentence = np.diff(sentences, append=-1) != 0
            file.write(spellings.take(tokens + len(counts) * ends_sentence).buffers()[2])
    return counts


def _joining_chances(rows: Rows, word_counts: np.ndarray) -> np.ndarray:
    """Decide how often to join each phrase, so that its words keep contexts of their own.

    A phrase seen n times is joined at most sqrt(50 n) times, and less often where a word such as
    "monetary" would otherwise lose over half of its occurrences.
    """
    chances = np.sqrt(_JOINED_IN_FULL / rows.phrase_counts).clip(max=1)
    lost = np.bincount(rows.phrases.ravel(), (chances * rows.phrase_counts).repeat(2))
    affordable = word_counts[rows.phrases] / 2 / lost[rows.phrases]
    return chances * affordable.min(1, initial=1)


def _tokens(
    shard: Shard, terms: pa.Array, rows: Rows, chances: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Find the row and the sentence of each of a shard's tokens, once phrases are joined."""
    tokens, sentences, starts, phrases = find_rows(shard, terms, rows.phrases)
    # Of two phrases that share a word, the one with the lower draw has it.
    draws = np.full(len(tokens) + 1, np.inf)
    draws[starts] = random.random(len(starts)) / chances[phrases]
    is_joined = draws[starts] < np.minimum(draws[starts - 1], draws[starts + 1]).clip(max=1)
    tokens[starts[is_joined]] = rows.word_count + phrases[is_joined]
    return np.delete(tokens, starts[is_joined] + 1), np.delete(sentences, starts[is_joined] + 1)


def _token_names(count: int) -> list[str]:
    return [str(row) for row in range(count)]


def _epoch_logger(epochs: int) -> Any:
    from gensim.models.callbacks import CallbackAny2Vec

    class EpochLogger(CallbackAny2Vec):
        started = 0

        def on_epoch_begin(self, model: Any) -> None:
            self.started += 1
            log.info("Training skip-gram, epoch %d of %d.", self.started, epochs)

    return EpochLogger()
