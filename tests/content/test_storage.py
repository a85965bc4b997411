import bz2
import gzip
import hashlib
import io
import json
import lzma
import shutil
import tarfile
import zipfile

import pytest
import zstandard
from corpora import copies_in, guarding, jsonl, words
from sandbox import CASES, DATA, LOG, Repo, needs, new_repo

CASE = CASES[0]["question"]
COPY = jsonl([{"text": "Nothing to see"}, {"text": CASE}])


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(name, content):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def md5(content):
    return hashlib.md5(content).hexdigest()


def dvc_add(repo, path, content, *, cache=None, suffix=""):
    """With `cache`, the content goes there. Without, it lies beside its pointer."""
    name = md5(content) + suffix
    repo.write(f"{path}.dvc", "outs:", f"- md5: {name}", f"  path: {path.rpartition('/')[2]}")
    repo.write(".gitignore", f"/{path}", "/.dvc/cache", "/store")
    repo.write(f"{cache}/{name[:2]}/{name[2:]}" if cache else path, content)


def test_compressed_files_and_archives_are_searched(repo):
    copied = {
        "a.jsonl.zst": zstandard.compress(b"{}\n") + zstandard.compress(COPY),
        "a.txt.xz": lzma.compress(COPY),
        "a.csv.bz2": bz2.compress(f"q\n{CASE}\n".encode()),
        "no-ending": gzip.compress(COPY),
        "a.zip": zipped({"x/b.txt": "clear", "x/inner.zip": zipped({"c.jsonl.gz": gzip.compress(COPY)})}),
        "a.tar.gz": tarred("c.jsonl", COPY),
    }
    assert copies_in(repo, copied | {"clear.zip": zipped({"a.txt": "clear"})}) == copied.keys()


def test_a_set_of_pictures_is_found_inside_an_archive(tmp_path):
    picture = bytes(range(256))
    repo = guarding(
        tmp_path, {"pictures.zip": zipped({"1.png": picture, "README": "About these pictures and their use"})}
    )
    files = {"a.png": picture, "b.zip": zipped({"2.png": picture}), "c.png": picture[::-1]}
    assert copies_in(repo, files | {"README": "About these pictures and their use"}) == {"a.png", "b.zip"}


@pytest.mark.parametrize(("name", "pack"), [("a.jsonl.gz", gzip.compress), ("a.jsonl.zst", zstandard.compress)])
def test_a_file_that_is_cut_short_is_named_and_its_start_is_searched(repo, name, pack):
    assert copies_in(repo, {name: pack(COPY + jsonl({"t": words(n, 99)} for n in range(500)))[:-50]}) == {name}
    assert "copies were not sought here: is not a whole" in repo.check().out


def test_a_broken_member_leaves_the_others_searched(repo):
    archive = zipped({"a.txt": words(1, 99), "b.jsonl": COPY})
    assert copies_in(repo, {"a.zip": archive[:60] + bytes(8) + archive[68:]}) == {"a.zip"}
    assert ("copy", "a.zip/a.txt") in repo.check().warnings


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress, lambda content: zipped({"a.txt": content})])
def test_a_bomb_is_refused(repo, pack):
    content = pack(b"x " * (50 << 20))
    name = "a.zip" if content.startswith(b"PK") else "a.txt"
    repo.write(name, content)
    assert "expands past the limit of 32 MiB plus 200 times its size" in repo.refused(3, "overlap", name)


@pytest.mark.parametrize("cache", [None, ".dvc/cache/files/md5", ".dvc/cache", "store/files/md5"])
def test_a_dvc_pointer_is_followed(repo, cache):
    setting = "    dir = ../store" if cache == "store/files/md5" else ""
    repo.write(".dvc/config", "[cache]", setting)
    dvc_add(repo, "data/train.jsonl", COPY, cache=cache)
    assert repo.staged().errors == [("copy", "data/train.jsonl")]
    assert "data/train.jsonl, record 2: exact" in repo.refused(1, "overlap", "data")


@pytest.mark.parametrize(
    ("pointer", "fault"),
    [
        ("outs:\n- md5: a\n\tpath: train.jsonl", "is not valid YAML at line 3"),
        ("outs:\n- md5: a", "has no `outs` with a `path` inside the repository"),
        ("outs:\n- path: ../train.jsonl", "has no `outs` with a `path` inside the repository"),
    ],
)
def test_a_broken_dvc_pointer_is_named_with_its_fault(repo, pointer, fault):
    repo.write("corpus.dvc", pointer)
    result = repo.staged()
    assert (result.warnings, f"its pointer corpus.dvc {fault}" in result.text) == ([("copy", "corpus")], True)
    assert fault in repo.refused(3, "overlap", "corpus.dvc")


