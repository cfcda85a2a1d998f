import json
import shutil
from importlib.metadata import EntryPoint
from pathlib import Path
from tomllib import loads

import pytest

from npbracket import Bracketer, Bracketing, NpbracketError
from npbracket.language.phrase import count_determiners
from npbracket.language.tree import LEFT, RIGHT, head_final_arcs

spacy = pytest.importorskip("spacy")
from spacy.tokens import Doc  # noqa: E402

# What spaCy does for an installed package.
_PROJECT = loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
EntryPoint("npbracket", _PROJECT["entry-points"]["spacy_factories"]["npbracket"], "").load()

FLAT = "We/1/nsubj saw/1/ROOT a/5/det live/5/amod fish/5/compound transporter/1/dobj"
TREES = {
    "live fish transporter": LEFT,
    "big oil company": RIGHT,
    "long-term debt plan": LEFT,
    "annual sales report": RIGHT,
    "Windows 95 users": LEFT,
}


class Oracle:
    """Stands in for the model, with known trees."""

    def __init__(self):
        self.calls = []

    def bracket(self, phrases, sentences, terms, noun_phrases):
        if phrases:
            self.calls.append((phrases, sentences))
        return [self.answer(phrase) for phrase in phrases]

    def answer(self, phrase):
        count = count_determiners(phrase.split())
        determiners, words = phrase.split()[:count], phrase.split()[count:]
        tree = {1: 0, 2: (0, 1)}.get(len(words), TREES.get(" ".join(words)))
        if tree is None:
            return Bracketing(phrase, problem="unsupported")
        return Bracketing(
            phrase,
            determiners=determiners,
            words=words,
            structure=tree,
            probability=0.8 if len(words) == 3 else 1.0,
            arcs=head_final_arcs(tree),
        )


def parse(nlp, text):
    """Tokens are word/head/label. One that ends in + has no space after it."""
    tokens = text.split(" ")
    words, heads, labels = zip(*(token.rstrip("+").split("/") for token in tokens), strict=True)
    spaces = [not token.endswith("+") for token in tokens]
    pos = ["NOUN" if label in ("nsubj", "dobj") else "X" for label in labels]
    return Doc(nlp.vocab, [*words], spaces, pos=pos, heads=[*map(int, heads)], deps=[*labels])


def pipeline(**config):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("npbracket", config=config)
    if "model" not in config:
        component.bracketer = Oracle()
    return nlp


def last_chunk(nlp, text):
    return [*nlp(parse(nlp, text)).noun_chunks][-1]


def heads(chunk):
    return [token.head.i for token in chunk.doc]


def test_a_chunk_gets_its_tree_and_keeps_its_arcs():
    chunk = last_chunk(pipeline(), FLAT)
    assert chunk._.np_tree == "(a ((live fish) transporter))"
    assert (chunk._.np_bracketing, chunk._.np_probability) == ("left", 0.8)
    assert chunk._.np_spans == [(2, 6), (3, 5), (3, 6)]
    assert heads(chunk) == [1, 1, 5, 5, 5, 1]
    assert chunk.doc[:1]._.np_tree == "We"


@pytest.mark.parametrize(
    ("text", "tree", "corrected"),
    [
        (FLAT, "(a ((live fish) transporter))", [1, 1, 5, 4, 5, 1]),
        (
            "See/0/ROOT the/3/det big/3/amod oil/4/compound company/0/dobj",
            "(the (big (oil company)))",
            [0, 4, 4, 4, 0],
        ),
        (
            "See/0/ROOT long/3/amod+ -/3/punct+ term/5/compound debt/5/compound plan/0/dobj",
            "((long-term debt) plan)",
            [0, 3, 3, 4, 5, 0],
        ),
        (
            "See/0/ROOT the/4/det big/3/amod oil/4/compound company/8/poss+ 's/4/case "
            "annual/7/amod sales/8/compound report/0/dobj",
            "((the (big (oil company's))) (annual (sales report)))",
            [0, 4, 4, 4, 8, 4, 8, 8, 0],
        ),
        (
            "See/0/ROOT boys/3/poss+ '/1/case clubs/0/dobj",
            "(boys' clubs)",
            [0, 3, 1, 0],
        ),
        (
            "See/0/ROOT a/7/det '/7/punct+ live/7/amod fish/7/compound+ '/7/punct+ \n/5/dep+ "
            "transporter/0/dobj",
            "(a ((live fish) transporter))",
            [0, 7, 7, 4, 7, 7, 5, 0],
        ),
        (
            "See/0/ROOT Windows/3/nmod 95/1/nummod users/0/dobj",
            "((Windows 95) users)",
            [0, 3, 1, 0],
        ),
    ],
    ids=["left", "right", "hyphen", "possessive", "plural possessive", "quotes", "head first"],
)
def test_arcs_follow_the_tree_on_request(text, tree, corrected):
    nlp = pipeline(correct_arcs=True)
    chunk = last_chunk(nlp, text)
    assert chunk._.np_tree == tree
    assert heads(chunk) == corrected
    assert [t.dep_ for t in chunk.doc] == [t.dep_ for t in parse(nlp, text)]


