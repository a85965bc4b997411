"""A set called `test`: only what the repository's own code makes of that word tells a reference from a near miss."""

import pytest
from scanning import commit, file_name, held_out, notebook, scan, verdicts, waived

from holdout_guard.references.prefilter import ReferencePrefilter

ARGPARSE = "import argparse\np = argparse.ArgumentParser()\n"
# None of these is a reference by itself.
PROJECT = {
    "data/train.csv": "a",
    "data/test.csv": "b",
    "corpus.py": 'def load(split):\n    return open(f"data/{split}.csv")',
    "lib/places.py": 'from pathlib import Path\nDATA = Path(__file__).parents[1] / "data"\nPLOTS = Path("plots")',
    "lib/sets.py": "from .places import DATA\nclass Rows:\n"
    '    def __init__(self, part="train"):\n        self.path = DATA / (part + ".csv")\n'
    "class Shuffled(Rows):\n    def __init__(self, part):\n        super().__init__(part)",
    "names.py": 'SPLITS = ("train", "test")\nSEEN = ("train", "dev")\nTEST = "test"',
    "fit.py": ARGPARSE + 'p.add_argument("-s", "--split")\nopen("data/%s.csv" % p.parse_args().split)',
    "first.py": 'import sys\nopen("data/" + sys.argv[1] + ".csv")',
    "clicked.py": '@click.option("--part")\ndef main(part):\n    open("data/{}.csv".format(part))',
    "configured.py": 'def main(cfg):\n    open(os.path.join("data", cfg["input"]["fold"] + ".csv"))',
    "environment.py": "import os\nopen(f\"data/{os.environ['WHICH']}.csv\")",
    "count.sh": 'wc -l "data/$1.csv"',
    "web/rows.ts": "export function rows({ part }: Options) { return read(`data/${part}.csv`); }",
    "go/rows/rows.go": 'package rows\nfunc Load(part string) { os.Open(fmt.Sprintf("data/%s.csv", part)) }',
    "src/rows.rs": 'pub fn load(part: &str) { File::open(Path::new("data").join(format!("{part}.csv"))); }',
    "load.R": 'load_part <- function(part) {\n  read.csv(file.path("data", paste0(part, ".csv")))\n}',
}
WAIVED = {
    "tables.py": 'PATHS = {"train": "data/train.csv", "test": "data/test.csv"}\n'
    "def table(name):\n    return read(PATHS[name])\n"
    'def both(with_test=False):\n    rows = read(PATHS["train"])\n    if with_test:\n        read(PATHS["test"])\n'
    'def any_table(path=None):\n    return read(path or PATHS["test"])\n'
    'def prepare():\n    Path(PATHS["test"]).parent.mkdir()',
    "options.py": '@dataclass\nclass Options:\n    rate: float = 0.1\n    test_path: str = "data/test.csv"\n'
    "options = Options()",
    "frames.py": 'train = read("data/train.csv")\nfinal = read("data/test.csv")',
    "modes.py": ARGPARSE + 'p.add_argument("--mode")\nif p.parse_args().mode == "test":\n    open("data/test.csv")',
    "module.py": 'class Module:\n    def setup(self):\n        open("data/test.csv")\n'
    "    def size(self):\n        return 1",
    "params.yaml": "paths:\n  train_file: data/train.csv\n  test_file: data/test.csv",
    "nested.yaml": "splits:\n  train: {path: data/train.csv}\n  test: {path: data/test.csv}",
}
# (file name, a reference, a near miss)
PAIRS = [
    (".py", 'from corpus import load\nload("test")', 'from corpus import load\nload("train", mode="test")'),
    (".py", 'import corpus\ncorpus.load(split="test")', 'load_dataset("imdb", split="test")'),
    (
        ".py",
        'from corpus import load\ndef f(s): load(s)\nf("test")',
        'from corpus import load\ndef f(s): g(s)\nf("test")',
    ),
    (
        ".py",
        'from corpus import load\nlist(map(load, ["train", "test"]))',
        'from corpus import load\nmap(str, ["test"])',
    ),
    (".py", 'from corpus import load\nload(**{"split": "test"})', 'from corpus import load\nload(*["train", "test"])'),
    (".py", 'from lib.sets import Rows\nRows("test")', 'from lib.sets import Rows\nRows()\nprint("test")'),
    (".py", 'from lib import sets\nsets.Shuffled("test")', 'from lib import sets\nsets.Shuffled("testing")'),
    (".py", 'from lib.places import DATA\nDATA / "test.csv"', 'from lib.places import PLOTS\nPLOTS / "test.csv"'),
    (".py", 'def f(folder): open(join(folder, "test.csv"))', 'def f(tmp_path): open(tmp_path / "test.csv")'),
    (".py", 'open(f"{args.output}/test.csv", "w")', 'with TemporaryDirectory() as d: open(f"{d}/test.csv", "w")'),
    (".py", 'open(f"data/test.{ending}")', 'open(f"data/{name}.csv")\nname = f"test_{number}"'),
    (".py", 'open("data/train.csv".replace("train", "test"))', 'Path("data/train.csv").with_name("test.log")'),
    (".py", 'for s in "train,test".split(","): open(f"data/{s}.csv")', 'for s in ["train", "test"]: open(f"{s}.png")'),
    (
        ".py",
        'from names import SPLITS\nfor s in SPLITS: open(f"data/{s}.csv")',
        'from names import SEEN\nfor s in SEEN: open(f"data/{s}.csv")',
    ),
    (
        ".py",
        'for s, rows in {"train": a, "test": b}.items():\n    write(f"data/{s}.csv")',
        'for s in ("train", "test"):\n    if s == "test":\n        continue\n    open(f"data/{s}.csv")',
    ),
    (
        ".py",
        'def main(a): open(f"data/{a.split}.csv")\ndef parse(): p.add_argument("--split", default="test")',
        'def main(a): open(f"data/{a.split}.csv")\ndef parse(): p.add_argument("--mode", default="test")',
    ),
    (".py", 'def f(s="test"): open(f"data/{s}.csv")', 'def f(s="train", t="test"): open(f"data/{s}.csv")'),
    (".py", 'run(["python", "fit.py", "--split", "test"])', 'run(["python", "fit.py", "--name", "test"])'),
    (".py", "from names import TEST\nfrom corpus import load\nload(TEST)", "from names import TEST\nprint(TEST)"),
    (
        ".py",
        'from corpus import load\nS = "test"\ndef part():\n    return S\ndef f():\n    load(part())',
        'from corpus import load\nS = "test"\ndef part():\n    return "dev"\ndef f():\n    load(part())',
    ),
    (
        ".py",
        'from corpus import load\nclass A:\n  def __init__(a):\n    a.s = "test"\n  def f(a):\n    load(a.s)',
        'from corpus import load\nclass A:\n  def __init__(a):\n    a.s = "test"\n  def f(a):\n    load(a.t)',
    ),
    (".py", 'from tables import table\ntable("test")', 'from tables import table\ntable("train")'),
    (".py", 'from tables import PATHS\nopen(PATHS["test"])', 'from tables import PATHS\nopen(PATHS["train"])'),
    (".py", "from tables import both\nboth(with_test=True)", "from tables import both, prepare\nboth()\nprepare()"),
    (".py", "from tables import any_table\nany_table()", 'from tables import any_table\nany_table("data/train.csv")'),
    (".py", "from options import options\nopen(options.test_path)", "from options import options\nfit(options.rate)"),
    (".py", "def f(config): open(config.test_path)", 'p.add_argument("--test-path")\nopen(args.test_path)'),
    (".py", "from frames import final", "from frames import train"),
    (".py", "from module import Module\nfit(Module())", "from module import Module\nModule().size()"),
    (".py", 'open(params["paths"]["test_file"])', 'open(params["paths"]["train_file"])\nscores["test"]'),
    (".py", 'open(cfg["splits"]["test"]["path"])', 'open(cfg["splits"]["train"]["path"])\nopen(test.path)'),
    (".ipynb", notebook("from corpus import load", "a b", 'load("test")'), notebook("!pytest test")),
    (".sh", "python fit.py --split test", "python fit.py --split train --tag test"),
    (".sh", "uv run python -m fit -s test", "npm test\npytest -k test test/\ntest -f x"),
    (".sh", "for s in dev test; do python fit.py --split=$s; done", "for s in dev test; do echo $s; done"),
    (".sh", 'L="dev test"\nfor s in $L; do wc data/$s.csv; done', 'L="dev test"\nfor s in $L; do wc out/$s.log; done'),
    (
        ".sh",
        'IFS=, read -ra L <<< "dev,test"\nwc data/${L[1]}.csv',
        'IFS=, read -ra L <<< "dev"\nwc data/${L[0]}.csv # test',
    ),
    (".sh", '_D=data\nwc "${F:-$_D/test.csv}"', '_D=plots\nwc "${F:-$_D/test.csv}"'),
    (".py", 'Path(__file__).parent / "data" / "test.csv"', 'Path(__file__).parent / "test.csv"'),
    (".sh", "python first.py test", "python corpus.py test"),
    (".sh", "python first.py test out.txt", "python first.py dev out.txt"),
    (".py", 'os.system("python first.py test out.txt")', 'os.system("python first.py dev out.txt")'),
    (".ipynb", notebook("!python clicked.py --part test extra"), notebook("!python clicked.py --part dev extra")),
    (".sh", "python clicked.py --part test", "python clicked.py --part dev"),
    (".sh", "python modes.py --mode test", "python modes.py --mode train"),
    (".sh", "WHICH=test python environment.py", "NODE_ENV=test python environment.py"),
    (".sh", "f() { ./count.sh $1; }\nf test", "f() { ./count.sh $2; }\nf test dev"),
    (".sh", "our-tool --split test", "docker build --target test ."),
    (".sh", "python configured.py input.fold=test", "python configured.py output.fold=test"),
    ("#/Makefile", "S ?= test\nx:\n\tpython fit.py --split $(S)", "test:\n\tgo test ./..."),
    (".yaml", "input:\n  fold: test", "input:\n  fold: train\nstage: test"),
    (".toml", '[input]\nfold = "test"', '[output]\nfold = "test"'),
    (".json", '{"split": "test"}', '{"split": "test", "accuracy": 0.91}'),
    (
        ".github/workflows/#.yml",
        "jobs:\n  a:\n    strategy: {matrix: {s: [dev, test]}}\n"
        "    steps:\n    - run: python fit.py -s ${{ matrix.s }}",
        "jobs:\n  test:\n    needs: test\n    with: {split: test}",
    ),
    (
        "web/#.ts",
        'import { rows } from "./rows";\nrows({ part: "test" });',
        'import { rows } from "./rows";\nrows({ a: "test" });',
    ),
    (".js", '["dev", "test"].map((s) => read(`data/${s}.csv`))', 'test("test", () => read(`data/${s}.csv`))'),
    (
        ".go",
        'package a\nimport "x.org/m/go/rows"\nfunc f() { rows.Load("test") }',
        'package a\nfunc f() { Load("test") }',
    ),
    ("src/#.rs", 'fn f() { crate::rows::load("test"); }', 'use crate::rows::load;\nfn f() { load("dev"); g("test") }'),
    (".R", 'source("load.R")\nload_part("test")', 'source("load.R")\nload_part("train")\nplot("test")'),
]
TEST_SET = held_out(["data/test.csv"], allow=waived(WAIVED))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    files = {**PROJECT, **WAIVED}
    for number, (kind, reference, miss) in enumerate(PAIRS):
        files |= {file_name(kind, f"yes{number}"): reference, file_name(kind, f"no{number}"): miss}
    return commit(tmp_path_factory.mktemp("corpus"), files)


