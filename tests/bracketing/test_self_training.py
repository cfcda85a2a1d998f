from npbracket.bracketing.self_training import choose_phrases, label_phrases
from npbracket.datasets.phrase import LEFT


def test_no_chosen_phrase_has_the_lemmas_of_a_gold_one_or_of_another():
    mined = ["oil prices rises", "phone company plan", "phone company plans", "fish market price"]
    chosen = choose_phrases([tuple(m.split()) for m in mined], [("Oil", "price", "rise")], 10)
    assert sorted(words[0] for words in chosen) == ["fish", "phone"]


def test_the_teachers_labels_are_its_probabilities_of_left(tiny_bracketer, tiny_phrases):
    chances = label_phrases(tiny_bracketer, [phrase.words for phrase in tiny_phrases])
    assert (chances > 0.5).tolist() == [phrase.tree == LEFT for phrase in tiny_phrases]
    assert 0 < chances.min() < chances.max() <= 1