def test_a_dvc_folder_is_followed_and_a_missing_file_of_it_is_named(repo):
    cache = ".dvc/cache/files/md5"
    repo.write(f"{cache}/{md5(COPY)[:2]}/{md5(COPY)[2:]}", COPY)
    listing = [{"md5": md5(COPY), "relpath": "web/a.jsonl"}, {"md5": "0" * 32, "relpath": "web/b.jsonl"}]
    dvc_add(repo, "corpus", json.dumps(listing).encode(), cache=cache, suffix=".dir")
    result = repo.staged()
    assert (result.errors, result.warnings) == ([("copy", "corpus/web/a.jsonl")], [("copy", "corpus/web/b.jsonl")])


def test_todays_file_on_disk_does_not_make_a_new_copy_look_old(repo):
    dvc_add(repo, "train.jsonl", b"{}\n")
    repo.save()
    dvc_add(repo, "train.jsonl", COPY)
    assert repo.staged().errors == [("copy", "train.jsonl")]


def test_a_set_in_dvcs_cache_is_guarded(tmp_path):
    repo = guarding(tmp_path, {})
    dvc_add(repo, "set/test.jsonl", COPY, cache=".dvc/cache/files/md5")
    repo.save()
    assert copies_in(repo, {"a.md": CASE}) == {"a.md"}


def test_absent_text_is_named_unless_it_is_waived_and_absent_weights_are_not(repo):
    for name in ("corpus.en", "model.safetensors"):
        repo.write(name, "version https://git-lfs.github.com/spec/v1", f"oid sha256:{'a' * 64}", "size 9")
    assert repo.staged().warnings == [("copy", "corpus.en")]
    assert "model" not in repo.check().out
    repo.set_key("allow: [{path: corpus.en, reason: licensed text}]")
    repo.save()
    assert repo.check().clean


def test_a_set_and_training_data_in_a_submodule(tmp_path, monkeypatch):
    inner = new_repo(tmp_path / "data")
    inner.write("test.jsonl", COPY)
    inner.write("train.txt", CASE)
    inner.save()
    repo = guarding(
        tmp_path, {}, paths=["ext/test.jsonl"], log="READS.log", freeze="F.json", training=["ext/train.txt"]
    )
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path, "ext")
    repo.save()
    assert repo.check("--rule", "copy").errors == [("copy", "ext/train.txt")]
    repo.git("submodule", "deinit", "ext")
    monkeypatch.setenv("HOLDOUT_GUARD_NO_CACHE", "1")
    assert "this submodule is not checked out here" in repo.check("--rule", "copy").out


@needs("git-lfs")
def test_init_adopts_a_folder_in_lfs_whose_store_is_elsewhere(plain, tmp_path):
    plain.git("config", "lfs.storage", tmp_path / "store")
    plain.git("lfs", "install", "--local", "--skip-repo")
    plain.git("lfs", "track", "evals/holdout/**")
    plain.git("add", "--renormalize", ".")
    plain.save()
    plain.must("init")
    plain.git("commit", "-m", "Guard")
    assert '"event": "freeze"' in plain.git("show", f"HEAD:{LOG}")
    plain.write(DATA, plain.git("show", f"HEAD:{DATA}"))
    plain.write("a.md", CASE)
    plain.git("add", "a.md")
    assert plain.check("--staged").errors == [("copy", "a.md")]


def test_freeze_refuses_to_put_the_log_where_no_check_can_read_it(repo):
    repo.write(".gitattributes", "*.log filter=lfs")
    assert f"/{LOG} !filter" in repo.refused(1, "freeze", "--reason", "again")


@needs("git-crypt")
def test_git_crypt_is_read_where_it_is_unlocked_and_leaves_no_index(repo, tmp_path):
    repo.git("crypt", "init")
    repo.write(".gitattributes", "*.jsonl filter=git-crypt")
    repo.git("add", "--renormalize", ".")
    repo.save()
    shutil.rmtree(repo / ".git/holdout-guard", ignore_errors=True)
    repo.write("train.jsonl", COPY)
    assert repo.check("--rule", "copy").errors == repo.staged("--rule", "copy").errors == [("copy", "train.jsonl")]
    assert not (repo / ".git/holdout-guard/cache/cases").exists()
    repo.git("clone", "-q", ".", tmp_path / "locked")
    assert "under git-crypt, and this clone is locked" in Repo(tmp_path / "locked").check("--rule", "copy").out


def test_no_cache_answers_for_a_file_under_another_name(repo):
    for number in range(210):
        repo.write(f"src/m{number}.py", f"x = {number}")
    repo.write("train.bak", zipped({"a.jsonl": COPY}))
    repo.save()
    assert repo.check().clean
    repo.git("mv", "train.bak", "train.zip")
    assert repo.check().errors == [("copy", "train.zip")]
