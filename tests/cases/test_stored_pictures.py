"""Pictures wherever they are stored, with their labels and masks."""

import base64
import io
import json
import sys
import zipfile

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from corpora import copies_in, guarding, jsonl, words
from keys import encrypt
from pictures import found_by_overlap, picture, saved, three_pictures
from PIL import Image, ImageDraw, ImageOps
from sandbox import POLICY, needs

BOX = b"0 0.500000 0.500000 1.000000 1.000000\n"


def mirrored(seed):
    return saved(ImageOps.mirror(picture(seed)), "JPEG")


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(pictures):
    file = io.BytesIO()
    rows = [{"image": {"bytes": content, "path": None}, "label": 1} for content in pictures]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def as_text(content):
    return base64.b64encode(content).decode()


def chats(pictures):
    return jsonl({"parts": [{"url": f"data:image/png;base64,{as_text(content)}"}]} for content in pictures)


CONTAINERS = {
    "all.zip": lambda pictures: zipped({f"{number}.png": content for number, content in enumerate(pictures)}),
    "all.parquet": parquet,
    "chats.jsonl": chats,
    "all.json": lambda pictures: json.dumps([{"image": as_text(content)} for content in pictures]).encode(),
    "all.tsv": lambda pictures: "".join(["label\timage\n", *(f"a\t{as_text(one)}\n" for one in pictures)]).encode(),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_pictures_in_an_archive_or_a_table_are_sought_and_searched(tmp_path, name):
    repo = guarding(tmp_path, {name: CONTAINERS[name]([saved(picture(seed), "JPEG") for seed in range(2)])})
    files = {"a.jpg": mirrored(1), "b.jpg": mirrored(9)}
    for other, pack in CONTAINERS.items():
        files[f"leaky/{other}"] = pack([mirrored(8), mirrored(0)])
        files[f"clean/{other}"] = pack([mirrored(8), mirrored(9)])
    assert copies_in(repo, files) == {"a.jpg", *(f"leaky/{other}" for other in CONTAINERS)}


def test_clean_leaves_out_copies_with_their_labels_and_takes_rows_out_of_tables(tmp_path):
    repo = guarding(tmp_path, three_pictures())
    kept = {"images/b.jpg": mirrored(9), "labels/b.txt": BOX}
    files = kept | {"images/a.jpg": mirrored(1), "labels/a.txt": BOX}
    files |= {"all.zip": zipped(files), "all.parquet": parquet([mirrored(2), mirrored(8)])}
    for name, content in files.items():
        repo.write(f"corpus/{name}", content)
    report = repo.guard("overlap", "corpus", "--clean", "out", "--format", "json").json
    assert not report["unchecked"]
    assert sorted(report["written"]) == sorted(f"out/{name}" for name in (*kept, "all.zip", "all.parquet"))
    assert zipfile.ZipFile(repo / "out/all.zip").namelist() == list(kept)
    assert pyarrow.parquet.read_table(repo / "out/all.parquet").num_rows == 1
    assert found_by_overlap(repo, "out") == []


def test_training_data_that_may_hide_pictures_is_named(tmp_path):
    repo = guarding(tmp_path, three_pictures(), training=["train/"])
    repo.write("train/a.tfrecord", bytes(range(256)))
    np.save(repo / "train/pixels.npy", np.stack([np.asarray(picture(1))]))
    np.save(repo / "train/labels.npy", np.arange(9))
    for said in (repo.staged("--rule", "copy").text, repo.refused(3, "overlap", "train")):
        assert ("a.tfrecord" in said, "pixels.npy" in said, "labels.npy" in said) == (True, True, False)


def mask(seed):
    image = Image.new("L", (120, 90))
    ImageDraw.Draw(image).regular_polygon((60, 45, 30), 3 + seed, fill=255)
    return saved(image)


def test_a_label_or_a_mask_alone_is_no_copy_and_a_caption_is(tmp_path):
    files = {}
    for seed in range(2):
        files[f"images/p{seed}.png"] = saved(picture(seed))
        files[f"masks/p{seed}_seg.png"] = mask(seed)
        files[f"labels/p{seed}.txt"] = BOX
        files[f"captions/p{seed}.txt"] = words(seed, 12).encode()
    repo = guarding(tmp_path, files)
    others = {"a.png": mask(0), "a.txt": BOX, "b.txt": words(1, 12).encode(), "b.jpg": mirrored(1)}
    assert copies_in(repo, others) == {"b.txt", "b.jpg"}


def test_photographs_in_a_folder_named_mask_are_cases(tmp_path):
    names = ("mask/0.png", "mask/1.png", "bare/0.png", "bare/1.png")
    repo = guarding(tmp_path, {name: saved(picture(seed)) for seed, name in enumerate(names)})
    assert copies_in(repo, {"a.jpg": mirrored(0)}) == {"a.jpg"}


@needs("git-lfs")
def test_pictures_in_lfs_are_compared_and_an_absent_one_is_named(tmp_path):
    repo = guarding(tmp_path, {})
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "*.png", "*.jpg")
    repo.write("set/0.png", saved(picture(0)))
    repo.save()
    assert copies_in(repo, {"a.jpg": mirrored(0), "b.jpg": mirrored(9)}) == {"a.jpg"}
    repo.write("c.jpg", "version https://git-lfs.github.com/spec/v1", f"oid sha256:{'a' * 64}", "size 9")
    assert repo.staged("--rule", "copy").warnings == [("copy", "c.jpg")]


