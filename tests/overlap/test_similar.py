import shutil
import sys
from pathlib import Path

import pytest
from corpora import guarding, jsonl
from huggingface_hub import hf_hub_download

REPHRASED = "My kettle broke after eleven months, and the receipt and packaging are gone. Can you replace it?"
CORPUS = jsonl({"t": text} for text in ("The kettle comes in recyclable packaging, with a receipt.", REPHRASED))


@pytest.fixture(scope="module")
def model():
    """The real model's files, from the hub or its local cache."""
    return [Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", name)) for name in ("onnx/model.onnx", "tokenizer.json")]


@pytest.mark.parametrize("from_folder", [False, True])
def test_a_rephrasing_is_found_and_text_on_the_same_topic_is_not(repo, model, tmp_path, from_folder):
    repo.write("a.jsonl", CORPUS)
    for file in model:
        shutil.copy(file, tmp_path)
    repo.must("overlap", "a.jsonl")
    options = ["--model", tmp_path] if from_folder else []
    report = repo.guard("overlap", "a.jsonl", "--similar", *options, "--format", "json").json
    assert [(hit["record"], hit["case"], hit["kind"]) for hit in report["found"]] == [(2, 5, "similar")]


def test_with_no_extra_it_says_what_to_install(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert 'pip install ".[similar]"' in repo.refused(3, "overlap", "README.md", "--similar")


def test_with_no_model_it_says_what_to_get(repo, tmp_path):
    result = repo.spawn("overlap", "README.md", "--similar", env={"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)})
    assert (result.code, "give their folder as --model" in result.err) == (3, True)
    assert "must hold tokenizer.json" in repo.refused(2, "overlap", "README.md", "--similar", "--model", tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("damaged")
    assert "not a usable embedding model" in repo.refused(2, "overlap", "README.md", "--similar", "--model", tmp_path)


def test_another_problem_about_the_same_things_is_no_rephrasing(tmp_path):
    case = "A baker puts 12 rolls on each of 7 trays and then sells 30 rolls. How many rolls are left in the bakery?"
    repo = guarding(tmp_path, {"a.jsonl": jsonl([{"q": case}])})
    same = "With 7 trays holding 12 rolls apiece, what number remains at the bakery once the baker has sold 30 of them?"
    other = "With 9 trays holding 15 rolls apiece, what does the bakery earn once the baker has sold 48 of them?"
    repo.write("a.jsonl", jsonl([{"t": same}, {"t": other}]))
    report = repo.guard("overlap", "a.jsonl", "--similar", "--format", "json").json
    assert [(hit["record"], hit["kind"]) for hit in report["found"]] == [(1, "similar")]
