"""CUDA against the CPU. NPBRACKET_TEST_DEVICE=cpu runs these bodies without a GPU."""

import json
import os
from dataclasses import replace

import pytest
import torch

from benchmarks import gpu
from npbracket import Bracketer, RecursiveBracketer, Space
from npbracket.bracketing.classifiers import svm_fitting
from npbracket.bracketing.features import FEATURE_SETS
from npbracket.bracketing.paper.training import DecisionTable
from npbracket.common.cache import Cache
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.corpus import Corpus
from npbracket.datasets.folds import FoldSettings
from npbracket.evaluation.cross_validation import Study
from npbracket.evaluation.reconstruction import reconstruction
from npbracket.heads.settings import HeadSettings

DEVICE = os.environ.get("NPBRACKET_TEST_DEVICE", "cuda")
EXACT = ["add", "mult", "wadd", "vadd", "dil", "fulladd", "lexfunc", "plf"]
NEURAL = ["matrix", "wmask", "fulllex", "transweight", "gated"]

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(DEVICE != "cpu" and not torch.cuda.is_available(), reason="no GPU"),
]


@pytest.fixture(scope="module")
def space(tiny_space, tmp_path_factory):
    tiny_space.save(folder := tmp_path_factory.mktemp("space"))
    return Space.load(folder, DEVICE)


@pytest.fixture
def cache(tmp_path):
    """With NPBRACKET_TEST_DEVICE=cpu, the reference's cache would answer for the device."""
    return Cache(tmp_path / "cache")


@pytest.fixture
def resources(tiny_resources, space, cache):
    composer, _ = fit_composer(space, {"name": "wadd"}, TrainingSettings(), cache)
    return replace(tiny_resources, space=space, composer=composer, cache=cache)


def assert_close(on_device, on_cpu, tolerance):
    assert on_device.device.type == torch.device(DEVICE).type
    torch.testing.assert_close(on_device.cpu(), on_cpu, atol=tolerance, rtol=0)


@pytest.mark.parametrize("reduction", ["nmf", "svd", "none"])
def test_spaces_have_the_same_cosines(tiny_corpus, tiny_space_settings, cache, reduction):
    settings = replace(tiny_space_settings, reduction=reduction, dimensions=6)  # one for each topic
    corpus = Corpus(tiny_corpus.settings, cache, tiny_corpus.workers)
    ours = Space.from_corpus(corpus, settings, torch.device(DEVICE)).table
    reference = Space.from_corpus(tiny_corpus, settings).table
    assert_close(ours @ ours.T, reference @ reference.T, 0.02)


@pytest.mark.parametrize("name", EXACT)
def test_exact_fits_compose_alike(tiny_space, tiny_cache, space, cache, name):
    ours, reference = (
        reconstruction(s, fit_composer(s, {"name": name}, TrainingSettings(), c)[0])[0]
        for s, c in [(space, cache), (tiny_space, tiny_cache)]
    )
    assert ours["cosine"] == pytest.approx(reference["cosine"], abs=1e-3)


@pytest.mark.parametrize("mixed_precision", [False, True])
@pytest.mark.parametrize("name", [*EXACT[2:], *NEURAL])
def test_training_reaches_the_same_loss(
    tiny_space, tiny_cache, space, cache, name, mixed_precision
):
    settings = TrainingSettings("minibatch", batch_size=16, mixed_precision=mixed_precision)
    ours, reference = (
        reconstruction(s, fit_composer(s, {"name": name}, settings, c)[0])[0]
        for s, c in [(space, cache), (tiny_space, tiny_cache)]
    )
    assert ours["cosine"] == pytest.approx(reference["cosine"], abs=0.05)


