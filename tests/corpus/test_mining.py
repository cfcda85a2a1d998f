from npbracket.corpus.cues import FINDERS
from npbracket.corpus.mining import common_forms, mine_shards, shard_counts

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
    corpus = open_corpus("\n".join(SENTENCES))
    for kind, text in SENTENCES.values():
        [mined] = mine_shards(corpus, {kind: 5})
        assert tuple(text.split()) in mined
    assert mine_shards(corpus, {"three words": 5}) == [[("crude", "oil", "price")]]


def test_a_capital_that_only_opens_a_sentence_makes_no_form(open_corpus):
    text = "oil " * 30 + "Bill bill bill 1990\nOil"
    assert common_forms(open_corpus(text), 9) == ["oil", "bill", "Bill"]


def test_the_shards_shares_add_up_to_the_counts_whether_or_not_those_are_pruned(open_corpus):
    corpus = open_corpus("\n".join([*SENTENCES] * 12 + ["Rare tea."]), shard_characters=1000)
    whole = corpus.patterns(FINDERS)
    pruned = {name: table.where(table.counts > 1) for name, table in whole.items()}
    for patterns in (whole, pruned):
        shares = list(shard_counts(corpus, patterns))
        assert len(shares) > 1
        for name, table in patterns.items():
            assert sum(share[name] for share in shares).tolist() == table.counts.tolist()
