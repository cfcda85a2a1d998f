import random

import pytest

from npbracket.corpus import raw_text
from npbracket.corpus.shards import MAX_SENTENCE_TOKENS


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('("crude oil"), he said;', '( " crude oil " ) , he said ;'),
        ("the U.S. and Mr. J. Smith", "the U.S. and Mr. J. Smith"),
        ("$1,200.50 at 10:30 or 5%", "$ 1,200.50 at 10:30 or 5 %"),
        ("the bank's men’s O'Neill isn't", "the bank 's men ’s O'Neill is n't"),
        ("long-term R&D and/or oil—gas", "long-term R&D and / or oil — gas"),
        ("café nai\u0308ve 東京 한국", "café nai\u0308ve 東京 한국"),
        ("  crude\toil\u00a0sector\u2009price  ", "crude oil sector price"),
    ],
)
def test_tokens(open_corpus, sentences_of, text, tokens):
    assert sentences_of(open_corpus(text)) == [tokens]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Oil rose. Gas fell! Why? 2024 came", ["Oil rose .", "Gas fell !", "Why ?", "2024 came"]),
        ('He said "go." She left', ['He said " go . "', "She left"]),
        ("See Dr. Smith and J. Doe", ["See Dr. Smith and J. Doe"]),
        ("It rose approx. five points", ["It rose approx . five points"]),
        ("a heading\nthe text", ["a heading", "the text"]),
        ("Oil rose.\u00a0Gas fell", ["Oil rose .", "Gas fell"]),
        ("oil\n\u2009 gas\n\u2009", ["oil", "gas"]),
    ],
)
def test_sentences(open_corpus, sentences_of, text, sentences):
    assert sentences_of(open_corpus(text)) == sentences


def test_blank_lines_and_files_end_sentences(open_corpus, sentences_of, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    (folder / "1.txt").write_text("\n\none\ntwo\n\nthree \n \t\n\nfour")
    (folder / "2.txt").write_text("five\n\n")
    assert sentences_of(open_corpus(folder)) == ["one", "two", "three", "four", "five"]


@pytest.fixture(scope="module")
def messy_text():
    pieces = [*"\"'’().,;:!?-&%\u00ad", "'s", "n't", "Mr", "vs", "etc", "U", "a", "é", "東"]
    pieces += ["oil", "Prof", "sector", "12", "3", *" " * 9, "\n", "\t", "\u2009"]
    return "".join(random.Random(0).choices(pieces, k=30_000))


def test_only_whitespace_is_lost(open_corpus, sentences_of, messy_text):
    text = messy_text.replace("%", "\a")
    sentences = sentences_of(open_corpus(text, format="text", shard_characters=3000))
    read = "".join(sentences)
    assert read.replace(" ", "") == "".join(text.split())


def test_plain_chunks_are_split_as_the_full_rule_would(
    open_corpus, sentences_of, messy_text, monkeypatch
):
    quick = sentences_of(open_corpus(messy_text, format="text"))
    monkeypatch.setattr(raw_text, "_PLAIN_CHUNK", "^oil$")
    assert sentences_of(open_corpus(messy_text, format="text")) == quick


@pytest.mark.parametrize("size", [1000, 1777])
def test_shard_size_moves_no_boundary(open_corpus, sentences_of, messy_text, size):
    whole = sentences_of(open_corpus(messy_text, format="text"))
    assert sentences_of(open_corpus(messy_text, format="text", shard_characters=size)) == whole


def test_one_huge_line_is_cut_between_sentences(open_corpus, sentences_of):
    corpus = open_corpus("Dr. Smith sold crude oil abroad. " * 40_000, shard_characters=100_000)
    assert sentences_of(corpus) == ["Dr. Smith sold crude oil abroad ."] * 40_000
    assert len(list(corpus.shards())) > 10


@pytest.mark.parametrize("size", [1000, 100_000])
def test_text_without_punctuation_gets_bounded_sentences(open_corpus, sentences_of, size):
    sentences = sentences_of(open_corpus("é oil " * 1000, shard_characters=size))
    assert " ".join(sentences).split() == ["é", "oil"] * 1000
    assert max(len(sentence.split()) for sentence in sentences) <= MAX_SENTENCE_TOKENS


def test_text_without_spaces_is_cut_between_characters(open_corpus, sentences_of):
    sentences = sentences_of(open_corpus("東京" * 1000, shard_characters=1000))
    assert "".join(sentences) == "東京" * 1000
