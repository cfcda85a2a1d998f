import os
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge, RidgeCV

from npbracket.composition import Constituent, Examples
from npbracket.composition.base import model_class
from npbracket.composition.linear import ridge_regression
from npbracket.space.formats import read_vectors

MATRICES = torch.randn(5, 4, 4, generator=torch.Generator().manual_seed(1))
A, B = MATRICES[0, :2]


def fitted(name, examples, **options):
    model = model_class(name)(examples.observed.shape[1], **options)
    model.prepare(examples, word_count=100)
    model.fit_exact(examples)
    return model.requires_grad_(False)


def own_matrix(u, v, modifiers):
    return (MATRICES[modifiers] @ v[..., None])[..., 0]


@pytest.mark.parametrize(
    ("name", "rule", "planted"),
    [
        ("wadd", lambda u, v, _: 0.3 * u + 0.9 * v, {"weights": torch.tensor([0.3, 0.9])}),
        ("vadd", lambda u, v, _: A * u + B * v, {"weights": torch.stack([A, B], 1)}),
        (
            "dil",
            lambda u, v, _: v + 2.5 * (u * v).sum(1, keepdim=True) * u,
            {"stretch": torch.tensor(3.5)},
        ),
        (
            "fulladd",
            lambda u, v, _: u @ MATRICES[0] + v @ MATRICES[1] + A,
            {"weights": MATRICES[:2].flatten(0, 1), "bias": A},
        ),
    ],
)
def test_planted_parameters_are_recovered(examples_of, name, rule, planted):
    options = {"bias": True} if "bias" in planted else {}
    model = fitted(name, examples_of(rule, modifiers=60), **options)
    torch.testing.assert_close(dict(model.state_dict()), planted, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("name", "share_of_u"), [("lexfunc", 0), ("plf", 1)])
def test_planted_matrices_are_recovered(examples_of, name, share_of_u):
    examples = examples_of(lambda u, v, rows: share_of_u * u + own_matrix(u, v, rows))
    model = fitted(name, examples, ridge=0.03)
    columns = model.matrices(torch.arange(5).repeat_interleave(4), torch.eye(4).repeat(5, 1))
    torch.testing.assert_close(columns.unflatten(0, (5, 4)).mT, MATRICES, atol=0.02, rtol=0)


@pytest.mark.parametrize("bias", [False, True])
def test_lexfunc_is_a_ridge_regression_for_each_modifier(examples_of, bias):
    examples = examples_of(own_matrix, count=40, noise=0.3)
    model = fitted("lexfunc", examples, ridge=0.5, bias=bias, min_phrases=1)
    for modifier in range(5):
        own = examples[examples.left.head == modifier]
        heads = own.right.vectors.numpy()
        ridge = Ridge(0.5, fit_intercept=bias).fit(heads, own.observed.numpy())
        np.testing.assert_allclose(model(own.left, own.right), ridge.predict(heads), atol=1e-4)


def test_generalised_cross_validation_agrees_with_sklearn():
    random, grid = np.random.default_rng(0), np.logspace(-3, 3, 25)
    inputs = random.normal(size=(200, 20))
    outputs = inputs @ random.normal(size=(20, 6)) + random.normal(0, 4, (200, 6))

    def error(strength):
        hat = Ridge(strength, fit_intercept=False).fit(inputs, np.eye(200)).predict(inputs)
        return np.square(outputs - hat @ outputs).sum() / (200 - hat.trace()) ** 2

    best = min(grid, key=error)
    weights = ridge_regression(torch.tensor(inputs), torch.tensor(outputs), None)
    expected = Ridge(best, fit_intercept=False).fit(inputs, outputs).coef_.T
    np.testing.assert_allclose(weights, expected, atol=1e-8)
    # sklearn leaves one out, which the generalised error approximates.
    assert 0.5 < RidgeCV(grid, fit_intercept=False).fit(inputs, outputs).alpha_ / best < 2


@pytest.mark.parametrize("name", ["wadd", "vadd", "dil", "fulladd", "lexfunc", "plf"])
def test_zero_vectors_give_finite_weights(name):
    nothing = Constituent.of_words(torch.zeros(1, 3), torch.zeros(4, dtype=torch.long))
    model = fitted(name, Examples(nothing, nothing, nothing.vectors))
    assert model(nothing, nothing).isfinite().all()


@pytest.mark.skipif(not os.environ.get("NPBRACKET_DATA"), reason="no NPBRACKET_DATA")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("wadd", {}),
        ("dil", {}),
        ("fulladd", {"ridge": 2, "bias": True}),
        ("lexfunc", {"ridge": 2, "bias": True, "min_phrases": 1}),
    ],
)
def test_fits_match_dissect(name, options):
    folder = Path(os.environ["NPBRACKET_DATA"]) / "dissect"
    lines = (folder / "train.txt").read_text().splitlines()
    modifiers, heads, phrases = zip(*map(str.split, lines), strict=True)

    def look_up(file, wanted):
        keys, values = read_vectors(folder / file)
        return Constituent.of_words(torch.tensor(values), torch.tensor([*map(keys.index, wanted)]))

    left, right = look_up("words.dm", modifiers), look_up("words.dm", heads)
    model = fitted(name, Examples(left, right, look_up("phrases.dm", phrases).vectors), **options)
    difference = (model(left, right) - look_up(f"composed-{name}.dm", phrases).vectors).abs().max()
    print(f"{name} differs from DISSECT by at most {difference:.1e}")
    assert difference < 1e-4


def test_an_intercept_does_not_pass_for_a_perfect_fit_when_rows_are_few():
    generator = torch.Generator().manual_seed(0)
    inputs, noise = torch.randn(2, 12, 30, generator=generator, dtype=torch.float64)
    inputs, noise = inputs - inputs.mean(0), noise - noise.mean(0)
    weights = ridge_regression(inputs, noise, None, is_centred=True)
    assert (inputs @ weights).norm() < 0.5 * noise.norm()
