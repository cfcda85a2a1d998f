import math
from dataclasses import replace

import pytest
import torch

from npbracket.common.cache import Cache
from npbracket.common.memory import PeakMemory
from npbracket.common.tensors import CPU
from npbracket.composition import Composition, base, register
from npbracket.composition.composer import Composer
from npbracket.composition.fitting import fit_composer, split_phrases
from npbracket.composition.minibatch import TrainingSettings
from npbracket.errors import NpbracketError


def test_held_out_phrases_are_apart_from_the_training_ones(tiny_space):
    split = split_phrases(tiny_space)
    training, held_out, new = (
        set(tiny_space.phrases[part, 0].tolist()) for part in vars(split).values()
    )
    assert sorted(torch.cat([*vars(split).values()]).tolist()) == [*range(len(tiny_space.phrases))]
    assert held_out and held_out <= training
    assert new and not new & training


def test_each_type_of_phrase_gets_its_own_parameters_from_training_phrases_only(
    tiny_space, tmp_path
):
    space = tiny_space.shuffled(0)  # or the two words of a phrase would be all but equal
    u, v = space.table[space.phrases.T]
    observed = torch.where(tiny_space.is_adjective[tiny_space.phrases[:, :1]], v, u)
    observed[split_phrases(tiny_space).held_out] = 1
    space = replace(space, phrase_vectors=observed)
    composer, report = fit_composer(space, {"name": "wadd"}, TrainingSettings(), Cache(tmp_path))
    assert composer.models["adjective"].weights.tolist() == pytest.approx([0, 1], abs=1e-2)
    assert composer.models["noun"].weights.tolist() == pytest.approx([1, 0], abs=1e-2)
    assert (report["method"], report["parameters"]) == ("exact", 4)


def test_a_fit_is_cached_under_its_space_options_and_seed(tiny_space, tmp_path):
    cache = Cache(tmp_path)

    def entries_after(space=tiny_space, seed=0, **options):
        fit_composer(space, {"name": "fulladd", **options}, TrainingSettings(), cache, seed)
        return len(cache.entries())

    assert [entries_after(), entries_after()] == [1, 1]
    assert entries_after(ridge=2) == 2
    assert entries_after(seed=1) == 3
    assert entries_after(tiny_space.shuffled(0)) == 4


def test_only_models_without_parameters_need_no_phrases(tiny_space, tmp_path):
    space, cache = tiny_space.without_phrases(), Cache(tmp_path)
    assert fit_composer(space, {"name": "add"}, TrainingSettings(), cache)[1]["parameters"] == 0
    with pytest.raises(NpbracketError, match="0 observed adjective-noun phrases"):
        fit_composer(space, {"name": "wadd"}, TrainingSettings(), cache)


def test_an_exact_fit_is_refused_where_there_is_none(tiny_space, tmp_path):
    with pytest.raises(NpbracketError, match="Matrix has no exact fit"):
        fit_composer(tiny_space, {"name": "matrix"}, TrainingSettings("exact"), Cache(tmp_path))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "nothing"}, "No composition model is registered as 'nothing'.*Install"),
        ({"name": "wadd", "ridge": 1}, "it has none"),
        ({"name": "lexfunc", "rigde": 1}, "Choose from: ridge"),
        ({"name": "lexfunc", "ridge": "high"}, "Give a number"),
        ({"name": "lexfunc", "ridge": math.nan}, "Give a number"),
        ({"name": "lexfunc", "bias": "no"}, "true or false"),
        ({"name": "fulllex", "rank": 1.5}, "a whole number"),
        ({"name": "transweight", "transformations": -1}, "Cannot make TransWeight"),
        ({"name": "transweight", "dropout": 2}, "dropout"),
        ({"name": "hybrid", "adjective": "add", "noun": "add", "verb": "add"}, "option of hybrid"),
        ({"name": "hybrid", "adjective": "add", "noun": None}, "names of two models"),
    ],
)
def test_bad_options_are_named(spec, message):
    with pytest.raises(NpbracketError, match=message):
        Composer(spec, 4)


def test_a_model_that_takes_any_keyword_gets_its_options(monkeypatch):
    class Open(Composition):
        def __init__(self, dimensions, **options):
            super().__init__(dimensions)
            self.options = options

    monkeypatch.setitem(base.MODELS, "open", Open)
    assert Composer({"name": "open", "size": 3}, 4).models["noun"].options == {"size": 3}
    with pytest.raises(NpbracketError, match="already registered 'wadd'"):
        register("wadd")(Open)


def test_peak_memory_sees_what_was_taken():
    with PeakMemory(CPU) as memory:
        taken = torch.ones(50 << 20, dtype=torch.uint8)
    assert memory.megabytes > 0.5 * len(taken) / 2**20


def test_an_installed_plugin_with_a_built_in_name_is_told_to_rename(tmp_path, monkeypatch):
    (installed := tmp_path / "rival-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: rival\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[npbracket.compositions]\ngated = rival\n")
    plugin = "from npbracket.composition import *\n@register('gated')\nclass Own(Composition): pass"
    (tmp_path / "rival.py").write_text(plugin)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(base.MODELS, "_sought", set())
    with pytest.raises(NpbracketError, match="of rival under another name"):
        Composer({"name": "gated"}, 4)