def test_an_improbable_tree_is_withheld_even_from_a_doc_that_had_one():
    doc = last_chunk(pipeline(), FLAT).doc
    chunk = pipeline(correct_arcs=True, min_probability=0.9)(doc)[2:]
    assert (chunk._.np_tree, chunk._.np_probability) == (None, 0.8)
    assert "0.9" in chunk._.np_problem
    assert heads(chunk) == [1, 1, 5, 5, 5, 1]


def test_only_a_very_probable_tree_overrules_a_transformers_parser():
    spacy.Language.component("some_transformer", func=lambda doc: doc)
    for config, arcs in [({}, [5, 5]), ({"min_arc_probability": 0.7}, [4, 5])]:
        nlp = spacy.blank("en")
        nlp.add_pipe("some_transformer", "encoder")
        nlp.add_pipe("npbracket", config={"correct_arcs": True, **config}).bracketer = Oracle()
        chunk = last_chunk(nlp, FLAT)
        assert (chunk._.np_bracketing, heads(chunk)[3:5]) == ("left", arcs)


def test_spans_go_to_json_and_back():
    doc = last_chunk(pipeline(), FLAT).doc
    exported = json.dumps(doc.to_json(underscore=["np_tree", "np_spans", "np_problem"]))
    assert Doc(doc.vocab).from_json(json.loads(exported))[2:]._.np_spans == [(2, 6), (3, 5), (3, 6)]


def test_pipe_asks_once_a_batch_and_passes_each_sentence():
    nlp = pipeline()
    two = f"{FLAT} Buy/6/ROOT green/8/amod tea/6/dobj"
    docs = [parse(nlp, two), Doc(nlp.vocab), parse(nlp, FLAT)]
    assert [*nlp.pipe(docs, batch_size=2)] == docs
    sentence = "We saw a live fish transporter"
    assert nlp.get_pipe("npbracket").bracketer.calls == [
        (["a live fish transporter", "green tea"], [sentence, "Buy green tea"]),
        (["a live fish transporter"], [sentence]),
    ]


def test_annotations_survive_saving_the_doc():
    doc = last_chunk(pipeline(), FLAT).doc
    assert Doc(doc.vocab).from_bytes(doc.to_bytes())[2:]._.np_tree == doc[2:]._.np_tree


def test_an_unsupported_chunk_names_its_problem(tiny_model_folder):
    nlp = pipeline(model=str(tiny_model_folder), correct_arcs=True)
    chunk = last_chunk(nlp, "See/0/ROOT oil/4/nmod of/1/prep gas/2/pobj tanker/0/dobj")
    assert chunk._.np_tree is None
    assert "preposition" in chunk._.np_problem


def test_a_saved_pipeline_carries_its_model_and_settings(tiny_model_folder, tmp_path):
    model = shutil.copytree(tiny_model_folder, tmp_path / "model")
    [expected] = Bracketer.load(model).bracket(["crude oil zyxel"])
    pipeline(model=str(model), correct_arcs=True).to_disk(tmp_path / "saved")
    shutil.rmtree(model)
    nlp = spacy.load((tmp_path / "saved").rename(tmp_path / "moved"))
    wrong = 3 if expected.bracketing == "left" else 2
    chunk = last_chunk(nlp, f"See/0/ROOT crude/{wrong}/amod oil/3/compound zyxel/0/dobj")
    assert (chunk._.np_tree, chunk._.np_probability) == (expected.tree, expected.probability)
    assert chunk._.np_unknown == ["zyxel"]
    assert chunk[0].head.i != wrong


@pytest.mark.parametrize("is_file", [False, True])
def test_terms_stay_whole_and_are_saved_with_the_pipeline(tiny_model_folder, tmp_path, is_file):
    terms, path = ["Oil Banks", "$5 bill", "100% wool"], tmp_path / "terms.txt"
    path.write_text("\n".join(terms))
    nlp = pipeline(model=str(tiny_model_folder), terms=str(path) if is_file else terms)
    nlp.to_disk(tmp_path / "saved")
    path.unlink()
    for own in (nlp, spacy.load(tmp_path / "saved")):
        chunk = last_chunk(own, "See/0/ROOT crude/2/amod oil/3/compound bank/0/dobj")
        assert chunk._.np_tree == "(crude (oil bank))"


def test_a_model_that_reads_no_possessor_gets_it_as_a_phrase(tiny_model_folder):
    text = "See/0/ROOT the/2/det bank/5/poss+ 's/2/case crude/5/amod oil/0/dobj"
    chunk = last_chunk(pipeline(model=str(tiny_model_folder)), text)
    assert chunk._.np_tree == "((the bank's) (crude oil))"


