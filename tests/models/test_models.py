import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kg.errors import ModelError
from research.models import DEFAULT_ENTAILER, DEFAULT_RERANKER, Models
from research.models.conversion import convert
from research.models.onnx_networks import OnnxCrossEncoder
from tests.models.defaults import CACHE, models

TEXTS = ["A dog runs in the park.", "A puppy is running outside.", "Interest rates rose again in March."]
EMBEDDER_FOLDER = "models/Xenova--all-MiniLM-L6-v2"


def test_embeddings_are_unit_rows_that_know_meaning():
    vectors = models.embed(TEXTS)
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_a_result_depends_on_neither_its_batch_nor_other_threads():
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda text: (models.embed([text])[0], *models.rerank("dog", [text])), TEXTS))
    assert np.array_equal([vector for vector, _ in alone], models.embed(TEXTS))
    assert [logit for _, logit in alone] == models.rerank("dog", TEXTS)


def test_odd_texts_are_scored():
    odd = ["", " ", "\ud800 lone", "word " * 50_000, "한국어 中文", "\0"]
    assert np.isfinite(models.embed(odd)).all()
    assert np.isfinite(models.rerank("", odd)).all()


def test_nothing_in_gives_nothing_out():
    assert models.embed([]).shape == (0, 384)
    assert models.rerank("query", []) == []
    assert models.entail([]).shape == (0, 3)


def test_the_reranker_prefers_the_answer():
    right, wrong = models.rerank("What is the capital of France?", ["Paris is the capital of France.", TEXTS[0]])
    assert right > 0 > wrong


def test_entailment_columns_are_entail_neutral_contradict():
    premise = "A man is asleep on the sofa."
    chances = models.entail([(premise, h) for h in ("A man sleeps.", "The sofa is red.", "The man is awake.")])
    assert chances.argmax(axis=1).tolist() == [0, 1, 2]
    assert np.allclose(chances.sum(axis=1), 1)


def test_a_model_of_the_wrong_kind_is_refused():
    with pytest.raises(ModelError, match="not an entailment model"):
        Models(entailer=DEFAULT_RERANKER, cache=CACHE).entail([("a", "b")])
    with pytest.raises(ModelError, match="not a reranker"):
        Models(reranker=DEFAULT_ENTAILER, cache=CACHE).rerank("a", ["b"])


def test_cached_defaults_are_silent_keep_no_device_id_and_need_neither_torch_nor_the_hub(tmp_path):
    models.embed(["a"]), models.rerank("a", ["b"]), models.entail([("a", "b")])
    script = """
import pathlib, sys
from research.models import Models
assert "numpy" not in sys.modules
models = Models(cache=pathlib.Path(sys.argv[1]), say=print)
models.embed(["a"]), models.rerank("a", ["b"]), models.entail([("a", "b")])
assert not {"torch", "huggingface_hub", "onnx"} & set(sys.modules)
"""
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": ""}
    done = subprocess.run([sys.executable, "-c", script, CACHE], env=os.environ | home, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("file", ["onnx/model_quantized.onnx", "tokenizer.json"])
def test_a_cut_file_is_one_line_that_names_the_folder(tmp_path, capfd, file):
    models.embed(["a"])
    folder = shutil.copytree(CACHE / EMBEDDER_FOLDER, tmp_path / EMBEDDER_FOLDER)
    (folder / file).write_bytes((folder / file).read_bytes()[:5000])
    with pytest.raises(ModelError, match="damaged") as caught:
        Models(cache=tmp_path).embed(["a"])
    assert str(folder) in str(caught.value)
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("call", [lambda m: m.embed(["a"]), lambda m: m.rerank("a", ["b"])])
def test_a_model_that_cannot_be_downloaded_is_one_line(tmp_path, monkeypatch, call):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"^Could not download [^\n]*try again\.$"):
        call(Models(cache=tmp_path))


@pytest.mark.slow
def test_a_folder_that_holds_no_model_is_one_line(tmp_path):
    with pytest.raises(ModelError, match=r"^Could not load the model [^\n]*$"):
        Models(str(tmp_path), cache=tmp_path).embed(["a"])


def tiny_model(folder, architecture):
    """An untrained classifier with the reranker's vocabulary, saved as the hub would serve it."""
    import torch
    import transformers

    models.rerank("a", ["b"])
    tokenizer = CACHE / "models" / DEFAULT_RERANKER.replace("/", "--") / "tokenizer.json"
    shape = {"vocab_size": 30522, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    shape |= {"intermediate_size": 128, "initializer_range": 0.15}
    shape |= {"id2label": {0: "contradiction", 1: "entailment", 2: "neutral"}}
    if architecture == "bert":
        config = transformers.BertConfig(**shape)
    else:
        relative = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
        relative |= {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
        config = transformers.DebertaV2Config(**shape, **relative, pooler_hidden_size=64)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(folder)
    shutil.copy(tokenizer, folder)
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}))


@pytest.mark.parametrize("architecture", ["bert", "deberta"])
def test_a_converted_model_agrees_with_sentence_transformers(tmp_path, capfd, architecture):
    tiny_model(tmp_path, architecture)
    pairs = [(TEXTS[0], TEXTS[1]), (" ".join(TEXTS * 6), TEXTS[2]), ("a", "b")]
    capfd.readouterr()
    expected = Models(entailer=str(tmp_path), cache=tmp_path).entail(pairs)
    assert capfd.readouterr() == ("", "")
    convert(tmp_path / "config.json", tmp_path / "model.safetensors", tmp_path / "graph.onnx")
    odds = np.exp(OnnxCrossEncoder(tmp_path, "graph.onnx", 512).run(pairs))[:, [1, 2, 0]]
    assert np.ptp(expected, axis=0).max() > 0.1
    assert np.allclose(odds / odds.sum(axis=1, keepdims=True), expected, atol=0.03)


def test_any_folder_can_be_the_embedder(tmp_path):
    tiny_model(tmp_path, "bert")
    own = Models(str(tmp_path), cache=tmp_path)
    assert own.embedder_name == str(tmp_path)
    assert np.allclose(np.linalg.norm(own.embed([*TEXTS, "\ud800"]), axis=1), 1, atol=1e-5)
    assert own.embed([]).shape == (0, 64)
