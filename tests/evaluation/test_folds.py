from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

from npbracket.datasets.folds import FoldSettings, assign_folds
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tree import LEFT, RIGHT


def test_folds_are_stratified_and_seeded(tiny_phrases):
    folds = assign_folds(tiny_phrases, FoldSettings())
    for tree in (LEFT, RIGHT):
        sizes = np.bincount(folds[[phrase.tree == tree for phrase in tiny_phrases]])
        assert len(sizes) == 10
        assert np.ptp(sizes) <= 1
    assert (folds == assign_folds(tiny_phrases, FoldSettings())).all()
    assert (folds != assign_folds(tiny_phrases, FoldSettings(seed=1))).any()


@pytest.mark.parametrize("grouped", [False, True])
def test_only_grouped_folds_keep_shared_pairs_together(tiny_phrases, grouped):
    plurals = [Phrase.of_tree((*p.words[:2], f"{p.words[2]}s"), p.tree) for p in tiny_phrases[:9]]
    phrases, folds_of = tiny_phrases + plurals, defaultdict(set)
    for phrase, fold in zip(phrases, assign_folds(phrases, FoldSettings(5, grouped)), strict=True):
        for pair in pairwise(phrase.words):
            folds_of[pair].add(fold)
    assert all(len(folds) == 1 for folds in folds_of.values()) == grouped


def test_folds_that_cannot_be_made_are_refused():
    phrases = [Phrase.of_tree(("crude", "oil", f"x{n}"), [LEFT, RIGHT][n % 2]) for n in range(9)]
    with pytest.raises(NpbracketError, match="5 left and 4 right"):
        assign_folds(phrases, FoldSettings(5))
    with pytest.raises(NpbracketError, match="share words"):
        assign_folds(phrases, FoldSettings(3, grouped=True))
    with pytest.raises(NpbracketError, match="at least 3"):
        FoldSettings(2)


def test_a_phrase_its_sub_phrases_and_its_inflections_share_a_fold(tiny_phrases):
    bases = [p for p in tiny_phrases if p.words[2] not in ("gas", "fish")][:20]
    plurals = [Phrase.of_tree((*p.words[:2], f"{p.words[2]}s"), p.tree) for p in bases]
    wholes = [Phrase.of_tree((*p.words, "price"), (p.tree, 3)) for p in bases]
    # "a ((new b) c)" makes the decision of "a b c", though it does not hold those three in a row.
    spread = [Phrase.of_tree((p.words[0], "new", *p.words[1:]), (0, ((1, 2), 3))) for p in bases]
    folds = assign_folds([*plurals, *wholes, *spread, *bases], FoldSettings(3))
    assert np.ptp(folds[:80].reshape(4, 20), axis=0).max() == 0
    assert len(set(folds[:20])) == 3


def test_a_sample_of_labels_is_stratified_and_within_any_larger_one(tiny_phrases):
    from npbracket.datasets.folds import sample_labels

    small, large = (sample_labels(tiny_phrases, limit, seed=0) for limit in (30, 90))
    is_left = np.array([phrase.tree == LEFT for phrase in tiny_phrases])
    assert (small.sum(), large.sum(), (small & large).sum()) == (30, 90, 30)
    assert is_left[small].sum() == pytest.approx(30 * is_left.mean(), abs=1)
    assert (small != sample_labels(tiny_phrases, 30, seed=1)).any()