@pytest.mark.parametrize("name", [name for name in FEATURE_SETS if name != "encoder"])
def test_saved_features_have_the_same_values(
    train_tiny, tiny_resources, tiny_phrases, tmp_path, name
):
    resources = replace(tiny_resources, heads=HeadSettings(classes=4, clusterings=1))
    train_tiny([name], resources=resources).save(tmp_path / "model")
    ours, reference = (
        torch.cat(
            DecisionTable.build(tiny_phrases, m.space, m.composer, m.model.features).blocks(), 1
        )
        for m in (Bracketer.load(tmp_path / "model", device) for device in (DEVICE, "cpu"))
    )
    # Rounding may swap a word's tenth neighbour for its eleventh.
    assert_close(ours, reference, 0.5 if name == "smoothed" else 1e-3)


@pytest.mark.parametrize("classifier", ["svm", "mlp"])
def test_cross_validation_is_as_accurate(tiny_phrases, tiny_resources, resources, classifier):
    ours, reference = (
        Study(tiny_phrases, r, {"name": classifier, "strengths": [1]}, FoldSettings(3))
        .predict(["pmi", "plausibility", "supervised"])
        .accuracy()
        for r in (resources, tiny_resources)
    )
    assert ours == pytest.approx(reference, abs=0.03)


def test_the_svm_through_landmarks_has_the_same_log_odds(train_tiny, resources, monkeypatch):
    monkeypatch.setattr(svm_fitting, "MOST_EXACT_ROWS", 10)
    phrases = [("crude", "oil", "bank"), ("hot", "bank", "loan")]
    ours, reference = (
        m.model.log_odds(phrases) for m in (train_tiny(resources=resources), train_tiny())
    )
    assert ours == pytest.approx(reference, abs=0.05)


@pytest.mark.parametrize(("composition", "context_layers"), [("gated", 0), ("fulllex", 1)])
def test_a_recursive_model_learns_on_the_device_and_answers_alike_on_the_cpu(
    space, cache, tiny_phrases, tmp_path, composition, context_layers
):
    model = RecursiveBracketer.train(
        tiny_phrases,
        space,
        composition=composition,
        recursive={"width": 16, "context_layers": context_layers},
        training={"epochs": 6, "batch_size": 16, "patience": 6, "learning_rate": 0.01},
        cache_dir=cache.root,
    )
    answers = model.bracket([phrase.text for phrase in tiny_phrases])
    right = [a.structure == p.tree for a, p in zip(answers, tiny_phrases, strict=True)]
    assert sum(right) > 0.8 * len(right)
    model.save(tmp_path / "model")
    assert_same_answers(model, Bracketer.load(tmp_path / "model"))


def test_the_bundled_model_brackets_alike():
    assert_same_answers(Bracketer.load(device=DEVICE), Bracketer.load())


def assert_same_answers(on_device, on_cpu):
    phrases = ["crude oil bank", "hot tea bank loan", "gas and oil pipeline", "zorb tea", "of"]
    answers = (model.bracket(phrases, k_best=2) for model in (on_device, on_cpu))
    for ours, reference in zip(*answers, strict=True):
        assert (ours.tree, ours.head) == (reference.tree, reference.head)
        assert ours.probability == pytest.approx(reference.probability, abs=1e-3)


def test_the_benchmark_finds_that_every_stage_agrees(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "describe_machine", str)  # a simulated GPU has no name
    gpu.main(["--device", DEVICE, "--scale", "0.05", "--output", str(tmp_path / "gpu.json")])
    stages = json.loads((tmp_path / "gpu.json").read_text())["stages"]
    assert {row["stage"]: row["status"] for row in stages} == dict.fromkeys(gpu.WORKLOADS, "agrees")


def test_a_model_brackets_alike(tiny_bracketer, tiny_model_folder):
    assert_same_answers(Bracketer.load(tiny_model_folder, DEVICE), tiny_bracketer)


def test_a_model_trained_on_the_device_loads_on_the_cpu(train_tiny, resources, tmp_path):
    model = train_tiny(classifier="mlp", resources=resources)
    model.save(tmp_path / "model")
    ours, loaded = (
        m.bracket("crude oil bank")[0] for m in (model, Bracketer.load(tmp_path / "model"))
    )
    assert loaded.probability == pytest.approx(ours.probability, abs=1e-3)
