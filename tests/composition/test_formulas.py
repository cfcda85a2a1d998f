"""Each model on a case small enough to work by hand."""

import math

import pytest
import torch

from npbracket.composition import Constituent, Examples
from npbracket.composition.base import NO_WORD, model_class, number_frequent_words
from npbracket.composition.composer import Composer

TABLE = torch.tensor([[0.6, 0.8], [1.0, 0.0], [0.0, 1.0]])
W = [[1, 2], [3, 4], [5, 6], [7, 8]]  # [u; v] @ W is (8, 10.4)


def words(*rows):
    return Constituent.of_words(TABLE, torch.tensor(rows))


U, V = words(0), words(1)


def composed(model, left=U, right=V):
    return pytest.approx(model.eval()(left, right)[0].tolist(), abs=1e-3)


def with_weights(name, weights, **options):
    model = model_class(name)(2, **options)
    model.prepare(Examples(U, V, V.vectors), len(TABLE))
    for key, value in weights.items():
        model.get_parameter(key).data.copy_(torch.tensor(value))
    return model


@pytest.mark.parametrize(
    ("name", "options", "weights", "expected"),
    [
        ("add", {}, {}, [1.6, 0.8]),
        ("mult", {}, {}, [0.6, 0]),
        ("wadd", {}, {"weights": [2, 3]}, [4.2, 1.6]),
        ("vadd", {}, {"weights": [[2, 3], [5, 7]]}, [4.2, 4]),
        ("dil", {}, {"stretch": 3}, [1.72, 0.96]),
        ("fulladd", {}, {"weights": W}, [8, 10.4]),
        ("fulladd", {"bias": True}, {"weights": W, "bias": [1, -1]}, [9, 9.4]),
        ("matrix", {}, {"weights": W, "bias": [-7, -11]}, [math.tanh(1), math.tanh(-0.6)]),
        ("matrix", {"activation": "relu"}, {"weights": W, "bias": [-7, -11]}, [1, 0]),
    ],
)
def test_models_without_parameters_for_words(name, options, weights, expected):
    assert composed(with_weights(name, weights, **options)) == expected


def test_wmask_scales_each_word_by_its_mask():
    model = with_weights("wmask", {"weights": W}, activation="identity", min_phrases=1)
    assert composed(model) == [8, 10.4]
    model.as_modifier.values.data[1] = torch.tensor([1, -1]) / model._MASK_SCALE  # (2, 0)
    model.as_head.values.data[1] = torch.tensor([2, 0]) / model._MASK_SCALE  # (3, 1)
    assert composed(model) == [1.2 * 1 + 3 * 5, 1.2 * 2 + 3 * 6]


def test_fulllex_transforms_each_word_by_the_matrix_of_the_other():
    weights = {"weights": W, "shared_inputs": [[0, 0]]}
    model = with_weights("fulllex", weights, activation="identity", min_phrases=1, rank=1)
    model.as_head.values.data[1] = torch.tensor([[[1, 0]], [[0, 1]]])  # A_v u = (1.4, 0.8)
    model.as_modifier.values.data[1] = torch.tensor([[[0, 2]], [[1, 0]]])  # A_u v = (1, 2)
    assert composed(model) == [1.4 + 2.4 + 5 + 14, 2.8 + 3.2 + 6 + 16]


def test_transweight_weighs_all_rectified_transformations():
    model = model_class("transweight")(2, transformations=2)
    first, last = model.layers[0], model.layers[-1]
    first.weight.data = torch.eye(4) * 4 / 2**0.5  # undoes the gain on the inputs
    first.bias.data = torch.tensor([0.0, -1, 0, 1])  # after ReLU: (0.6, 0, 1, 1)
    last.weight.data, last.bias.data = torch.tensor(W).float().T, torch.tensor([1.0, 0])
    assert composed(model) == [0.6 + 5 + 7 + 1, 1.2 + 6 + 8]


def lexical(name):
    """The heads are the axes, so that ridge 1 gives each modifier half of its targets."""
    observed = torch.tensor([[2.0, 4], [6, 8], [4, 0], [0, 4]])
    examples = Examples(words(0, 0, 1, 1), words(1, 2, 1, 2), observed)
    model = model_class(name)(2, ridge=1, min_phrases=2)
    model.prepare(examples, len(TABLE))
    model.fit_exact(examples)
    model.fallback.weights.data = torch.tensor([2.0, 3])
    return model


def test_lexfunc_applies_the_modifier_and_sums_an_outer_step():
    model, phrase = lexical("lexfunc"), Constituent(U.vectors, torch.tensor([[1, 0]]))
    assert composed(model, U, U) == [0.6 * 1 + 0.8 * 3, 0.6 * 2 + 0.8 * 4]
    assert composed(model, Constituent(U.vectors, torch.tensor([[NO_WORD, 0]]))) == [1, 2]
    assert composed(model, phrase, V) == [1.6, 0.8]
    assert composed(model, V, phrase) == [1.6, 0.8]


def test_plf_gives_a_phrase_the_mean_matrix_of_its_words():
    model = lexical("plf")  # A_0 v = (0.7, 1.6), A_1 v = (1.5, 0), and word 2 has no matrix
    assert composed(model) == [0.6 + 0.7, 0.8 + 1.6]
    phrase = Constituent(U.vectors, torch.tensor([[0, 2, 1]]))
    assert composed(model, phrase) == [0.6 + 1.1, 0.8 + 0.8]


@pytest.mark.parametrize("name", ["lexfunc", "plf"])
def test_a_rare_modifier_falls_back_to_wadd(name):
    model = lexical(name)
    assert model.falls_back(words(0, 1, 2)).tolist() == [False, False, True]
    assert composed(model, words(2)) == [3, 2]


def test_the_composer_picks_a_model_by_the_modifier_and_scales_to_unit_length():
    composer = Composer({"name": "hybrid", "adjective": "add", "noun": "mult"}, 2)
    result = composer(words(0, 0), words(1, 1), torch.tensor([True, False]))
    torch.testing.assert_close(result.vectors, torch.tensor([[2 / 5**0.5, 1 / 5**0.5], [1, 0]]))
    assert result.lengths.tolist() == pytest.approx([3.2**0.5, 0.6])
    assert result.words.tolist() == [[0, 1], [0, 1]]


def test_only_frequent_words_get_slots():
    slots = number_frequent_words(torch.tensor([3, 1, 3, 0, 1]), word_count=4, min_count=2)
    assert slots.tolist() == [0, 1, 0, 2, 0]
