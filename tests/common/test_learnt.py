"""What was learnt is never reused once anything that shaped it has changed."""

import importlib
import os
import sys
import time
from dataclasses import replace

import pytest

from npbracket.bracketing.paper.training import prepare_features
from npbracket.common import sources
from npbracket.common.cache import Cache
from npbracket.composition import base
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
        self.share.data.fill_(own_helper.share())
"""


@pytest.fixture
def fit(tiny_space, tmp_path):
    def noun_model(name, space=tiny_space):
        composer, _ = fit_composer(space, {"name": name}, TrainingSettings(), Cache(tmp_path))
        return composer.models["noun"]

    return noun_model


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Import the plugin as a new process would, with the given helper."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("own_plugin", "own_helper"):
            sys.modules.pop(name, None)

    def with_helper(share):
        (tmp_path / "own_plugin.py").write_text(PLUGIN)
        (tmp_path / "own_helper.py").write_text(f"SCALE = 1\ndef share(): return SCALE * {share}")
        forget()
        importlib.invalidate_caches()
        monkeypatch.setattr(sources, "_STARTED", time.time())
        monkeypatch.setitem(base.MODELS, "own", importlib.import_module("own_plugin").Own)

    yield with_helper
    forget()


def test_a_plugin_is_cached_until_its_helper_or_a_constant_changes(fit, start, tmp_path):
    for share, entries in [(1, 1), (1, 1), (0.25, 2)]:
        start(share)
        assert (fit("own").share, len(Cache(tmp_path).entries())) == (share, entries)
    sys.modules["own_helper"].SCALE = 2
    assert fit("own").share == 0.5


def test_code_that_was_edited_after_its_import_does_not_spoil_the_cache(fit, start, tmp_path):
    start(1)
    helper = tmp_path / "own_helper.py"
    helper.write_text(helper.read_text().replace("* 1", "* 2"))
    os.utime(helper, (time.time() + 1,) * 2)
    assert fit("own").share == 1
    start(2)
    assert fit("own").share == 2


def test_a_notebooks_class_or_patch_is_never_cached(fit, start, tmp_path, monkeypatch):
    start(1)
    cell = {"__name__": "__main__"}
    exec(PLUGIN, cell)
    monkeypatch.setitem(base.MODELS, "own", cell["Own"])
    assert fit("own").share == 1
    start(1)
    exec("own_helper = __import__('own_helper'); own_helper.share = lambda: 3", cell)
    assert fit("own").share == 3
    assert not Cache(tmp_path).entries()


def test_a_built_in_model_is_keyed_by_the_packages_sources(fit, tmp_path, monkeypatch):
    (source := tmp_path / "package" / "linear.py").parent.mkdir()
    monkeypatch.setattr(sources, "_ROOT", source.parent)
    for text, entries in [("ridge = 1", 1), ("ridge = 1", 1), ("ridge = 2", 2)]:
        source.write_text(text)
        monkeypatch.setattr(sources, "_STARTED", time.time())
        fit("wadd")
        assert len(Cache(tmp_path).entries()) == entries


def test_a_fit_is_keyed_by_the_tags_that_the_lexicon_gives(fit, tiny_space, monkeypatch):
    untagged = replace(tiny_space, keys=[key[:-2] for key in tiny_space.keys])
    before, term_of = fit("wadd", untagged).weights.tolist(), space_module.term_of
    monkeypatch.setattr(space_module, "term_of", lambda w: "oil-j" if w == "oil" else term_of(w))
    assert fit("wadd", replace(untagged)).weights.tolist() != before


def test_the_scorer_is_keyed_by_the_counts(tiny_resources, tmp_path):
    cache = Cache(tmp_path)

    def entries_after(space=tiny_resources.space):
        prepare_features(["supervised"], replace(tiny_resources, space=space, cache=cache))
        return len(cache.entries())

    assert [entries_after(), entries_after()] == [1, 1]
    adjacent = tiny_resources.space.patterns["adjacent"]
    recounted = {"adjacent": PatternCounts(adjacent.keys, adjacent.counts + 1)}
    assert entries_after(replace(tiny_resources.space, patterns=recounted)) == 2


def test_each_type_of_device_has_its_own_entry(tmp_path):
    from npbracket.common.stages import learnt_stage

    built = []
    for device in ("cpu", "cuda", "cpu"):
        with learnt_stage(Cache(tmp_path), "x", built.append, code=[], inputs=[], device=device):
            pass
    assert len(built) == 2
