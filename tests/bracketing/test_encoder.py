"""Encoder features, from a tiny encoder with random weights."""

import json
import shutil
from dataclasses import replace

import pytest
import torch

from npbracket import Bracketer, NpbracketError
from npbracket.bracketing.features.triples import Triples
from npbracket.bracketing.paper.training import prepare_features
from npbracket.common.encoder import EncoderSettings
from npbracket.common.tensors import CPU, seeded
from npbracket.common.writing import checksum

PHRASES = [["crude", "oil", "banks"], ["hot", "tea", "loan"], ["zorb", "gas-oil", "fish"]]


@pytest.fixture(scope="module")
def source(tiny_space, tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", ".", "-", "##s"]
    pieces += [key[:-2] for key in tiny_space.keys]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=8,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=8,
        initializer_range=0.5,
    )
    with seeded(0, CPU):
        transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def resources_with(tiny_resources, source):
    def make(folder=source, **settings):
        return replace(tiny_resources, encoder=EncoderSettings([str(folder)], **settings))

    return make


@pytest.fixture(scope="module")
def encode(resources_with):
    def rows(phrases, sentences=None, **settings):
        resources = resources_with(**settings)
        triples = Triples(resources.space, resources.composer, phrases, None, sentences)
        with torch.no_grad():
            return torch.cat(prepare_features(["encoder"], resources)["encoder"](triples), 1)

    return rows


@pytest.fixture(scope="module")
def saved(train_tiny, resources_with, source, tmp_path_factory):
    """A model and its folder. The encoder that it was trained with is gone."""
    folder = tmp_path_factory.mktemp("saved")
    copy = shutil.copytree(source, folder / "encoder")
    model = train_tiny(["pmi", "encoder"], resources=resources_with(copy))
    model.save(folder / "model")
    shutil.rmtree(copy)
    return model, folder / "model"


def test_padding_and_order_change_no_row(encode):
    together = encode(PHRASES)
    assert together.isfinite().all()
    assert len(together.unique(dim=0)) == len(PHRASES)
    singly = encode(PHRASES[::-1], batch_size=1).flip(0)
    torch.testing.assert_close(singly, together, atol=1e-4, rtol=0)


def test_a_sentence_counts_only_if_it_holds_the_phrase(encode):
    sentences = [None, "Tea and milk.", "The fish in Crude  Oil banks " + "and tea " * 900]
    alone, elsewhere, inside = encode(PHRASES[:1] * 3, sentences)
    torch.testing.assert_close(elsewhere, alone, atol=1e-4, rtol=0)
    assert not torch.allclose(inside, alone, atol=1e-2)
    ignored = encode(PHRASES[:1], sentences[2:], use_sentences=False)[0]
    torch.testing.assert_close(ignored, alone, atol=1e-4, rtol=0)


def test_a_saved_model_holds_its_encoder(saved):
    model, folder = saved
    phrases = ["crude oil bank", "hot tea bank loan"]
    assert Bracketer.load(folder).bracket(phrases) == model.bracket(phrases)


@pytest.mark.parametrize("damage", ["cut short", "missing", "names code"])
def test_a_damaged_or_foreign_encoder_is_refused(saved, tmp_path, damage):
    folder = shutil.copytree(saved[1], tmp_path / "model")
    (config,) = folder.rglob("config.json")
    weights = config.with_name("model.safetensors")
    if damage == "cut short":
        weights.write_bytes(weights.read_bytes()[:-99])
    elif damage == "missing":
        shutil.rmtree(config.parent)
    else:
        config.with_name("theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        classes = {"AutoConfig": "theirs.Config", "AutoModel": "theirs.Model"}
        config.write_text(json.dumps({"model_type": "theirs", "auto_map": classes}))
        header = folder / "encoder/encoder.json"  # its maker would have matching checksums
        files = {f"0/{file.name}": checksum(file) for file in config.parent.iterdir()}
        header.write_text(json.dumps(json.loads(header.read_text()) | {"files": files}))
    with pytest.raises(
        NpbracketError, match="Cannot load" if damage == "names code" else "damaged"
    ):
        Bracketer.load(folder)
    assert not (tmp_path / "ran").exists()
