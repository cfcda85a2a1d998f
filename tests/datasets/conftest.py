import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text exactly as given, and return its path."""

    def save(text, name="data.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def saved_conllu(saved):
    """Save sentences written as `word/TAG/head/relation ...`."""

    def line(number, token):
        word, tag, head, relation = token.split("/")
        return f"{number}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"

    def save(*sentences, name="data.conllu"):
        blocks = ["".join(line(*t) for t in enumerate(s.split(), 1)) for s in sentences]
        return saved("\n".join(blocks), name)

    return save