@pytest.fixture(scope="module")
def found(corpus):
    return verdicts(corpus, TEST_SET)


@pytest.mark.parametrize("number", range(len(PAIRS)), ids=[f"{kind} {yes[-50:]}" for kind, yes, _ in PAIRS])
def test_a_reference_and_its_near_miss(found, number):
    kind = PAIRS[number][0]
    assert [found.get(file_name(kind, f"{side}{number}")) for side in ("yes", "no")] == ["error", None]


def test_code_that_only_builds_a_path_is_no_reference(found):
    assert found.keys().isdisjoint(PROJECT)
    assert found.keys() >= WAIVED.keys()


def test_the_prefilter_changes_no_verdict(corpus, found, monkeypatch):
    monkeypatch.setattr(ReferencePrefilter, "occur_in", lambda *_: True)
    assert verdicts(corpus, TEST_SET) == found


def test_the_line_that_gives_the_name_is_blamed_with_the_file_that_makes_the_path(tmp_path):
    code = 'from corpus import load\n\nload("train")\nload(\n    "test"\n)'
    (found,) = scan(commit(tmp_path, {**PROJECT, "tune.py": code}), held_out(["data/test.csv"]))
    assert (found.path, found.line) == ("tune.py", 5)
    assert found.fact == "gives a name that the code in corpus.py turns into data/test.csv"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {"a.py": "error", "tests/test_a.py": "warning"}),
        ({"other/test.csv": "c"}, {}),
    ],
)
def test_a_file_name_under_an_unknown_folder_counts_if_no_other_file_has_it(tmp_path, files, expected):
    code = 'def f(folder): open(join(folder, "test.csv"))'
    repo = commit(tmp_path, {"data/test.csv": "b", "a.py": code, "tests/test_a.py": code, **files})
    assert verdicts(repo, held_out(["data/test.csv"])) == expected


