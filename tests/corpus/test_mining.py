from npbracket.corpus.cues import FINDERS
from npbracket.corpus.mining import counts_without, mine_phrases

SENTENCES = [
    "The crude oil price is high.",
    "We called a local phone company.",
    "The Central Bank loan is due.",
    "The crude oil market price is low.",
    "They fear the crude oil price, and oil-market news.",
]


def test_only_whole_lower_case_phrases_are_mined(open_corpus):
    assert mine_phrases(open_corpus("\n".join(SENTENCES))) == {
        ("crude", "oil", "price"): (0, 0),
        ("local", "phone", "company"): (0, 1),
    }


def test_counts_without_sentences_are_those_of_the_other_sentences(open_corpus):
    def by_terms(corpus, patterns):
        terms = corpus.vocabulary.terms
        return {
            (name, terms[first], terms[second]): count
            for name, table in patterns.items()
            for first, second, count in zip(*table.pairs(), table.counts, strict=True)
        }

    whole, rest = (open_corpus("\n".join(lines)) for lines in (SENTENCES, SENTENCES[2:]))
    left = counts_without(whole, whole.patterns(FINDERS), mine_phrases(whole).values())
    assert by_terms(whole, left) == by_terms(rest, rest.patterns(FINDERS))
    assert by_terms(whole, left)["adjacent", "crude-j", "oil-n"] == 2
