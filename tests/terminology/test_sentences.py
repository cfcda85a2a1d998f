import textwrap

import pytest

from npbracket.terminology.sentences import BLOCK_CHARACTERS, split_sentences

PROSE = (
    "The risk management strategy is an important factor in the access control policy of every "
    "large federal agency. Dr. Lee reviews the U.S. supply chain risk assessment twice a year."
)


def sentences_of(text):
    return [" ".join(token.word for token in tokens) for tokens in split_sentences([text])]


def test_abbreviations_end_no_sentence():
    assert sentences_of(PROSE)[1:] == [
        "Dr. Lee reviews the U.S. supply chain risk assessment twice a year ."
    ]


@pytest.mark.parametrize("width", [30, 45, 60, 72, 80, 120])
@pytest.mark.parametrize("indent", ["", "    "])
def test_wrapping_changes_nothing(width, indent):
    wrapped = textwrap.fill(PROSE, width, initial_indent=indent, subsequent_indent=indent)
    assert sentences_of(wrapped) == sentences_of(PROSE)


def test_a_word_that_a_line_break_parts_is_mended():
    text = "The agency keeps all of its informa-\ntion in one store, which has a real-\ntime index."
    assert sentences_of(text) == [
        "The agency keeps all of its information in one store , which has a real-time index ."
    ]


def test_an_item_of_a_list_may_be_wrapped():
    text = "- a new plan for the management of supply chain\n  risk\n- audit records"
    assert sentences_of(text)[0] == "- a new plan for the management of supply chain risk"


def test_a_heading_does_not_run_into_its_paragraph():
    assert sentences_of(f"Access control\n{textwrap.fill(PROSE)}")[0] == "Access control"


@pytest.mark.parametrize(
    "layout",
    ["{}\n{}", "- {}\n- {}", "{}\t{}", "| {} | {} |", "{}    {}", "<td>{}</td><td>{}</td>"],
)
def test_items_and_cells_stand_apart(layout):
    items = ["senior agency information security officer", "supply chain risk management plan"]
    assert [s.removeprefix("- ") for s in sentences_of(layout.format(*items))] == items


def test_tokens_keep_their_places_in_a_long_line_however_it_is_cut():
    text = f"{PROSE} Café owners’ rules. " * (2 * BLOCK_CHARACTERS // len(PROSE))
    pieces = [text[start : start + 9973] for start in range(0, len(text), 9973)]
    found = list(split_sentences(pieces))
    assert found == list(split_sentences([text]))
    assert len(found) == 3 * text.count("Café")
    tokens = [token for sentence in found for token in sentence]
    assert all(text[start:end].replace("’", "'") == word for word, start, end in tokens)


def test_text_without_stops_or_spaces_comes_in_bounded_parts():
    assert max(map(len, split_sentences(["oil " * 1000]))) == 200
    assert set(sentences_of("x" * 3 * BLOCK_CHARACTERS)) == {"@"}
