import pytest

from npbracket import RecursiveBracketer
from npbracket.common.tensors import CPU, seeded


@pytest.fixture(scope="session")
def train_recursive(tiny_space, tiny_phrases, tiny_cache):
    def train(phrases=tiny_phrases, epochs=1, **settings):
        training = {"epochs": epochs, "batch_size": 16, "patience": epochs, "learning_rate": 0.01}
        defaults = {"training": training, "cache_dir": tiny_cache.root}
        if "init" not in settings:
            defaults |= {"space": tiny_space, "recursive": {"width": 16}}
        return RecursiveBracketer.train(phrases, **defaults | settings)

    return train


@pytest.fixture(scope="session")
def tiny_recursive(train_recursive):
    return train_recursive(epochs=6)


@pytest.fixture(scope="session")
def encoder_folder(tiny_space, tmp_path_factory):
    """An encoder with random weights."""
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "of", "##s"]
    pieces += [key[:-2] for key in tiny_space.keys]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=3, initializer_range=0.5, **sizes
    )
    with seeded(0, CPU):
        transformers.BertModel(config).save_pretrained(folder)
    return folder