def test_a_unit_test_that_stubs_what_it_calls_gets_a_warning(tmp_path):
    call = "from tables import any_table\nany_table()"
    files = {"tests/test_a.py": call, "tests/test_b.py": f'{call}\nmonkeypatch.setattr("tables.read", len)'}
    files["tests/test_c.py"] = 'from frames import final\nmonkeypatch.setattr("a.b", len)'
    found = verdicts(commit(tmp_path, {**PROJECT, **WAIVED, **files}), TEST_SET)
    assert [found[path] for path in files] == ["error", "warning", "error"]


def test_a_relative_path_is_tried_from_each_folder_above_the_program(tmp_path):
    files = {f"{name}/{file}": 'open("data/test.csv")' for name in "ab" for file in ("data/test.csv", "src/fit.py")}
    assert verdicts(commit(tmp_path, files), held_out(["a/data/test.csv"])) == {"a/src/fit.py": "error"}


def test_a_hole_may_stand_for_a_folder_of_the_set(tmp_path):
    files = {"data/en/test/a.txt": "a", "data/en/train/a.txt": "b", "a.py": 'walk(f"data/{language}/test")'}
    files["b.py"] = 'walk(f"data/{language}/{split}")\nmode = "test"'
    assert verdicts(commit(tmp_path, files), held_out(["data/en/test/"])) == {"a.py": "error"}


