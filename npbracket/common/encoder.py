"""Loading Hugging Face encoders, by name or from a folder, without running any code of theirs."""

import logging
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from npbracket.common.cache import fingerprint
from npbracket.common.limits import MAX_ENCODER_LAYERS
from npbracket.errors import NpbracketError, needs_extra

_SETTINGS_BY_LAYER = ("layer_types", "mlp_layer_types")


def fetch(loader: str, source: str, **options: Any) -> Any:
    """Load `source` with the class of transformers that `loader` names, such as AutoModel."""
    with needs_extra("encoder"):
        import transformers
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for client in ("httpx", "httpx2"):  # the hub's client, by version; it logs every request
        logging.getLogger(client).setLevel(logging.WARNING)
    source = str(Path(source).expanduser()) if source.startswith("~") else source
    if loader == "AutoModel":
        options["use_kernels"] = False  # or it fetches compiled layers from the hub and runs them
    try:
        return getattr(transformers, loader).from_pretrained(
            source, trust_remote_code=False, **options
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise NpbracketError(
            f"Cannot load the encoder {source}: {str(error).splitlines()[0]} "
            "Give a model's name on Hugging Face, or a folder with safetensors weights."
        ) from None


def encoder_config(source: str) -> Any:
    """Read an encoder's configuration without its weights, and refuse other kinds of model."""
    config = fetch("AutoConfig", source)
    layers = getattr(config, "num_hidden_layers", 0)
    if config.is_encoder_decoder or not 0 < layers <= MAX_ENCODER_LAYERS:
        raise NpbracketError(
            f"{source} is no encoder of 1 to {MAX_ENCODER_LAYERS} layers. Choose one like BERT."
        )
    return config


def keep_layers(config: Any, count: int) -> None:
    """Change `config` so that a model made from it has only its first `count` layers."""
    config.num_hidden_layers = count
    for name in _SETTINGS_BY_LAYER:  # transformers refuses to save lists of another length
        if by_layer := vars(config).get(name):
            setattr(config, name, by_layer[:count])


def load_encoder(source: str, depth: float = 1, **options: Any) -> tuple[Any, Any]:
    """Load a tokeniser that can pad, and the model with the share `depth` of its layers."""
    config = encoder_config(source)
    keep_layers(config, max(1, round(config.num_hidden_layers * depth)))
    model = fetch("AutoModel", source, config=config, use_safetensors=True, **options)
    tokeniser = fetch("AutoTokenizer", source)
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser, model


def encoder_fingerprint(tokeniser: Any, model: Any) -> str:
    """Make a cache key from the vocabulary, the configuration and a sample of every weight."""
    # A checkpoint without a pooler gets a random one, which is never used.
    used = (w for name, w in model.named_parameters() if not name.startswith("pooler"))
    sums = [weights.detach().flatten()[::97].double().cpu().numpy().sum() for weights in used]
    return fingerprint(sums, str(model.dtype), model.config.to_json_string(), tokeniser.get_vocab())
