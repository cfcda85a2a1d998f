import gzip
import math
import os
from pathlib import Path

import pytest
import torch

import npbracket as nb
from npbracket.app.bundle_edges import example_of
from npbracket.datasets.conllu import Token
from npbracket.terminology.edges import EdgeFinder


@pytest.fixture(scope="module")
def model():
    return nb.Bracketer.load()


@pytest.fixture
def found_in(model):
    def find(*texts, **options):
        return {t.term: t for t in nb.find_terms(model=model, texts=texts, **options)}

    return find


def test_scores_are_the_c_values_worked_out_by_hand(found_in):
    nouns = ["olive oil"] * 2 + ["olive oil bottle"] * 3 + ["olive oil industry"]
    terms = found_in(*(f"We like the {noun}." for noun in nouns))
    assert [(term.term, term.count, term.score) for term in terms.values()] == [
        ("olive oil bottle", 3, pytest.approx(math.log2(3) * 3)),
        ("olive oil", 6, pytest.approx(math.log2(2) * (6 - (3 + 1) / 2))),
        ("olive oil industry", 1, pytest.approx(math.log2(3))),
    ]
    assert terms["olive oil bottle"].tree == "((olive oil) bottle)"
    assert (terms["olive oil bottle"].head, terms["olive oil"].head) == ("bottle", "oil")


def test_linking_words_add_nothing_to_a_score(found_in):
    terms = found_in("We like the state of the art.", "We like the oil and gas industry.")
    assert terms["state of the art"].score == math.log2(2)
    assert terms["oil and gas industry"].score == pytest.approx(math.log2(3))


def test_a_shorter_list_keeps_its_scores(found_in):
    texts = ["We like the olive oil.", "We like the olive oil bottle."]
    assert [t.score for t in found_in(*texts, min_count=2).values()] == [2 - 1]
    assert list(found_in(*texts, top=1)) == ["olive oil bottle"]
    with pytest.raises(nb.NpbracketError, match="at least 1"):
        found_in(*texts, top=0)


def test_inflections_case_and_determiners_count_together(found_in):
    texts = [
        "Security policies are useful.",
        "They wrote a security policy.",
        "SECURITY POLICY",
        "We read several other security policies, and liked their security policy.",
    ]
    [term] = found_in(*texts).values()
    assert (term.term, term.count) == ("security policy", 5)
    assert [texts[file][start:end] for file, start, end in term.places][:3] == [
        "Security policies",
        "security policy",
        "SECURITY POLICY",
    ]


def test_a_term_is_spelt_as_it_most_often_is_but_for_a_sentences_capital(found_in):
    texts = ["Audit records are kept."] * 2 + ["We keep an audit record.", "We keep audit records."]
    assert list(found_in(*texts)) == ["audit records"]


def test_phrases_run_through_prepositions(found_in):
    terms = found_in(
        "The policy requires separation of duties.",
        "Firewalls can limit denial of service attacks.",
        "They fear a denial-of-service attack.",
        "It has a number of audit records.",
    )
    assert terms["separation of duties"].head == "separation"
    assert terms["denial of service attacks"].count == 2
    assert [term for term in terms if "audit" in term] == ["audit records"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The system monitors user activity.", {"user activity"}),
        ("The system monitors are broken.", {"system monitors"}),
        ("Organizations review audit records.", {"audit records"}),
        ("The company uses solar panels.", {"solar panels"}),
        ("We hired two security officers.", {"security officers"}),
        ("We use two factor authentication.", {"two factor authentication"}),
        ("See https://example.org/olive-oil for prices.", set()),
    ],
)
def test_verbs_counts_and_addresses_are_in_no_term(found_in, text, wanted):
    assert set(found_in(text)) == wanted


def test_an_inner_article_hides_no_term(found_in):
    terms = found_in("It shows a change in the price of baseball bats.")
    assert terms["price of baseball bats"].tree == "(price (of (baseball bats)))"


def test_only_constituents_that_name_something_are_terms(found_in):
    terms = found_in("They keep highly sensitive information on the oil and gas industry.")
    assert {"highly sensitive information", "oil and gas industry"} <= set(terms)
    assert not {"highly sensitive", "sensitive information", "oil and gas"} & set(terms)


def test_known_terms_stay_whole_and_are_always_found(found_in):
    text = "We sell an olive oil bottle. They study research and development, and bring your own."
    terms = found_in(text, terms=["oil bottles", "research and development", "bring your own"])
    assert terms["olive oil bottle"].tree == "(olive (oil bottle))"
    assert {"oil bottle", "research and development", "bring your own"} <= set(terms)


def test_each_distinct_phrase_is_bracketed_once(found_in, monkeypatch):
    asked, bracket = [], nb.Bracketer.bracket

    def spy(self, phrases, **options):
        asked.extend(phrases)
        return bracket(self, phrases, **options)

    monkeypatch.setattr(nb.Bracketer, "bracket", spy)
    monkeypatch.setattr("npbracket.terminology.finding._SENTENCES_AT_ONCE", 3)
    terms = found_in("We like the garden hose. Garden hoses are long. " * 5)
    assert (asked, terms["garden hose"].count) == (["garden hose"], 10)


def test_places_cut_terms_out_of_files_that_are_each_read_once(model, tmp_path):
    text = "Café notes\r\n\r\nEvery gardener in the town has a long green garden\r\nhose at home."
    (tmp_path / "inner").mkdir()
    plain, packed = tmp_path / "a.txt", tmp_path / "inner" / "b.txt.gz"
    plain.write_bytes(text.encode("utf-8-sig"))
    packed.write_bytes(gzip.compress(text.encode()))
    terms = {term.term: term for term in nb.find_terms([tmp_path, plain], model)}
    first, second = terms["garden hose"].places
    assert (first.file, second.file, first[1:]) == (str(plain), str(packed), second[1:])
    assert plain.read_text("utf-8-sig")[first.start : first.end] == "garden\nhose"


def test_the_edge_finder_learns_a_treebanks_roles_and_is_saved(tmp_path):
    tokens = [
        Token("Fear", "NOUN", 6, "nsubj"),
        Token("of", "ADP", 5, "case"),
        Token("real", "ADJ", 4, "amod", is_spaced=False),
        Token("-", "PUNCT", 4, "punct", is_spaced=False),
        Token("time", "NOUN", 5, "compound"),
        Token("attacks", "NOUN", 0, "nmod"),
        Token("grows", "VERB", -1, "root"),
    ]
    words, roles = example_of(tokens)
    assert (words, roles) == (["Fear", "of", "real-time", "attacks", "grows"], "hpnho")
    torch.manual_seed(0)
    EdgeFinder.train_on([words] * 8, [roles] * 8, epochs=40).save(tmp_path / "edges")
    assert EdgeFinder.load(tmp_path / "edges").roles([words]) == [roles]


@pytest.mark.skipif("NPBRACKET_DATA" not in os.environ, reason="needs the real data")
def test_security_prose_has_its_terms_with_prepositions(model):
    path = Path(os.environ["NPBRACKET_DATA"]) / "lists" / "security-prose.txt.xz"
    terms = {term.term.lower().replace("-", " ") for term in nb.find_terms(path, model)}
    assert {"separation of duties", "denial of service attacks"} <= terms
