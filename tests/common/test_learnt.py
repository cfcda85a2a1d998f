"""What was learnt is never reused once anything that shaped it has changed."""

import importlib
import sys
from dataclasses import replace

import pytest
import torch

from npbracket.bracketing.features import supervised
from npbracket.bracketing.paper.training import prepare_features
from npbracket.common.cache import Cache
from npbracket.composition import base, linear
from npbracket.composition.fitting import fit_composer
from npbracket.composition.minibatch import TrainingSettings
from npbracket.corpus.patterns import PatternCounts
from npbracket.space import space as space_module

PLUGIN = """
import torch
import own_helper
from npbracket.composition import Composition

class Own(Composition):
    def __init__(self, dimensions):
        super().__init__(dimensions)
        self.share = torch.nn.Parameter(torch.zeros(()))

    def fit_exact(self, examples):
        self.share.data.fill_(own_helper.SHARE)
"""


@pytest.fixture
def fit(tiny_space, tmp_path):
    def noun_model(name, space=tiny_space):
        composer, _ = fit_composer(space, {"name": name}, TrainingSettings(), Cache(tmp_path))
        return composer.models["noun"]

    return noun_model


def test_a_plugin_is_refitted_when_its_helper_changes(fit, tmp_path, monkeypatch):
    (tmp_path / "own_plugin.py").write_text(PLUGIN)
    (tmp_path / "own_helper.py").write_text("SHARE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(base.MODELS, "own", importlib.import_module("own_plugin").Own)
    assert fit("own").share == 1
    (tmp_path / "own_helper.py").write_text("SHARE = 0.25")
    importlib.reload(sys.modules["own_helper"])
    assert fit("own").share == 0.25


def test_a_built_in_model_is_keyed_by_its_code_as_loaded(fit, monkeypatch):
    fit("wadd")
    monkeypatch.setattr(linear, "_two_weights", lambda *_, **__: torch.tensor([3.0, 4.0]))
    assert fit("wadd").weights.tolist() == [3, 4]


def test_a_fit_is_keyed_by_the_tags_that_the_lexicon_gives(fit, tiny_space, monkeypatch):
    untagged = replace(tiny_space, keys=[key[:-2] for key in tiny_space.keys])
    before, term_of = fit("wadd", untagged).weights.tolist(), space_module.term_of
    monkeypatch.setattr(space_module, "term_of", lambda w: "oil-j" if w == "oil" else term_of(w))
    assert fit("wadd", replace(untagged)).weights.tolist() != before


def test_the_scorer_is_keyed_by_its_code_and_the_counts(tiny_resources, tmp_path, monkeypatch):
    cache = Cache(tmp_path)

    def entries_after(space=tiny_resources.space):
        prepare_features(["supervised"], replace(tiny_resources, space=space, cache=cache))
        return len(cache.entries())

    assert [entries_after(), entries_after()] == [1, 1]
    adjacent = tiny_resources.space.patterns["adjacent"]
    recounted = {"adjacent": PatternCounts(adjacent.keys, adjacent.counts + 1)}
    assert entries_after(replace(tiny_resources.space, patterns=recounted)) == 2
    monkeypatch.setattr(supervised, "_EPOCHS", 1)
    assert entries_after() == 3


def test_each_type_of_device_has_its_own_entry(tmp_path):
    from npbracket.common.stages import learnt_stage

    built = []
    for device in ("cpu", "cuda", "cpu"):
        with learnt_stage(Cache(tmp_path), "x", built.append, code=[], inputs=[], device=device):
            pass
    assert len(built) == 2
