import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npbracket import Bracketer
from npbracket.language.tree import show_tree

CONTENT = ["crude", "oil", "Bank", "loans", "hot", "TEA", "café", "gas-oil", "zorb", "highly"]
OTHER = ["the", "A", "and", "&", "of", "2", "men's", "U.S.", "red,", ",", ".", "(", "-", "\u00ad"]
CHARACTERS = st.characters(exclude_categories=()) | st.sampled_from("aZé9 .,-'&\t\ud800")

phrases = st.lists(st.sampled_from(CONTENT), min_size=1, max_size=12).map(" ".join)
tokens = (
    st.sampled_from(CONTENT) | st.sampled_from(CONTENT + OTHER) | st.text(CHARACTERS, max_size=3)
)
lines = st.lists(tokens, max_size=5).map(" ".join) | st.text(CHARACTERS) | phrases


@pytest.fixture(scope="module")
def reloaded(tiny_model_folder):
    return Bracketer.load(tiny_model_folder)


def leaves(tree):
    return [tree] if isinstance(tree, int) else [leaf for child in tree for leaf in leaves(child)]


@settings(max_examples=200)
@given(line=lines)
def test_any_line_gives_an_answer_or_a_named_problem(tiny_bracketer, line):
    (answer,) = tiny_bracketer.bracket([line])
    assert answer.phrase == line
    if answer.tree is None:
        assert answer.problem.partition(":")[0] in ("empty", "too long", "unsupported")
    else:
        assert answer.problem is None
        assert 0 < answer.probability <= 1
        assert leaves(answer.structure) == [*range(len(answer.words))]
        assert show_tree(answer.structure, answer.words) in answer.tree


@settings(max_examples=30)
@given(phrase=phrases)
def test_a_tree_keeps_its_words_in_order(tiny_bracketer, phrase):
    (answer,) = tiny_bracketer.bracket(f"the {phrase}", k_best=3)
    trees = [answer.tree, *(tree for tree, _ in answer.alternatives)]
    assert len(set(trees)) == len(trees)
    for tree in trees:
        assert tree.replace("(", "").replace(")", "") == f"the {phrase}"
        assert tree.count("(") == tree.count(")") == len(phrase.split())


@settings(max_examples=20)
@given(batch=st.lists(lines, max_size=5))
def test_saving_and_loading_changes_nothing(tiny_bracketer, reloaded, batch):
    assert reloaded.bracket(batch, k_best=2) == tiny_bracketer.bracket(batch, k_best=2)


@settings(max_examples=20)
@given(batch=st.lists(lines, max_size=8), size=st.integers(1, 9), data=st.data())
def test_batch_size_and_order_change_no_prediction(tiny_bracketer, batch, size, data):
    alone = {line: tiny_bracketer.bracket([line])[0] for line in batch}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("npbracket.bracketing.paper.model._DECISIONS_AT_ONCE", size)
        together = tiny_bracketer.bracket(data.draw(st.permutations(batch * 2)))
    assert len(together) == 2 * len(batch)
    for answer in together:
        expected = alone[answer.phrase]
        assert (answer.tree, answer.problem) == (expected.tree, expected.problem)
        assert answer.probability == pytest.approx(expected.probability, abs=1e-4)
