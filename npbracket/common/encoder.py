"""Loading Hugging Face encoders, by name or from a folder, without running any code of theirs."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from npbracket.common.cache import fingerprint
from npbracket.common.limits import MAX_ENCODER_LAYERS
from npbracket.errors import NpbracketError, needs_extra

_SETTINGS_BY_LAYER = ("layer_types", "mlp_layer_types")
_FILES = ["*.json", "*.txt", "*.model", "*.codes", "model*.safetensors"]
_ADVICE = "Give a model's name on Hugging Face, or a folder with safetensors weights."


@dataclass
class EncoderSettings:
    """Which pretrained encoders a model reads, and how they run."""

    models: list[str] | None = None
    """Hugging Face names or folders. By default, each family takes its own choice."""
    revision: str | None = None
    """The branch, tag or commit of the named model."""
    whole: str | None = None
    """An encoder of whole phrases, whose vectors the tasks on meaning rate."""
    depth: float = 0.67
    """The share of the layers to run. Syntax is clearest in the middle ones."""
    use_sentences: bool = True
    """Read a phrase in its sentence, where there is one."""
    batch_size: int = 128
    half_precision: bool = False
    """Compute features in bfloat16. A phrase's batch then sways the third digit."""

    def __post_init__(self) -> None:
        if self.models == [] or not (0 < self.depth <= 1 and self.batch_size > 0):
            raise NpbracketError(
                "Give at least one of encoder.models, an encoder.depth above 0 and at most 1, and "
                "an encoder.batch_size above 0."
            )
        if self.revision and len(self.models or ()) > 1:
            raise NpbracketError("encoder.revision needs a single one of encoder.models.")


def is_folder(source: str) -> bool:
    """Say whether the source of an encoder is a folder, and not a name on the Hub."""
    return Path(source).expanduser().is_dir()


def encoder_folder(source: str, revision: str | None = None) -> Path:
    """Return the folder itself, or download the named model into one that bears its commit.

    transformers then sees only local files. Given the name of a model without safetensors, it
    would ask a service to open a pull request on that model.
    """
    with needs_extra("encoder"):
        import huggingface_hub as hub
        import transformers  # noqa: F401  (so that its lack shows before a long download)
    if is_folder(source):
        return Path(source).expanduser()
    for client in ("httpx", "httpx2"):  # the hub's client, by version; it logs every request
        logging.getLogger(client).setLevel(logging.WARNING)
    files: dict[str, Any] = {"allow_patterns": _FILES, "ignore_patterns": ["*/*"]}
    with suppress(OSError, ValueError):  # what is here already needs no network
        folder = Path(
            hub.snapshot_download(source, revision=revision, local_files_only=True, **files)
        )
        if any(folder.glob("*.safetensors")) and any(folder.glob("tokenizer*")):
            return folder
    try:
        return Path(hub.snapshot_download(source, revision=revision, **files))
    except (OSError, ValueError) as error:
        raise NpbracketError(
            f"Cannot load the encoder {source}, which is no folder and does not download "
            f"({type(error).__name__}). Check its name. If this machine is offline, use the model "
            "once on a connected one, and copy its ~/.cache/huggingface here."
        ) from None


def _read(loader: str, folder: Path, **options: Any) -> Any:
    """Load a folder with the class of transformers that `loader` names, such as AutoModel."""
    with needs_extra("encoder"):
        import transformers
    transformers.logging.set_verbosity_error()
    # transformers' own switch would also hide the bars of later downloads.
    transformers.utils.logging._tqdm_active = False
    try:
        return getattr(transformers, loader).from_pretrained(
            folder, trust_remote_code=False, local_files_only=True, **options
        )
    except (ImportError, OSError, TypeError, ValueError, SafetensorError) as error:
        reason = str(error).strip().splitlines()[0]
        raise NpbracketError(f"Cannot load the encoder {folder}: {reason} {_ADVICE}") from None


def encoder_config(source: str, revision: str | None = None) -> Any:
    """Read an encoder's configuration, and refuse other kinds of model."""
    config = _read("AutoConfig", encoder_folder(source, revision))
    layers = getattr(config, "num_hidden_layers", 0)
    if config.is_encoder_decoder or not 0 < layers <= MAX_ENCODER_LAYERS:
        raise NpbracketError(
            f"{source} is no encoder of 1 to {MAX_ENCODER_LAYERS} layers. Choose one like BERT."
        )
    return config


def load_encoder(
    source: str, depth: float = 1, revision: str | None = None, **options: Any
) -> tuple[Any, Any]:
    """Load a tokeniser that can pad, and the model with the share `depth` of its layers."""
    config = encoder_config(str(folder := encoder_folder(source, revision)))
    config.num_hidden_layers = max(1, round(config.num_hidden_layers * depth))
    for name in _SETTINGS_BY_LAYER:  # transformers refuses to save lists of another length
        if by_layer := vars(config).get(name):
            setattr(config, name, by_layer[: config.num_hidden_layers])
    # With kernels, transformers fetches compiled layers from the hub and runs them.
    options |= {"use_safetensors": True, "use_kernels": False, "output_loading_info": True}
    model, loading = _read("AutoModel", folder, config=config, **options)
    if missing := sorted(name for name in loading["missing_keys"] if "pooler" not in name):
        raise NpbracketError(
            f"The encoder {source} lacks {len(missing)} of its weights, such as {missing[0]}, "
            "which would be random. Save it again with save_pretrained."
        )
    tokeniser = _read("AutoTokenizer", folder)
    if 2 * len(tokeniser) < config.vocab_size or len(tokeniser) <= len(tokeniser.all_special_ids):
        raise NpbracketError(
            f"The encoder {source} has no tokeniser of its own, so every word would be unknown. "
            "Save its tokeniser in the same folder, with save_pretrained."
        )
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser, model


def encoder_fingerprint(tokeniser: Any, model: Any) -> str:
    """Make a cache key from the vocabulary, the configuration and a sample of every weight."""
    # A checkpoint without a pooler gets a random one, which is never used.
    used = (w for name, w in model.named_parameters() if not name.startswith("pooler"))
    sums = [weights.detach().flatten()[::97].double().cpu().numpy().sum() for weights in used]
    return fingerprint(sums, str(model.dtype), model.config.to_json_string(), tokeniser.get_vocab())