def test_init_waives_copies_among_ignored_pictures_and_names_none(tmp_path):
    repo = guarding(tmp_path, {}, training=["train/"])
    repo.write(POLICY, "version: 1", "sets:", "  final:", "    paths: [set/]", "    training: [train/]")
    repo.write(".gitignore", "*.png", "*.jpg")
    for seed in range(3):
        repo.write(f"set/patient{seed}.png", saved(picture(seed)))
    repo.write("train/patient7.jpg", mirrored(0))
    repo.write("train/patient8.png", saved(picture(1)))
    repo.save()
    repo.must("init", "--adopt")
    repo.save()
    assert not repo.check().errors
    assert "patient" not in repo.git("log", "-p")
    repo.write("train/patient9.jpg", mirrored(2))
    assert repo.check().errors == [("copy", "train/patient9.jpg")]


def test_a_whole_copy_is_still_waived_by_its_blob(tmp_path):
    repo = guarding(tmp_path, three_pictures())
    repo.write("a.png", saved(picture(1)))
    (finding,) = repo.staged("--rule", "copy").json["findings"]
    assert finding["fingerprints"] == [f"copy-{repo.git('rev-parse', ':a.png')[:12]}"]


def test_an_encrypted_set_is_compared_with_its_key_and_leaves_no_sketch(tmp_path, key, monkeypatch):
    repo = guarding(tmp_path, three_pictures() | {f"{number}.txt": BOX for number in range(3)})
    repo.write(POLICY, "version: 1", "sets:", "  final:", "    paths: [set/]")
    repo.save()
    repo.must("freeze", "--reason", "first")
    repo.save()
    assert copies_in(repo, {"other.jpg": mirrored(9)}) == set()
    repo.save()
    encrypt(repo, key)
    files = {"a.jpg": mirrored(0), "b.png": saved(picture(1)), "a.txt": BOX}
    for name, content in files.items():
        repo.write(name, content)
    assert repo.staged("--rule", "copy").errors == [("copy", "b.png")]
    monkeypatch.setenv("HOLDOUT_GUARD_KEY", key.secret)
    assert copies_in(repo, files) == {"a.jpg", "b.png"}
    assert not (repo / ".git/holdout-guard/cache/media").exists()


def test_a_renewal_refuses_the_same_pictures_saved_again(tmp_path):
    repo = guarding(tmp_path, three_pictures())
    repo.must("freeze", "--reason", "first")
    repo.save()
    repo.git("rm", "-q", "set/*.png")
    repo.write("set/a.jpg", mirrored(1))
    repo.write("set/b.jpg", mirrored(9))
    repo.git("add", "-A")
    assert "held 1 case of its 2" in repo.refused(1, "freeze", "--renew", "--reason", "new")
    repo.git("rm", "-qf", "set/a.jpg")
    repo.must("freeze", "--renew", "--reason", "new")


def test_audit_finds_a_picture_that_came_and_went(tmp_path):
    repo = guarding(tmp_path, three_pictures())
    repo.write("train/a.jpg", mirrored(1))
    repo.save()
    repo.git("rm", "-q", "train/a.jpg")
    repo.save()
    assert "train/a.jpg" in repo.guard("audit").text


@pytest.mark.parametrize(
    ("held", "committed"),
    [(three_pictures(), {"a.py": b"print(1)\n", "a.json": b"{}"}), ({"a.txt": BOX}, {"logo.png": saved(picture(1))})],
)
def test_no_decoder_is_loaded_unless_both_sides_have_pictures(tmp_path, held, committed):
    repo = guarding(tmp_path, held)
    for name, content in committed.items():
        repo.write(name, content)
    repo.staged("--rule", "copy")
    said = repo.run(sys.executable, "-X", "importtime", "-m", "holdout_guard", "check", "--staged", "--rule", "copy")
    loaded = {line.split()[-1] for line in said.err.splitlines()}
    assert "holdout_guard.cases.copies" in loaded
    assert loaded.isdisjoint({"PIL", "numpy", "soundfile"})
