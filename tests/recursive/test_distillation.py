import torch

from npbracket.bracketing.recursive import distillation
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.common.tensors import CPU
from npbracket.corpus.mining import MinedPhrase


def test_no_chosen_phrase_has_the_lemmas_of_an_excluded_one_or_of_another(tiny_recursive):
    texts = ["crude oil barrels", "local phone network", "local phone networks", "fresh tea cafe"]
    candidates = {"plain": [MinedPhrase(tuple(text.split()), (0, 0)) for text in texts]}
    excluded = [("Crude", "oil", "barrel")]
    chosen = distillation.choose_for_labelling(candidates, {"plain": 9}, tiny_recursive, excluded)
    assert sorted(phrase.words[0] for phrase in chosen) == ["fresh", "local"]


def test_the_teachers_labels_are_its_probabilities(tiny_recursive, tiny_phrases, tiny_cache):
    words = [("hot", "tea", "bank", "loan"), *(phrase.words for phrase in tiny_phrases)]
    model = tiny_recursive
    targets = distillation.label_phrases(model.network, model.space, words, tiny_cache)
    lefts = targets[3].marginals[:, chart_of(3, CPU).numbers[0, 1, 2]]
    torch.testing.assert_close(lefts, torch.tensor(model.log_odds(words[1:])[:, 0]).sigmoid())
    torch.testing.assert_close(targets[4].marginals.sum(), torch.tensor(3.0))
