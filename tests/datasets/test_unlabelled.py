import pytest

from npbracket.datasets.unlabelled import read_unlabelled


@pytest.mark.parametrize(
    "text",
    [
        "id,phrase,note\n1,long term debt,a\n2,short term loan,b\n",
        "w1,w2,w3\nlong,term,debt\nshort,term,loan\n",
        "long,term,debt\nshort,term,loan\n",
    ],
)
def test_three_words_are_a_header_only_if_they_name_what_is_below(saved, text):
    found = [phrase for phrase, _ in read_unlabelled(saved(text, "list.csv"))]
    assert found == ["long term debt", "short term loan"]
