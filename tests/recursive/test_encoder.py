"""An encoder beneath the network: its adapters, its saving, and what makes one useless."""

import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from npbracket import Bracketer, NpbracketError
from npbracket.bracketing.recursive.encoder import EncoderDesign, TunedEncoder
from npbracket.common.word_encoder import Tokens, WordEncoder

transformers = pytest.importorskip("transformers")

PHRASES = ["crude oil signal", "the hot tea of the bank loan", "oil and gas pipeline", "tea"]
SIZES = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 2}


def answers(model):
    return [
        (a.tree, pytest.approx(a.probability, abs=1e-4), a.arcs) for a in model.bracket(PHRASES)
    ]


@pytest.fixture
def source(encoder_folder, tmp_path):
    return shutil.copytree(encoder_folder, tmp_path / "source")


@pytest.fixture
def on_hub(encoder_folder, tmp_path, monkeypatch):
    """A hub with one model. It notes the revisions that it is asked for."""
    snapshot, asked = shutil.copytree(encoder_folder, tmp_path / "c0ffee"), []

    def download(name, revision, **_):
        if not snapshot.exists():
            raise OSError("offline")
        asked.append(revision)
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return snapshot, asked


@pytest.mark.parametrize("rank", [2, 0])
def test_an_encoder_is_fine_tuned_reads_sentences_and_moves_with_the_model(
    train_recursive, source, tmp_path, rank
):
    settings = {"width": 8, "adapter_rank": rank}
    model = train_recursive(encoder={"models": [str(source)]}, recursive=settings, limit=30)
    model.save(tmp_path / "model")
    pretrained = load_file(source / "model.safetensors")
    weights = load_file(tmp_path / "model/encoder/model.safetensors")
    changed = {name for name in weights if not torch.equal(weights[name], pretrained[name])}
    assert {name[:15] for name in changed} == {"encoder.layer.1"}  # the upper of the two in use

    shutil.rmtree(source)
    loaded = Bracketer.load(tmp_path / "model")
    assert answers(loaded) == answers(model)
    sentences = [None, "the fish of crude oil signal tea", "it is not here"]
    alone, inside, absent = (loaded.bracket(PHRASES[0], [s])[0].probability for s in sentences)
    assert absent == alone != inside
    (tmp_path / "model/encoder/model.safetensors").write_bytes(b"")
    with pytest.raises(NpbracketError, match="damaged"):
        Bracketer.load(tmp_path / "model")


def test_a_named_encoder_is_saved_as_its_commit_and_adapters(train_recursive, on_hub, tmp_path):
    (snapshot, asked), encoder = on_hub, {"models": ["owner/tiny"], "revision": "v1"}
    model = train_recursive(encoder=encoder, limit=30)
    model.save(tmp_path / "model")
    assert {*asked} == {"v1"}
    assert not (tmp_path / "model/encoder").exists()
    assert answers(Bracketer.load(tmp_path / "model")) == answers(model)
    assert asked[-1] == "c0ffee"

    whole = train_recursive(
        init=tmp_path / "model", recursive={"save_encoder": True, "replay": 0}, limit=30
    )
    whole.save(tmp_path / "whole")
    shutil.rmtree(snapshot)
    assert answers(Bracketer.load(tmp_path / "whole")) == answers(whole) != answers(model)
    with pytest.raises(NpbracketError, match=r"owner/tiny.*offline"):
        Bracketer.load(tmp_path / "model")


def test_a_folder_without_a_tokeniser_is_refused(source):
    (source / "vocab.txt").unlink()
    with pytest.raises(NpbracketError, match="tokeniser"):
        WordEncoder(str(source))


def test_weights_under_other_names_are_refused(source):
    weights = load_file(source / "model.safetensors")
    save_file({f"module.{name}": w.clone() for name, w in weights.items()}, source / "other")
    (source / "other").replace(source / "model.safetensors")
    with pytest.raises(NpbracketError, match="would be random"):
        WordEncoder(str(source))


def test_albert_has_weights_to_tune(source):
    tokeniser = transformers.AutoTokenizer.from_pretrained(source)
    config = transformers.AlbertConfig(vocab_size=len(tokeniser), embedding_size=8, **SIZES)
    transformers.AlbertModel(config).save_pretrained(source)
    tokeniser.save_pretrained(source)
    encoder = TunedEncoder(EncoderDesign(str(source)))
    encoder.start_tuning(2, 0.5, False)
    assert any(weights.requires_grad for weights in encoder.parameters())


def test_a_tokeniser_without_offsets_serves(tmp_path):
    (tmp_path / "vocab.txt").write_text("a 1\nb 1\nab 1\nb@@ 1\n")
    (tmp_path / "bpe.codes").write_text("a b</w> 1\nx y 1\n")
    tokeniser = transformers.BertweetTokenizer(
        str(tmp_path / "vocab.txt"), str(tmp_path / "bpe.codes")
    )
    tokeniser.save_pretrained(tmp_path / "tweets")
    config = transformers.RobertaConfig(vocab_size=len(tokeniser), **SIZES)
    transformers.RobertaModel(config).save_pretrained(tmp_path / "tweets")
    tokens = WordEncoder(str(tmp_path / "tweets")).tokenise([["a", "ba"]], [("a ", "")])
    assert tokens.words.tolist() == [[-1, -1, 0, 1, 1, -1]]


def test_tokens_are_those_of_the_whole_text(encoder_folder):
    encoder = WordEncoder(str(encoder_folder))
    tokens = encoder.tokenise([["oils", "bank"]], [("the tea (", "), of fish")])
    assert tokens.ids.tolist() == [encoder.tokeniser("the tea (oils bank), of fish").input_ids]
    assert tokens.words.tolist() == [[-1, -1, -1, -1, 0, 0, 1, -1, -1, -1, -1, -1]]


def test_joined_batches_have_the_states_of_their_parts(encoder_folder):
    encoder = WordEncoder(str(encoder_folder))
    parts = [encoder.tokenise([["oil", "bank"]], [(before, "")]) for before in ("", "the tea of ")]
    apart = torch.cat([encoder(part, 2)[0] for part in parts])
    torch.testing.assert_close(encoder(Tokens.joined(parts), 2)[0], apart)


def test_a_long_address_beside_a_phrase_costs_little_and_cuts_nothing(encoder_folder):
    address = "/".join(["oil"] * 5000)
    encoder = TunedEncoder(EncoderDesign(str(encoder_folder)))
    tokens = encoder.read([["hot", "tea"]], [f"{address} hot tea {address}"])
    assert tokens.counts[0] < 140
    assert [word for word in tokens.words[0].tolist() if word >= 0] == [0, 1]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_on_a_gpu_a_seed_repeats_exactly_and_the_cpu_answers_alike(
    train_recursive, encoder_folder, tiny_space, tmp_path
):
    tiny_space.save(tmp_path / "space")
    settings = {
        "space": tmp_path / "space",
        "encoder": {"models": [str(encoder_folder)]},
        "recursive": {"width": 8, "context_layers": 1},
        "training": {"epochs": 2, "deterministic": True},
    }
    first, second = (
        train_recursive(**settings, device="cuda", cache_dir=tmp_path / n) for n in "ab"
    )
    assert first.model.network.encoder.model.device.type == "cuda"
    assert first.bracket(PHRASES) == second.bracket(PHRASES)
    first.save(tmp_path / "model")
    on_gpu, on_cpu = (m.bracket(PHRASES) for m in (first, Bracketer.load(tmp_path / "model")))
    assert [a.probability for a in on_gpu] == pytest.approx([a.probability for a in on_cpu], 0.05)
