"""An answer points into the user's text, however it is written out."""

import random
from pathlib import Path
from xml.etree import ElementTree

import nltk
import pytest

import npbracket as nb
from npbracket.language.phrase import Phrase, count_determiners
from npbracket.language.tree import spans, unescape_brackets

TEXTS = Path(__file__).parents[1] / "inputs/text"
SVG = "{http://www.w3.org/2000/svg}"
PLAIN = ["olive", "oil", "bottle", "cheap", "garden", "hose", "red", "card", "of", "and", "the"]
ODD = ":) 1) (a ( ) [ ] { } (PKA) (bottle) poly(A) [3H]thymidine employee(s) f(x)) )( {0} "
ODD += """"Star Wars" 27" men's boys' R&D &amp; <b> a\\ :\\) ﬁne café 茶 red, - #1 $5 U.S. Inc."""


@pytest.fixture(scope="module")
def model():
    return nb.Bracketer.load()


@pytest.fixture(scope="module")
def answers(model):
    """Answers for the awkward files, and for seeded jumbles of awkward words and spaces."""
    generator = random.Random(0)
    texts = [line for path in TEXTS.iterdir() for line in path.read_text("utf-8").splitlines()]
    for _ in range(400):
        words = generator.choices(PLAIN * 3 + ODD.split(), k=generator.randint(3, 8))
        spaces = generator.choices([" ", " ", " ", "  ", "\t", "\u00a0"], k=len(words))
        opening, closing = generator.choice([("", ""), ("", "."), ('"', '"'), ("- ", "")])
        texts.append(opening + "".join(map(str.__add__, words, spaces)).strip() + closing)
    found = [answer for answer in model.bracket(texts, noun_phrases=True) if answer.tree]
    assert len(found) > 300
    return found


def test_a_written_tree_is_balanced_and_reads_back_as_a_label(answers, tmp_path):
    expected = {}
    for answer in answers:
        assert answer.tree.count("(") == answer.tree.count(")")
        whole = Phrase.of_tree(answer.all_words, answer.whole_structure())
        phrase = whole.without_first(count_determiners(whole.words))
        if phrase.spans:
            expected.setdefault(phrase.text.lower(), (answer.tree, phrase))
    path = tmp_path / "labels.txt"
    path.write_text("".join(f"{tree}\n" for tree, _ in expected.values()), "utf-8")
    read = nb.read_phrases(path, phrases="all")
    assert [(p.words, p.spans) for p in read] == [(p.words, p.spans) for _, p in expected.values()]


def test_spans_cut_each_constituent_from_the_text(answers):
    for answer in answers:
        constituents = sorted(spans(answer.whole_structure()), key=lambda s: (s[0], -s[1]))
        cut = [answer.phrase[start:end] for start, end in answer.spans]
        assert [text.split() for text in cut] == [answer.all_words[a:b] for a, b in constituents]
        assert cut == [text.strip() for text in cut]


def test_nltk_finds_every_word_and_constituent(answers):
    for answer in answers:
        tree = nltk.Tree.fromstring(answer.to_penn())
        assert [unescape_brackets(leaf) for leaf in tree.leaves()] == answer.all_words
        assert len([*tree.subtrees(lambda part: len(part) > 1)]) == len(answer.spans)


def test_penn_labels_follow_the_words_and_heads(model):
    cup, insights, tea, refused = model.bracket(
        ["a cup of corn oil", "much deeper oil prices", "tea", "?"]
    )
    assert cup.to_penn() == "(NP (DT a) (NP (NN cup) (PP (IN of) (NP (NN corn) (NN oil)))))"
    assert insights.to_penn() == "(NP (ADJP (RB much) (JJ deeper)) (NP (NN oil) (NNS prices)))"
    assert (tea.to_penn(), refused.to_penn()) == ("(NP (NN tea))", None)


def test_a_drawing_is_xml_with_the_words_as_text_and_the_head_in_bold(answers):
    for answer in answers:
        *words, _caption = ElementTree.fromstring(answer._repr_svg_()).iter(f"{SVG}text")
        assert [word.text for word in words] == answer.all_words
        bold = [word.text for word in words if word.get("font-weight")]
        assert bold == [answer.words[answer.head_position]]


def test_words_keep_their_quotes_and_inch_marks(model):
    figure, monitor = model.bracket((TEXTS / "half-quote.txt").read_text().splitlines())
    assert figure.tree == '(("Star Wars") (action figure))'
    assert monitor.words == ["computer", "monitor", '27"']


def test_an_escaped_ampersand_coordinates(model):
    [answer] = model.bracket((TEXTS / "html-amp.txt").read_text())
    assert (answer.tree, answer.head) == ("((salt &amp; pepper) shakers)", "shakers")


def test_unknown_words_are_whole(model):
    texts = [(TEXTS / "cut-unknown.txt").read_text(), "the affected zorbix(s) home address"]
    employee, zorbix = model.bracket(texts)
    assert set(employee.unknown) <= {"employee(s)"}
    assert zorbix.unknown == ["zorbix(s)"]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("ﬁne ofﬁce ﬂoor tiles", "fine office floor tiles"),
        ("garden fur\u00adniture cover", "garden furniture cover"),
        ("long\u2011term interest rates", "long-term interest rates"),
        ("the old man´s fishing boat", "the old man's fishing boat"),
        ("“Star Wars” action figure", '"Star Wars" action figure'),
        ("oil &amp; gas prices", "oil & gas prices"),
    ],
)
def test_typography_changes_no_answer(model, tiny_bracketer, typed, plain):
    for bracketer in (model, tiny_bracketer):
        first, second = bracketer.bracket([typed, plain])
        assert (first.structure, first.arcs) == (second.structure, second.arcs)
        assert first.probability == pytest.approx(second.probability, abs=1e-5)
        assert len(first.unknown) == len(second.unknown)
