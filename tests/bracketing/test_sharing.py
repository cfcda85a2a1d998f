"""Models that go to someone else: their plugins, their cards and the Hub."""

import importlib
import linecache
import sys
from types import SimpleNamespace

import huggingface_hub
import pytest
import yaml

from npbracket import Bracketer, NpbracketError, RecursiveBracketer
from npbracket.bracketing import sharing
from npbracket.common.registry import REGISTRIES
from npbracket.common.sources import class_fingerprint

PLUGIN = """
import torch
from npbracket.bracketing.classifiers import Svm, register_classifier
from npbracket.bracketing.features import FeatureSet, register_features
from npbracket.composition import Composition, register
from shared_helper import squash

SHARE = 0.5

@register("shared")
class Blend(Composition):
    def forward(self, left, right):
        return SHARE * left.vectors + right.vectors

@register_features("shared")
class Cosine(FeatureSet):
    def __call__(self, triples):
        a, b, c = (part.vectors for part in triples.parts)
        return [squash((a * b).sum(1, keepdim=True))]

@register_classifier("shared")
class Sure(Svm):
    def __init__(self, strengths=(1,)):
        super().__init__(strengths)
        self.spec["name"] = "shared"

    def _logits(self, features):
        return 2 * super()._logits(features)
"""
HELPER = "def squash(values):\n    return values.tanh()\n"


@pytest.fixture
def import_edited(tmp_path, monkeypatch):
    """Import the plugin afresh, with one piece of its text or its helper's replaced."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    files = {"shared_plugin": PLUGIN, "shared_helper": HELPER}

    def edit(old="", new=""):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        importlib.import_module("shared_plugin")

    edit()
    yield edit
    for name in files:
        del sys.modules[name]
    for registry in REGISTRIES.values():
        registry.pop("shared", None)


def test_only_a_change_that_could_matter_is_refused(
    import_edited, tiny_space, tiny_phrases, tmp_path
):
    parts = {"composition": "shared", "features": ["shared"], "classifier": "shared"}
    model = Bracketer.train(tiny_phrases, tiny_space, **parts)
    model.save(tmp_path / "model")
    for old, new, kind in [
        ("SHARE = 0.5", "SHARE = 0.25", "composition model"),
        ("+ right", "- right", "composition model"),
        ("a * b", "b * c", "feature set"),
        ("tanh", "sigmoid", "feature set"),
        ("return 2", "return 3", "classifier"),
    ]:
        import_edited(old, new)
        with pytest.raises(NpbracketError, match=f"The {kind} 'shared', in shared_plugin, has ch"):
            Bracketer.load(tmp_path / "model")
    for old, new in [
        ("SHARE = 0.5", "SHARE  = 0.50  # a comment\nimport math\nclass Another: a = 1"),
        ("(Composition):", "(Composition):\n    'A docstring.'"),
    ]:
        import_edited(old, new)
        loaded = Bracketer.load(tmp_path / "model")
        assert loaded.bracket("hot tea bank") == model.bracket("hot tea bank")


def test_a_recursive_models_changed_plugin_is_refused(
    import_edited, tiny_space, tiny_phrases, tmp_path
):
    settings = {"recursive": {"width": 8}, "training": {"epochs": 1}}
    model = RecursiveBracketer.train(
        tiny_phrases[:40], tiny_space, composition="shared", **settings
    )
    model.save(tmp_path / "model")
    import_edited("+ right", "- right")
    with pytest.raises(NpbracketError, match="has changed since"):
        Bracketer.load(tmp_path / "model")
    with pytest.raises(NpbracketError, match="has changed since"):
        RecursiveBracketer.train(tiny_phrases[:40], init=tmp_path / "model")


def test_a_notebooks_class_is_known_by_its_cell(monkeypatch):
    def fingerprint(share):
        cell = f"class Blend:\n    def forward(self):\n        return {share}\n"
        monkeypatch.setitem(linecache.cache, "<cell>", (0, None, [cell], "<cell>"))
        exec(compile(cell, "<cell>", "exec"), namespace := {"__name__": "notebook"})
        return class_fingerprint(namespace["Blend"])

    assert fingerprint(1) == fingerprint(1) != fingerprint(2)


def test_a_card_describes_the_model_and_holds_no_training_text(tiny_model_folder, tiny_phrases):
    _, front, text = (tiny_model_folder / "README.md").read_text().split("---\n")
    assert yaml.safe_load(front)["library_name"] == "npbracket"
    assert "Family: paper" in text
    assert '"name": "svm"' in text
    assert not any(phrase.text in text for phrase in tiny_phrases)
    card = sharing.model_card("recursive", {"encoder": {"model": "some/bert"}}, 1200, {})
    assert yaml.safe_load(card.split("---\n")[1])["base_model"] == "some/bert"
    assert "learnt from: 1,200" in card


@pytest.fixture
def hub(tiny_model_folder, tmp_path, monkeypatch):
    """A pretended Hub with one npbracket model and one of another kind."""
    state = SimpleNamespace(is_online=True, asked=[], downloaded=[])
    files = {"team/brackets": "model.json", "team/giant": "model-00001.safetensors"}

    def model_info(repository, timeout):
        state.asked.append(repository)
        if not state.is_online or repository not in files:
            raise OSError("404 Client Error. (Request ID: 1)\nand much more")
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=files[repository])])

    def snapshot_download(repository, local_files_only=False):
        if not local_files_only:
            state.downloaded.append(repository)
        if repository not in state.downloaded:
            raise FileNotFoundError
        return str(tiny_model_folder)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    yield state
    sharing.download_model.cache_clear()


def test_a_model_loads_by_its_name_on_the_hub_and_then_offline(hub, tiny_bracketer):
    for hub.is_online in (True, False):
        sharing.download_model.cache_clear()
        loaded = Bracketer.load("team/brackets")
        assert loaded.bracket("hot tea bank") == tiny_bracketer.bracket("hot tea bank")
    assert hub.downloaded == ["team/brackets"]


def test_a_wrong_name_downloads_nothing_and_a_local_path_asks_nothing(hub, tmp_path):
    (tmp_path / "runs").mkdir()
    for path in ("runs/modle", "./team/brackets", "a/b/c", "model", "run/model", "~/nowhere"):
        with pytest.raises(NpbracketError, match="is not a saved model"):
            Bracketer.load(path)
    assert not hub.asked
    for name, reason in [("team/giant", "it has no model.json"), ("team/typo", "404 Client Error")]:
        with pytest.raises(NpbracketError, match=rf"no folder {name},.*\({reason}\)"):
            Bracketer.load(name)
    assert not hub.downloaded