def test_a_path_through_a_link_reaches_the_set(tmp_path):
    repo = commit(tmp_path, {"corpus/test.csv": "b", "data/train.csv": "a", "a.py": 'open("data/test.csv")'})
    (repo / "data/test.csv").symlink_to("../corpus/test.csv")
    repo.save()
    assert verdicts(repo, held_out(["corpus/test.csv"])) == {"a.py": "error", "data/test.csv": "error"}


@pytest.mark.parametrize(
    ("start", "lines"),
    [("from cases import load\nrows = load()", [1]), ("import cases\nrows = cases.load()\ncases.ROWS.head()", [2, 3])],
)
def test_loading_the_cases_is_the_reference_and_working_on_them_is_none(tmp_path, start, lines):
    loader = '@dataclass\nclass Case:\n    text: str\nROWS = read("data/test.csv")\n'
    loader += 'def load():\n    return [Case(line) for line in open("data/test.csv")]'
    code = f"{start}\nfor row in rows:\n    search(row.text)\n    rank(row.text)"
    tree = commit(tmp_path, {"data/test.csv": "a", "cases.py": loader, "tune.py": code})
    found = scan(tree, held_out(["data/test.csv"], allow=waived(["cases.py"])))
    assert [one.line for one in found if one.path == "tune.py"] == lines


def test_taking_the_name_of_the_set_s_path_is_no_second_reference(tmp_path):
    code = 'path = Path("data/test.csv")\nlabel(path.name)'
    found = scan(commit(tmp_path, {"data/test.csv": "a", "tune.py": code}), held_out(["data/test.csv"]))
    assert [one.line for one in found] == [1]


@pytest.mark.parametrize(
    "code",
    ['["a", "b"]["²"]', '"{²}".format("a")', '["a", "b"]["' + "1" * 5000 + '"]'],
    ids=["superscript index", "superscript field", "long index"],
)
def test_an_index_of_digits_that_make_no_number_does_not_stop_the_scan(tmp_path, code):
    repo = commit(tmp_path, {"data/test.csv": "a", "tune.py": f'x = {code}\nopen("data/test.csv")'.encode()})
    assert verdicts(repo, held_out(["data/test.csv"])) == {"tune.py": "error"}
