"""Finds a model's files, in a folder or in the Hugging Face cache."""

import json
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from django.conf import settings

from copilot_ld.lib.errors import ServiceUnavailable

SAFETENSORS = "model.safetensors"
# In order of preference: an 8-bit export, which is twice as fast, any export, weights to convert.
WEIGHT_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    SAFETENSORS,
)
# What says how a model is to be used: its shape, length limit, prompts, pooling and projections.
CONFIG_FILES = ("config*.json", "sentence_bert_config.json", "modules.json", "[0-9]_*/config.json")
PROJECTION_FILES = (f"[0-9]_Dense/{SAFETENSORS}",)
# Those of BERT, uncased and cased, of MPNet and of RoBERTa.
ENGLISH_VOCABULARY_SIZES = (30522, 28996, 30527, 50265)
# The default models, by the commit that every machine downloads.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
}


class ModelUnavailable(ServiceUnavailable):
    """A local model cannot be downloaded, converted or loaded. The message says why."""


def local_folder(name: str) -> Path | None:
    """Returns the folder of this name, which is relative to the home, if there is one."""
    folder: Path = settings.HOME / Path(name).expanduser()
    return folder if folder.is_dir() else None


def model_folder(name: str) -> Path:
    """Returns the folder with the model's files. Only the first use of a name needs the network."""
    if folder := local_folder(name):
        return folder
    cached = _cached_folder(name)
    if cached and (cached / "config.json").is_file():
        return cached
    try:
        return _download(name)
    except Exception as error:
        if cached:
            return cached
        raise ModelUnavailable(
            f"The model {name!r} is no folder and could not be fetched from Hugging Face: "
            + str(error).strip().partition("\n")[0]
        ) from error


def weights_file(folder: Path) -> Path:
    """Returns the best of the folder's files of weights."""
    for name in WEIGHT_FILES:
        if (folder / name).is_file():
            return folder / name
    raise ModelUnavailable(
        f"{folder} holds no model. It needs tokenizer.json and one of {', '.join(WEIGHT_FILES)}."
    )


def read_config(file: Path) -> Any:
    """Returns the content of one of a model's JSON files, or {} if it has no such file."""
    try:
        return json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError as error:
        raise ModelUnavailable(f"{file} is not valid JSON: {error}") from error


def has_english_vocabulary(folder: Path) -> bool:
    """Returns whether the model has the vocabulary of a well-known English one."""
    return read_config(folder / "config.json").get("vocab_size") in ENGLISH_VOCABULARY_SIZES


def _cached_folder(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, "tokenizer.json", revision=REVISIONS.get(name))
    except ValueError:
        return None
    if not isinstance(tokenizer, str):
        return None
    folder = Path(tokenizer).parent
    return folder if any((folder / file).is_file() for file in WEIGHT_FILES) else None


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    revision = REVISIONS.get(name)
    offered = list_repo_files(name, revision=revision)
    weights = next((file for file in WEIGHT_FILES if file in offered), None)
    if weights is None or "tokenizer.json" not in offered:
        raise ValueError(f"it needs tokenizer.json, and an ONNX export or {SAFETENSORS}")
    # Large exports keep their weights in files beside the graph.
    patterns = (f"{weights}*", *CONFIG_FILES, *PROJECTION_FILES)
    wanted = [file for file in offered if any(fnmatch(file, each) for each in patterns)]
    # config.json comes last, so that it marks a download as complete.
    for file in sorted(["tokenizer.json", *wanted], key=lambda file: file == "config.json"):
        path = hf_hub_download(name, file, revision=revision)
    return Path(path).parents[file.count("/")]