def test_mistakes_are_explained():
    with pytest.raises(NpbracketError, match="after the parser"):
        pipeline()("live fish transporter")
    nlp = pipeline()
    with pytest.raises(NpbracketError, match="tagger"):
        nlp(Doc(nlp.vocab, ["green", "tea"], heads=[1, 1], deps=["amod", "ROOT"]))
    with pytest.raises(NpbracketError, match="0 to 1"):
        pipeline(min_probability=80.0)


@pytest.fixture(scope="module")
def bundled():
    nlp = spacy.blank("en")
    nlp.add_pipe("npbracket", config={"correct_arcs": True})
    return nlp


def texts(chunk):
    return [chunk.doc[start:end].text for start, end in chunk._.np_spans]


def test_a_conjunct_that_the_chunk_cut_off_is_taken_in(bundled):
    cut = "See/0/ROOT oil/0/dobj and/1/cc gas/4/compound prices/1/conj"
    doc = parse(bundled, cut)
    doc[4].pos_ = "NOUN"
    [chunk] = bundled(doc).noun_chunks
    assert (chunk._.np_tree, chunk._.np_head) == ("((oil and gas) prices)", "prices")
    assert heads(chunk) == [0, 4, 1, 1, 0]
    assert [token.dep_ for token in doc] == ["ROOT", "compound", "cc", "conj", "dobj"]
    assert doc[3:]._.np_tree == chunk._.np_tree
    assert texts(doc[3:]) == ["oil and gas", "oil and gas prices"]


def test_an_escaped_ampersand_joins_two_chunks(bundled):
    cut = "See/0/ROOT salt/0/dobj &/1/cc+ amp/1/conj+ ;/1/punct pepper/6/compound shakers/0/dobj"
    assert last_chunk(bundled, cut)._.np_tree == "((salt &amp; pepper) shakers)"


def test_true_conjuncts_stay_apart(bundled):
    doc = parse(bundled, "See/0/ROOT bread/0/dobj and/1/cc orange/4/compound juice/1/conj")
    doc[4].pos_ = "NOUN"
    assert [chunk._.np_tree for chunk in bundled(doc).noun_chunks] == ["bread", "(orange juice)"]


def test_a_possessor_that_the_chunk_cut_off_is_taken_in(bundled):
    cut = "See/0/ROOT oil/2/compound company/0/dobj+ 's/2/case annual/5/amod report/0/dobj"
    chunk = last_chunk(bundled, cut)
    assert chunk._.np_tree == "((oil company's) (annual report))"
    assert (chunk.doc[2].head.text, chunk.doc[2].dep_) == ("report", "poss")


def bracketed(nlp, text, start=0, end=None):
    [span] = nlp.get_pipe("npbracket").bracket([nlp.make_doc(text)[start:end]])
    return span


def test_any_span_can_be_bracketed_without_a_parse(bundled):
    span = bracketed(bundled, "We drank: a cup of green tea, twice.", 2, -2)
    assert (span._.np_tree, span._.np_head) == ("(a (cup (of (green tea,))))", "cup")
    assert texts(span)[0] == "a cup of green tea,"
    assert bracketed(bundled, "tea", 0, 0)._.np_problem.startswith("empty")


def test_a_span_may_have_thirty_words(bundled):
    assert len(bracketed(bundled, "olive oil " * 15)._.np_spans) == 29
    assert "too long" in bracketed(bundled, "olive oil " * 16)._.np_problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('a 27" computer monitor stand', 'a 27" computer monitor stand'),
        ('a computer monitor 27"', 'a computer monitor 27"'),
        ('"Star Wars" action figure', "Star Wars action figure"),
        ('the "Apollo 13" poster', "the Apollo 13 poster"),
        ("fresh orange juice :)", "fresh orange juice :-RRB-"),
    ],
)
def test_an_inch_mark_stays_and_quotes_go_in_pairs(bundled, text, words):
    tree = bracketed(bundled, text)._.np_tree
    assert tree.replace("(", "").replace(")", "") == words


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("salt &amp; pepper shakers", "salt & pepper shakers"),
        ("the old man´s ﬁshing boat", "the old man's fishing boat"),
    ],
)
def test_typography_changes_no_tree(bundled, typed, plain):
    first, second = bracketed(bundled, typed), bracketed(bundled, plain)
    assert first._.np_head == second._.np_head
    assert first._.np_probability == pytest.approx(second._.np_probability)


NAME = "See/0/ROOT a/5/det New/3/compound York/5/compound law/5/compound firm/0/dobj"


def merged(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    return doc


def test_a_merged_token_keeps_its_spaces(bundled):
    chunk = bundled(merged(parse(bundled, NAME)))[1:]
    assert chunk._.np_tree == "(a (New York (law firm)))"


def test_spans_stay_right_when_tokens_are_merged_or_documents_joined(bundled):
    first, second = (bundled(parse(bundled, text)) for text in (FLAT, NAME))
    expected = ["a New York law firm", "New York", "New York law firm", "law firm"]
    assert texts(Doc.from_docs([first, second])[len(first) + 1 :]) == expected
    assert texts(merged(second)[1:]) == [text for text in expected if text != "New York"]
