"""Skip-gram and encoder spaces, on the planted corpus."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from npbracket import NpbracketError
from npbracket.common.encoder import load_encoder
from npbracket.common.tensors import CPU, seeded, unit
from npbracket.corpus.corpus import Corpus
from npbracket.corpus.sources import CorpusSettings
from npbracket.corpus.workers import Workers
from npbracket.space.exchange import load_space
from npbracket.space.rows import choose_rows
from npbracket.space.settings import SpaceSettings
from npbracket.space.skipgram import write_sentences
from npbracket.space.space import Space

SGNS = SpaceSettings(kind="sgns", dimensions=8, min_phrase_count=3, subsampling=0)
WIDTH = 8


def save_encoder(folder, words, seed=0):
    transformers = pytest.importorskip("transformers")
    # Without "barrel", so that the texts differ in their number of tokens.
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "bar",
        "##rel",
        *sorted(words - {"barrel"}),
    ]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    sizes = {"hidden_size": WIDTH, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    with seeded(seed, CPU):
        transformers.BertModel(config).save_pretrained(folder)


@pytest.fixture
def words(tiny_space):
    return {key[:-2] for key in tiny_space.keys}


@pytest.fixture
def encoder(words, tmp_path):
    save_encoder(tmp_path, words)
    return SpaceSettings(kind="encoder", model=str(tmp_path), min_phrase_count=3)


def test_skipgram_puts_words_and_phrases_among_their_topic(tiny_corpus, tiny_space):
    pytest.importorskip("gensim")
    space = Space.from_corpus(tiny_corpus, SGNS)
    assert space.keys == tiny_space.keys
    assert space.phrases.equal(tiny_space.phrases)
    assert space.patterns["adjacent"].counts.sum() == tiny_space.patterns["adjacent"].counts.sum()
    # Two words are of one topic if they have a neighbour in common.
    adjacent = np.zeros((len(space.keys),) * 2)
    adjacent[tiny_space.patterns["adjacent"].pairs()] = 1
    share_topic = adjacent @ adjacent.T > 0
    nearest_other = space.nearest(unit(space.vectors), 2)[1][:, 1]
    assert share_topic[range(len(space.keys)), nearest_other].all()
    nearest = space.nearest(unit(space.phrase_vectors), 1)[1][:, 0]
    assert share_topic[space.phrases[:, 1], nearest].mean() > 0.95


def test_phrases_are_joined_only_where_adjacent_and_common_ones_not_always(tiny_cache, tmp_path):
    lines = ["The crude oil is in the tea."] * 800 + ["Hot tea is a drink."] * 30
    lines += ["The hot and the tea.", "Of the."] * 10 + ["The bank loan rate."] * 40
    lines += ["The bank is a loan at a rate."] * 200
    (tmp_path / "corpus.txt").write_text("\n".join(lines))
    corpus = Corpus(CorpusSettings(str(tmp_path / "corpus.txt")), tiny_cache, Workers(1))
    rows = choose_rows(corpus, SGNS)
    counts = write_sentences(corpus, rows, 0, tmp_path / "out")

    names = [term[:-2] for term in corpus.vocabulary.terms]
    names += [f"{names[modifier]}_{names[head]}" for modifier, head in rows.phrases]
    written = [[*map(int, line.split())] for line in (tmp_path / "out").read_text().splitlines()]
    assert Counter(row for line in written for row in line) == Counter(dict(enumerate(counts)))
    found = Counter(" ".join(names[row] for row in line) for line in written)
    assert found["hot tea"] == 10
    assert found["hot_tea drink"] == 30 - found["hot tea drink"] == pytest.approx(40 / 2, abs=6)
    assert found["crude_oil tea"] == 800 - found["crude oil tea"] == pytest.approx(200, abs=40)
    assert found["bank_loan rate"] == 40 - found["bank loan_rate"] == pytest.approx(20, abs=10)


def test_an_encoder_gives_each_text_its_mean_state(tiny_corpus, tiny_space, encoder):
    space = Space.from_corpus(tiny_corpus, encoder)
    assert space.phrases.equal(tiny_space.phrases)
    oil, barrel = space.keys.index("oil-n"), space.keys.index("barrel-n")
    phrase = space.phrase_vectors[space.phrases.tolist().index([oil, barrel])]
    tokeniser, model = load_encoder(encoder.model)
    for text, vector in {"oil": space.vectors[oil], "oil barrel": phrase}.items():
        states = model(**tokeniser(text, return_tensors="pt")).last_hidden_state[0]
        torch.testing.assert_close(vector, unit(states.mean(0)))

    whole = torch.cat([space.vectors, space.phrase_vectors]).numpy()
    best = whole @ np.linalg.svd(whole)[2][:3].T
    narrow = Space.from_corpus(tiny_corpus, replace(encoder, dimensions=3)).vectors
    np.testing.assert_allclose(narrow.abs(), abs(best[: len(narrow)]), atol=1e-4)


def test_without_a_corpus_a_saved_space_is_encoded_and_again_if_the_weights_change(
    tiny_corpus, tiny_space, tiny_cache, encoder, words, tmp_path
):
    tiny_space.save(tmp_path / "space")
    settings = SpaceSettings(kind="encoder", model=encoder.model)
    space = load_space(tmp_path / "space", settings, tiny_cache)
    assert space.vector_fingerprint == Space.from_corpus(tiny_corpus, encoder).vector_fingerprint
    assert space.patterns.keys() == tiny_space.patterns.keys()
    save_encoder(tmp_path, words, seed=1)
    assert not load_space(tmp_path / "space", settings, tiny_cache).vectors.equal(space.vectors)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "sgns", "weighting": "log"}, "space.weighting does nothing"),
        ({"epochs": 2}, "space.epochs does nothing"),
        ({"kind": "sgns"}, "space.kind=sgns .* Set corpus.path"),
        ({"kind": "encoder", "words": 9}, "space.words=9 .* Set corpus.path"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(tiny_cache, settings, message):
    with pytest.raises(NpbracketError, match=message):
        load_space(None, SpaceSettings(**settings), tiny_cache)


def test_modernbert_can_be_saved_with_fewer_layers(encoder, tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": WIDTH, "intermediate_size": 8, "num_attention_heads": 2}
    tokeniser = transformers.AutoTokenizer.from_pretrained(encoder.model)
    sizes |= {"vocab_size": len(tokeniser), "pad_token_id": tokeniser.pad_token_id}
    config = transformers.ModernBertConfig(num_hidden_layers=4, **sizes)
    tokeniser.save_pretrained(tmp_path / "modern")
    transformers.ModernBertModel(config).save_pretrained(tmp_path / "modern")
    load_encoder(str(tmp_path / "modern"), depth=0.5)[1].save_pretrained(tmp_path / "cut")
    assert len(transformers.AutoModel.from_pretrained(tmp_path / "cut").layers) == 2


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_an_encoder_space_is_the_same_on_a_gpu(tiny_corpus, encoder):
    settings = replace(encoder, dimensions=3)
    on_gpu, on_cpu = (
        Space.from_corpus(tiny_corpus, settings, torch.device(d)) for d in ("cuda", "cpu")
    )
    assert on_gpu.vectors.device.type == on_gpu.phrases.device.type == "cuda"
    torch.testing.assert_close(on_gpu.vectors.cpu().abs(), on_cpu.vectors.abs(), atol=1e-3, rtol=0)
