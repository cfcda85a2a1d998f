from pathlib import Path

import pytest
import yaml

from npbracket.errors import NpbracketError

CONLLU = """\
# newdoc id = one
# text = Live geese aren't flying.
1\tLive\tlive\tADJ\tJJ\t_\t2\tamod\t_\t_
2\tgeese\tgoose\tNOUN\tNNS\t_\t5\tnsubj\t_\t_
3-4\taren't\t_\t_\t_\t_\t_\t_\t_\t_
3\tare\tbe\tAUX\tVBP\t_\t5\taux\t_\t_
4\tn't\tnot\tPART\tRB\t_\t5\tadvmod\t_\t_
5\tflying\tfly\tVERB\tVBG\t_\t0\troot\t_\t_
5.1\tflying\tfly\tVERB\tVBG\t_\t_\t_\t_\t_

1\t#\t#\tSYM\tNN\t_\t2\tdep\t_\t_
2\tZorbs\t_\tPROPN\tNNP\t_\t0\troot\t_\t_

# newdoc id = two
1\tOil\toil\tNOUN\tNN\t_\t0\troot\t_\t_
"""
UKWAC = """\
<text id="one">
<s>
Live\tJJ\tlive
geese\tNNS\tgoose
are\tVBP\tbe
n't\tRB\tnot
flying\tVVG\tfly
</s>
<s>
#\t#\t#
Zorbs\tNP\t<unknown>
</s>
</text>
<text id="two">
<s>
Oil\tNN\toil
</s>
</text>
"""
PARSED_UKWAC = "".join(
    "{0}\t{2}\t{1}\t1\t0\tROOT\n".format(*line.split("\t")) if "\t" in line else f"{line}\n"
    for line in UKWAC.splitlines()
)
LAYOUTS = pytest.mark.parametrize("text", [CONLLU, UKWAC, PARSED_UKWAC], ids=["conllu", "3", "6"])
FORMS = ["Live geese are n't flying", "# Zorbs", "Oil"]
TERMS = ["live-j goose-n _ _ fly-v", "_ zorbs-n", "oil-n"]


@LAYOUTS
@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n", "\t\n"),
    ],
    ids=["clean", "windows", "trailing spaces", "trailing tabs"],
)
def test_tagged_files_keep_their_lemmas_tags_and_boundaries(open_corpus, sentences_of, text, save):
    corpus = open_corpus(save(text))
    assert (sentences_of(corpus), sentences_of(corpus, "terms")) == (FORMS, TERMS)


@LAYOUTS
def test_shard_size_moves_no_boundary(open_corpus, sentences_of, text):
    corpus = open_corpus(f"{text}\n" * 100, shard_characters=1000)
    assert sentences_of(corpus) == FORMS * 100
    assert len(list(corpus.shards())) > 3


def test_typed_words_reach_the_terms_of_a_tagged_corpus(open_corpus):
    lines = ["trading\tJJ\ttrading"] * 2 + ["trading\tNN\ttrade", "Zorbs\tNP\t<unknown>"]
    vocabulary = open_corpus("\n".join(lines)).vocabulary
    assert vocabulary.term_for("Trading") == "trading-j"
    assert vocabulary.term_for("trading", "n") == "trade-n"
    assert vocabulary.term_for("zorbs") == "zorbs-n"


def test_untagged_conllu_goes_through_the_tagger(open_corpus, sentences_of):
    corpus = open_corpus("1\tPhones" + "\t_" * 8)
    assert sentences_of(corpus, "terms") == ["phone-n"]


def test_a_broken_line_is_reported(open_corpus):
    with pytest.raises(NpbracketError, match=r"line 17: 2 tab-separated columns.*format=text"):
        _ = open_corpus(f"{CONLLU}\n1\tcut\n").vocabulary


@LAYOUTS
def test_a_title_does_not_turn_a_tagged_file_into_prose(open_corpus, text):
    with pytest.raises(NpbracketError, match="line 1: "):
        _ = open_corpus(f"My corpus\n{text}").vocabulary


def test_prose_with_tabs_is_raw_text(open_corpus, sentences_of):
    corpus = open_corpus("7\tnews\tCrude oil rose again\n")
    assert sentences_of(corpus) == ["7 news Crude oil rose again"]


def test_the_format_can_be_named(open_corpus, sentences_of):
    assert sentences_of(open_corpus("oil\tgas\tcoal\n", format="text")) == ["oil gas coal"]


def test_the_wacky_preset_reads_latin_1_and_its_no_break_spaces(open_corpus, sentences_of, caplog):
    preset = yaml.safe_load((Path(__file__).parents[2] / "conf/corpus/wacky.yaml").read_text())
    settings = {name: preset[name] for name in ("format", "encoding")}
    text = (
        "<s>\ncafés\tNNS\tcafé\n\xa0\tNN\t\xa0\nNew\xa0York\xa0\tNP\tNew\xa0York\n\xa0\tJJ\t\xa0 \n"
    )
    corpus = open_corpus(text.encode("latin-1"), **settings)
    assert sentences_of(corpus) == ["cafés New York"]
    assert (corpus.vocabulary.terms, caplog.text) == (["cafe-n", "new york-n"], "")
    open_corpus(text.encode(), **settings)
    assert "corpus.encoding=utf-8" in caplog.text


@pytest.mark.parametrize(
    ("line", "term"),
    [
        ("Geese\tgoose\tNNS", "goose-n"),
        ("Geese\tNNS\tgander\tgander-n", "gander-n"),
        ("Geese\tNNS", "goose-n"),
        ("Geese\tNNS\t4", "goose-n"),
        ("1\tGeese\tgander\t_\tNNS\t_\t0\troot\t_\t_", "gander-n"),
        ("100\tGeese\tgander\tNOUN\tNNS\t_\t0\troot\t_\t_\tmore", "gander-n"),
        ("# global.columns = ID FORM UPOS X LEMMA\n1\tGeese\tNOUN\t_\tgander", "gander-n"),
    ],
)
def test_columns_are_told_by_what_they_hold(open_corpus, sentences_of, line, term):
    assert sentences_of(open_corpus(f"{line}\n\n" * 3), "terms") == [term] * 3


@LAYOUTS
@pytest.mark.parametrize("separator", ["  ", ","])
def test_columns_without_tabs_are_not_counted_as_prose(open_corpus, text, separator):
    with pytest.raises(NpbracketError, match="by tabs"):
        open_corpus(text.replace("\t", separator))


def test_undecodable_text_is_reported_with_its_line(open_corpus):
    with pytest.raises(NpbracketError, match="line 9001: this is not UTF-8"):
        _ = open_corpus(b"oil\tNN\toil\n" * 9000 + b"caf\xe9\tNN\tcaf\xe9\n").vocabulary


def test_lemmas_before_forms_get_a_warning(open_corpus, caplog):
    open_corpus("goose\tNNS\tGeese\n")
    assert "lemmas before forms" in caplog.text
