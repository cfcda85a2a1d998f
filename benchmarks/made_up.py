"""Inputs of any size, made from what the package holds."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from scipy import sparse

from npbracket import Bracketer, Space, assets, read_phrases
from npbracket.common.tensors import CPU, seeded
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT, RIGHT


def make_phrases(count: int, length: int = 3) -> list[str]:
    """Combine the starter phrases' words anew, so that nothing gains from repeats."""
    starters = [phrase.words for phrase in read_phrases(assets.STARTER_PHRASES)]
    firsts, middles, lasts = np.array([words for words in starters if len(words) == 3]).T
    random = np.random.default_rng(0)
    columns = [random.choice(c, count).tolist() for c in (firsts, *[middles] * (length - 2), lasts)]
    return [" ".join(phrase) for phrase in zip(*columns, strict=True)]


def make_labelled_phrases(count: int, model: Bracketer) -> list[Phrase]:
    """Label new phrases at random by a model's probabilities, so that the labels are noisy."""
    phrases = [tuple(phrase.split()) for phrase in dict.fromkeys(make_phrases(2 * count))][:count]
    answers = model.bracket(map(" ".join, phrases), noun_phrases=True)
    chances = np.array([answer.probability or 0 for answer in answers])
    lefts = np.where([answer.bracketing == "left" for answer in answers], chances, 1 - chances)
    is_left = np.random.default_rng(0).random(len(phrases)) < lefts
    return [
        Phrase.of_tree(p, LEFT if left else RIGHT) for p, left in zip(phrases, is_left, strict=True)
    ]


def make_encoder(folder: Path, words: Iterable[str], width: int) -> Path:
    """Save an encoder with random weights. At a width of 768 it costs what BERT base does."""
    from transformers import BertConfig, BertModel

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*words})]
    (folder / "vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
    sizes = {"hidden_size": width, "intermediate_size": 4 * width}
    with seeded(0, CPU):
        BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


def make_counts(space: Space, rows: int, columns: int) -> sparse.csr_array:
    """Draw co-occurrence counts in which similar words meet more often."""
    generator, contexts = torch.Generator().manual_seed(0), space.table[:columns].T
    rates = (3 * words @ contexts + 0.05 for words in space.table[:rows].split(1000))
    return sparse.vstack([sparse.csr_array(torch.poisson(r, generator).numpy()) for r in rates])
