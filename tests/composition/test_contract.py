"""What every registered model must do."""

import json
from dataclasses import replace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from npbracket.common.tensors import module_arrays, restore_module, seeded
from npbracket.composition import Constituent, Examples
from npbracket.composition.base import MODELS
from npbracket.composition.composer import Composer, check_declared_size
from npbracket.composition.fitting import fit_composer, observed_examples, split_phrases
from npbracket.composition.minibatch import Regression, TrainingSettings

SPECS = [{"name": name} for name, model in MODELS.items() if "npbracket." in model.__module__]
SPECS.append({"name": "hybrid", "adjective": "lexfunc", "noun": "matrix"})


@pytest.fixture(params=SPECS, ids=lambda spec: spec["name"])
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def space(tiny_space):
    """Its phrases lean towards their heads, and away from where any model starts."""
    u, v = tiny_space.table[tiny_space.phrases.T]
    leaning = 0.1 * u + v + 0.7 * v.roll(1, 1)
    return replace(tiny_space, phrase_vectors=leaning)


@pytest.fixture
def fitted(space, spec, tiny_cache):
    settings = TrainingSettings(epochs=6, batch_size=16, learning_rate=0.01)
    return fit_composer(space, spec, settings, tiny_cache)[0]


@pytest.fixture
def examples(space):
    return observed_examples(space, split_phrases(space).training)


def prepared(spec, space, examples):
    with seeded(0, space.device):
        composer = Composer(spec, space.dimensions).eval()
    for model in composer.models.values():
        model.prepare(examples, len(space.table))
    return composer


def compose(composer, space, examples):
    return composer(examples.left, examples.right, space.is_adjective[examples.left.head])


@pytest.mark.parametrize("count", [0, 1, 7])
def test_words_and_phrases_compose_to_unit_vectors(fitted, space, count):
    rows = torch.arange(len(space.table)).flip(0)[:count]  # the unknown words come first
    word, is_adjective = Constituent.of_words(space.table, rows), rows % 2 == 0
    pair = fitted(word, word, is_adjective)
    for left, right in [(word, word), (pair, word), (word, pair), (pair, pair)]:
        phrase = fitted(left, right, is_adjective)
        assert phrase.vectors.shape == (count, space.dimensions)
        assert torch.equal(phrase.word_counts, left.word_counts + right.word_counts)
        torch.testing.assert_close(phrase.vectors.norm(dim=1), torch.ones(count))
        assert fitted.falls_back(left, is_adjective).shape == (count,)


def test_gradients_reach_every_parameter(spec, space, examples):
    composer = prepared(spec, space, examples[examples.left.head % 4 > 0])  # the others fall back
    for parameter in composer.parameters():
        parameter.data += 0.01
    examples.left.vectors.requires_grad_()
    (compose(composer, space, examples).vectors * examples.observed).sum().backward()
    for tensor in [examples.left.vectors, *composer.parameters()]:
        assert tensor.grad.isfinite().all()
        assert tensor.grad.any()


class StaysOnDevice(TorchDispatchMode):
    """Meta tensors have no values, so a sync fails by itself. This notes any other tensor."""

    def __init__(self):
        super().__init__()
        self.devices = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        tensors = (t for t in tree_leaves((args, result)) if isinstance(t, torch.Tensor))
        self.devices |= {tensor.device.type for tensor in tensors if tensor.dim()}
        return result


def test_composing_and_training_stay_on_the_device_without_syncing(spec, space, examples):
    composer, batch = prepared(spec, space, examples).to("meta"), examples[:8]
    left, right = (
        Constituent(part.vectors.to("meta"), part.words.to("meta"))
        for part in (batch.left, batch.right)
    )
    batch = Examples(left, right, batch.observed.to("meta"))
    with StaysOnDevice() as watch:
        composer(left, right, left.head > 0)
        for model in composer.models.values():
            if [*model.parameters()]:
                regression = Regression(model, batch, batch, TrainingSettings())
                regression.step(regression.batches()[0])
    assert watch.devices == {"meta"}


def test_saving_changes_nothing(fitted, space, examples):
    spec, arrays = json.loads(json.dumps(fitted.spec)), module_arrays(fitted)
    check_declared_size(spec, space.dimensions, arrays)
    restored = Composer(spec, space.dimensions).eval()
    restore_module(restored, arrays)
    before, after = (compose(c, space, examples).vectors for c in (fitted, restored))
    assert torch.equal(before, after)


def test_fitting_lowers_the_held_out_loss(spec, fitted, space, examples):
    held_out = observed_examples(space, split_phrases(space).held_out)
    before, after = (
        (compose(composer, space, held_out).vectors - held_out.observed).square().sum()
        for composer in (prepared(spec, space, examples), fitted)
    )
    assert after < before if [*fitted.parameters()] else after == before
