import numpy as np
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from npbracket.bracketing import classifiers
from npbracket.bracketing.classifiers import CLASSIFIERS, make_classifier
from npbracket.errors import NpbracketError
from npbracket.tensors import module_arrays, restore_module


def quadrants(seed, count=300):
    """No straight line separates the labels. The columns differ in scale, and one is constant."""
    points = torch.randn(count, 2, generator=torch.Generator().manual_seed(seed))
    return [points * torch.tensor([1, 100]) + 7, torch.ones(count, 1)], (points.prod(1) > 0).float()


@pytest.mark.parametrize("most_kernel_rows", [10, 10_000])
def test_the_svm_has_the_margins_of_sklearn(monkeypatch, most_kernel_rows):
    monkeypatch.setattr(classifiers, "_MOST_KERNEL_ROWS", most_kernel_rows)
    (blocks, labels), (new, _) = quadrants(0), quadrants(1)
    logits = make_classifier({"name": "svm"}).fit(blocks, labels, strength=3)(new).numpy()
    scaler = StandardScaler().fit(torch.cat(blocks, 1).numpy())
    known, unseen = (scaler.transform(torch.cat(b, 1).numpy()) for b in (blocks, new))
    margins = SVC(C=3, gamma="scale").fit(known, labels.numpy()).decision_function(unseen)
    slope = logits @ margins / (margins @ margins)
    assert slope > 0
    np.testing.assert_allclose(logits / slope, margins, atol=0.01)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_learns_is_seeded_and_can_be_saved(name):
    (blocks, labels), (new, truth) = quadrants(0), quadrants(1)
    first, second = (make_classifier({"name": name}).fit(blocks, labels, 0.3) for _ in range(2))
    assert ((first(new) > 0) == truth).float().mean() > 0.85
    assert torch.equal(first(new), second(new))
    assert torch.equal(blocks[0], quadrants(0)[0][0])

    restored = make_classifier(first.spec)
    restore_module(restored, module_arrays(first))
    assert torch.equal(restored(new), first(new))


def test_the_mlp_depends_on_its_seed():
    blocks, labels = quadrants(0)
    first, second = (make_classifier({"name": "mlp"}).fit(blocks, labels, 1, n) for n in (0, 1))
    assert not torch.equal(first(blocks), second(blocks))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_features_that_say_nothing_give_the_majority(name):
    blocks, labels = [torch.ones(40, 2)], (torch.arange(40) < 10).float()
    assert (make_classifier({"name": name}).fit(blocks, labels, 1)(blocks) < 0).all()


def test_a_wide_block_of_noise_does_not_swamp_a_narrow_one():
    generator = torch.Generator().manual_seed(0)
    signal, noise = (torch.randn(400, width, generator=generator) for width in (1, 2000))
    labels = (signal[:, 0] > 0).float()
    svm = make_classifier({"name": "svm"}).fit([signal[:200], noise[:200]], labels[:200], 1)
    assert ((svm([signal[200:], noise[200:]]) > 0) == labels[200:]).float().mean() > 0.85


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "forest"}, "Choose from: svm, mlp"),
        ({"name": "svm", "kernel": "linear"}, "kernel"),
        ({"name": "svm", "strengths": [0]}, "above zero"),
        ({"name": "mlp", "dropout": 1}, "dropout"),
    ],
)
def test_bad_options_are_named(spec, message):
    with pytest.raises(NpbracketError, match=message):
        make_classifier(spec)
