from npbracket.corpus.cues import FINDERS
from npbracket.corpus.leaving_out import counts_without
from npbracket.corpus.mining import common_forms, mine_every_kind

SENTENCES = {
    "The crude oil price is high.": ("three words", "crude oil price"),
    "We spoke with a Central Bank official.": ("name", "Central Bank official"),
    "The crude oil market price is low.": ("plain", "crude oil market price"),
    "It is the company's annual report.": ("possessor", "company's annual report"),
    "It is a $5 million loan.": ("number", "$5 million loan"),
    "It is for red, white, and blue flags.": ("coordination", "red, white, and blue flags"),
    "It is the protein kinase (PK) activity.": ("aside", "protein kinase (PK) activity"),
    "It is a cup of green tea.": ("preposition", "cup of green tea"),
}


def test_each_kind_of_phrase_is_mined_as_it_was_written(open_corpus):
    wanted = {kind: 5 for kind, _ in SENTENCES.values()}
    mined = mine_every_kind(open_corpus("\n".join(SENTENCES)), wanted)
    for sentence, (kind, text) in enumerate(SENTENCES.values()):
        assert (tuple(text.split()), (0, sentence)) in mined[kind]
    assert len(mined["three words"]) == 1


def test_a_capital_that_only_opens_a_sentence_makes_no_form(open_corpus):
    text = "oil " * 30 + "Bill bill bill 1990\nOil"
    assert common_forms(open_corpus(text), 9) == ["oil", "bill", "Bill"]


def test_counts_without_sentences_are_those_of_the_other_sentences(open_corpus):
    def by_terms(corpus, patterns):
        terms = corpus.vocabulary.terms
        return {
            (name, terms[first], terms[second]): count
            for name, table in patterns.items()
            for first, second, count in zip(*table.pairs(), table.counts, strict=True)
        }

    whole, rest = (open_corpus("\n".join([*SENTENCES][start:])) for start in (0, 2))
    left = counts_without(whole, whole.patterns(FINDERS), [(0, 0), (0, 1)])
    assert by_terms(whole, left) == by_terms(rest, rest.patterns(FINDERS))
    pruned = {name: table.where(table.counts > 1) for name, table in whole.patterns([]).items()}
    left = counts_without(whole, pruned, [(0, 0), (0, 1)])
    assert by_terms(whole, left) == {("adjacent", "crude-j", "oil-n"): 1}
