"""A folder above the set: listing its names is no reference, and loading its files is one."""

import pytest
from scanning import commit, held_out, notebook, scan, waived, wrong_verdicts

HELPERS = {
    "reading.py": "def load_all(folder, suffix='.csv'):\n" + "    pass\n" * 9 + "    for name in os.listdir(folder):\n"
    "        if name.endswith(suffix):\n            yield open(os.path.join(folder, name))\n"
    "def names(folder):\n    return sorted(os.listdir(folder))\n"
    "def paths(folder):\n    for root, _, files in os.walk(folder):\n        for name in files:\n"
    "            yield os.path.join(root, name)\n"
    "class Pictures(Dataset):\n    def __init__(self, root):\n"
    "        self.files = [p for p in Path(root).rglob('*.png')]\n"
    "    def __getitem__(self, i):\n        return Image.open(self.files[i])",
    "places.py": 'RAW_DIR = Path(__file__).parent / "data"\nDOCS_DIR = Path(__file__).parent / "manuals"',
    "ingest.py": 'p.add_argument("--dir")\nSimpleDirectoryReader(p.parse_args().dir).load_data()',
}
TABLES = {"data/train.csv": "a", "data/test.csv": "b", "data/notes.txt": "c", "manuals/a.md": "d", **HELPERS}
PICTURES = {f"data/{part}/{kind}/1.png": part + kind for part in ("train", "test") for kind in ("cat", "dog")} | HELPERS


def each_name(*lines):
    return 'for name in os.listdir("data"):\n    path = os.path.join("data", name)\n    ' + "\n    ".join(lines)


def if_name(condition):
    return each_name(f"if {condition}:", "    pd.read_csv(path)")


def walking(*lines):
    return 'for root, dirs, files in os.walk("data"):\n    ' + "\n    ".join(lines)


OPEN_FILES = ("for name in files:", "    Image.open(os.path.join(root, name))")
TAKING = [
    'name.endswith(".csv")',
    'name.lower().endswith((".csv", ".tsv"))',
    'name.split(".")[-1] == "csv"',
    'name[-4:] == ".csv"',
    'os.path.splitext(name)[1].lower() in {".csv"}',
    'os.path.isfile(path) and not name.startswith(".")',
    'name != "train.csv"',
    '"train" in name or "test" in name',
    'fnmatch.fnmatch(name, "*.csv")',
    r're.match(r".*\.csv$", name)',
    'any(name.endswith(end) for end in (".txt", ".csv"))',
    "os.path.getsize(path) > 0",
]
LEAVING = [
    'name.endswith(".txt")',
    'name.startswith("train")',
    'name[:5] == "train"',
    'name.split(".")[-1] == "txt"',
    'name.endswith(".csv") and "test" not in name',
    'not name.startswith("test") and os.path.isfile(path)',
    'name in ("train.csv", "val.csv")',
    '"train" in name or "val" in name',
    'Path(name).stem != "test"',
    'not (name.startswith(".") or "test" in path)',
    'fnmatch.fnmatch(name, "train*")',
    r're.fullmatch(r"train_\d+\.csv", name)',
    're.compile("train|val").search(name)',
    'not re.search("test", name)',
    'all(word not in name for word in ("test", "final"))',
    "os.path.isdir(path)",
]


def test_a_listing_of_tables(tmp_path):
    errors = [
        *map(if_name, TAKING),
        each_name("with open(path) as file:", "    rows += file.readlines()"),
        each_name('if name.startswith("."):', "    continue", "np.loadtxt(path)"),
        each_name('shutil.copy(path, "corpus")'),
        'pd.concat(pd.read_csv(os.path.join("data", name)) for name in os.listdir("data"))',
        'D = "data/"\ndef f():\n    return [open(D + name) for name in sorted(os.listdir(D))]',
        'for i, name in enumerate(tqdm(os.listdir("./data"))):\n    open(f"./data/{name}")',
        'for path in Path("data").iterdir():\n    if path.suffix == ".csv":\n        path.read_text()',
        'for entry in os.scandir("data"):\n    if entry.is_file():\n        open(entry.path)',
        'paths = [join("data", n) for n in listdir("data")]\nrandom.shuffle(paths)\nlist(map(pd.read_csv, paths))',
        'pipeline.run({"converter": {"sources": list(Path("data").iterdir())}})',
        'D = Path(__file__).parent.parent / "data"\n[p.read_bytes() for p in D.iterdir()]',
        'D = os.path.join(os.getcwd(), "data")\n[open(join(D, n)) for n in os.listdir(D)]',
        'p.add_argument("--dir", default="data")\n[open(p) for p in Path(args.dir).iterdir()]',
        "from places import RAW_DIR\n[open(p) for p in RAW_DIR.iterdir()]",
        'from reading import load_all\nload_all("data")',
        'from reading import paths\nfor path in paths("data"):\n    open(path)',
        walking("for name in files:", '    open(os.path.join(root, name), "rb")'),
        ("#.py", 'for root, _, names in os.walk("."):\n    [open(join(root, n)) for n in names if n.endswith("csv")]'),
        ("#.py", 'for path in Path(".").rglob("*.csv"):\n    pd.read_csv(path)'),
        ("data/#.py", "for path in Path(__file__).parent.iterdir():\n    path.read_text()"),
        (".ipynb", notebook('names = os.listdir("../data")', '[pd.read_csv("../data/" + n) for n in names]')),
        (".js", 'for (const n of fs.readdirSync("data")) fs.readFileSync(path.join("data", n));'),
        (".ts", '(await readdir("data")).filter((n) => n.endsWith(".csv")).map((n) => readFile(`data/${n}`));'),
        (".R", 'files <- list.files("data", pattern = "csv$", full.names = TRUE)\nlapply(files, read.csv)'),
    ]
    innocent = [
        *map(if_name, LEAVING),
        'print(sorted(os.listdir("data")), len(os.listdir("data")))',
        each_name("print(path, os.path.getsize(path))", "sizes[name] = os.stat(path).st_size", "out.write(path)"),
        each_name('if "test" in name:', "    continue", "open(path)"),
        each_name('open(os.path.join("plots", name))'),
        each_name('rows.append({"path": path})') + '\npd.DataFrame(rows).to_csv("files.csv")',
        'json.dump([str(p) for p in Path("data").iterdir()], open("index.json", "w"))',
        'names = [n for n in os.listdir("data") if n.startswith("train")]\n[open(f"data/{n}") for n in names]',
        'for n in fnmatch.filter(os.listdir("data"), "train*"):\n    open(f"data/{n}")',
        'for n in filter(lambda n: "test" not in n, os.listdir("data")):\n    open(f"data/{n}")',
        'def wanted(n):\n    return n.endswith(".txt")\n' + if_name("wanted(name)"),
        'for n in os.listdir("/"):\n    open(f"/{n}")',
        'for n in os.listdir("manuals"):\n    open(f"manuals/{n}")',
        "def f(data_dir):\n    return [open(join(data_dir, n)) for n in os.listdir(data_dir)]",
        "from places import DOCS_DIR\n[open(p) for p in DOCS_DIR.iterdir()]",
        'from reading import load_all, names\nload_all("data", ".txt")\nload_all("manuals")\nnames("data")',
        ("#.py", 'for path in Path(".").rglob("*.py"):\n    path.read_text()'),
        (".js", 'fs.readdirSync("data").filter((n) => n.endsWith(".txt")).forEach((n) => read(`data/${n}`));'),
        (".js", 'for (const n of fs.readdirSync("data")) if (n && !n.includes("test")) read(`data/${n}`);'),
        (".R", 'lapply(list.files("data", pattern = "^train", full.names = TRUE), read.csv)'),
    ]
    warnings = [if_name("name in wanted()"), each_name("model.embed(path)")]
    the_set = held_out(["data/test.csv"])
    assert not wrong_verdicts(tmp_path, TABLES, the_set, error=errors, innocent=innocent, warning=warnings)


@pytest.mark.parametrize("is_in_git", [True, False])
def test_a_listing_of_pictures(tmp_path, is_in_git):
    nested = (
        'for part in os.listdir("data"):\n    {}\n    for kind in os.listdir(join("data", part)):\n'
        '        for name in os.listdir(join("data", part, kind)):\n'
        '            cv2.imread(join("data", part, kind, name))'
    )
    recursive = (
        "def visit(folder):\n    for path in folder.iterdir():\n        if path.is_dir():\n            visit(path)\n"
        '        elif path.suffix == "{}":\n            path.read_bytes()\nvisit(Path("data"))'
    )
    errors = [
        walking(*OPEN_FILES),
        walking("for name in files:", '    if name.endswith(".png"):', "        Image.open(join(root, name))"),
        nested.format("pass"),
        recursive.format(".png"),
        'for part in Path("data").iterdir():\n    for path in part.glob("*/*.png"):\n        Image.open(path)',
        'sets = {part: ImageFolder(os.path.join("data", part)) for part in os.listdir("data")}',
        'datasets.ImageFolder("data", transform)',
        'keras.utils.image_dataset_from_directory(directory="data/")',
        'ImageDataGenerator().flow_from_directory("data", classes=["test"])',
        'ImageNet(root="data", split="test")',
        'load_dataset("imagefolder", data_dir="data")["test"]',
    ]
    innocent = [
        walking("print(root, len(dirs), len(files))"),
        walking('if "test" in root:', "    continue", *OPEN_FILES),
        walking('if "test" in Path(root).parts:', "    continue", *OPEN_FILES),
        walking('if "test" in dirs:', '    dirs.remove("test")', *OPEN_FILES),
        walking('dirs[:] = [one for one in dirs if one != "test"]', *OPEN_FILES),
        walking(*OPEN_FILES).replace('"data"', '"data/train"'),
        nested.format('if part == "test": continue'),
        recursive.format(".py"),
        each_name("if os.path.isfile(path):", "    open(path)"),
        'for part in Path("data").iterdir():\n    print(part.name, len(list(part.glob("*/*.png"))))',
        'ImageFolder("data/train")\nImageFolder(os.path.join("data", "train"))',
        'from reading import Pictures\nPictures("data/train")',
        'flow_from_directory("data", classes=["train"])',
        'ImageNet(root="data", split="train")\nMNIST("data", download=True)',
        'load_dataset("imagefolder", data_dir="data")["train"]',
        'SimpleDirectoryReader("data")',
    ]
    if is_in_git:
        errors.append('from reading import Pictures\nDataLoader(Pictures("data"))')
    files = {path: text for path, text in PICTURES.items() if is_in_git or "/test/" not in path}
    assert not wrong_verdicts(tmp_path, files, held_out(["data/test/"]), error=errors, innocent=innocent)


def test_a_set_at_the_root(tmp_path):
    errors = ["[open(n) for n in os.listdir()]", 'import glob\n[pd.read_csv(p) for p in glob.glob("*.csv")]']
    innocent = ["def f(folder):\n    return [open(p) for p in folder.iterdir()]", 'print(glob.glob("*.csv"))']
    programs = {"error": [("#.py", one) for one in errors], "innocent": [("#.py", one) for one in innocent]}
    assert not wrong_verdicts(tmp_path, {"test.csv": "a", "train.csv": "b"}, held_out(["test.csv"]), **programs)


def test_a_loader_of_a_folder(tmp_path):
    files = {"kb/faq.md": "a", "kb/golden.json": "b", "kb/more/final.md": "c", "manuals/a.md": "d", **HELPERS}
    errors = [
        'SimpleDirectoryReader("kb").load_data()',
        'SimpleDirectoryReader(input_dir="./kb", recursive=True, required_exts=[".md"])',
        'SimpleDirectoryReader("kb", recursive=True, exclude=["*.json"])',
        'from llama_index.core import SimpleDirectoryReader as Reader\nKB = "kb"\ndef f():\n    Reader(KB)',
        'DirectoryLoader("kb")',
        'DirectoryLoader("kb", glob="**/*.md", loader_cls=TextLoader)',
        'DirectoryLoader(path="kb", glob="*.md", recursive=True)',
        'GenericLoader.from_filesystem("kb", suffixes=[".json"])',
        'NotionDirectoryLoader(r"C:\\work\\app\\kb\\more")',
        ("#.py", 'SimpleDirectoryReader(".", recursive=True)'),
        (".ts", 'new DirectoryLoader("kb", { ".json": (p) => new JSONLoader(p) });'),
        (".sh", "python ingest.py --dir kb/"),
    ]
    innocent = [
        'SimpleDirectoryReader("manuals", recursive=True)',
        'SimpleDirectoryReader("kb", required_exts=[".md"])',
        'SimpleDirectoryReader("kb", recursive=False, exclude=["*.json"])',
        'SimpleDirectoryReader("kb", recursive=True, exclude=["more", "*.json"])',
        'SimpleDirectoryReader("kb", input_files=["kb/faq.md"])',
        'DirectoryLoader("kb", "*.md")',
        'DirectoryLoader("kb", glob="**/*.txt")',
        'PyPDFDirectoryLoader("kb")',
        'convert_files_to_docs(dir_path="kb")',
        'os.makedirs("kb")\nChroma(persist_directory="kb")',
        ("#.py", 'SimpleDirectoryReader(".")'),
        (".ts", 'new DirectoryLoader("kb", { ".txt": (p) => new TextLoader(p) });'),
        (".sh", "python ingest.py --dir manuals/"),
    ]
    warnings = ['DirectoryLoader("kb", glob=args.glob)', 'SimpleDirectoryReader("/mnt/kb")']
    the_set = held_out(["kb/golden.json", "kb/more/final.md"])
    assert not wrong_verdicts(tmp_path, files, the_set, error=errors, innocent=innocent, warning=warnings)


def test_a_table_in_parts(tmp_path):
    files = {f"lake/rows/split={part}/0.parquet": part for part in ("train", "test")}
    errors = [
        'pd.read_parquet("lake/rows")',
        'pd.read_parquet("lake/rows", filters=[("year", ">", "2020")])',
        'pq.ParquetDataset(Path("lake") / "rows").read()',
        'import pyarrow.dataset as ds\nds.dataset("lake/rows", partitioning="hive")',
        'pl.scan_parquet("lake")',
        'spark.read.option("a", "b").parquet("lake/rows")',
        (".R", 'arrow::open_dataset("lake/rows")'),
    ]
    innocent = [
        'pd.read_parquet("lake/rows/split=train")',
        'pd.read_parquet("lake/rows", filters=[("split", "==", "train")])',
        'pd.read_parquet("lake/rows", filters=[("split", "!=", "test")])',
        'pd.read_parquet("s3://bucket/lake/rows")',
        'frame.write.parquet("lake/rows")',
        'bigquery.Client().dataset("lake")',
    ]
    assert not wrong_verdicts(tmp_path, files, held_out(["lake/rows/split=test/"]), error=errors, innocent=innocent)


def test_a_library_s_split_of_a_local_folder(tmp_path):
    files = {f"data/saved/{part}/data-0.arrow": part for part in ("train", "test")}
    files |= {"data/csv/train.csv": "a", "data/csv/my_eval.csv": "b", "data/plain/rows.csv": "c"}
    files["loading.py"] = (
        'def part(name):\n    return load_from_disk("data/saved")[name]\n'
        'def both():\n    return load_dataset("csv", data_dir="data/csv")'
    )
    saved = 'ds = load_from_disk("data/saved")\n'
    errors = [
        saved + 'ds["test"]',
        saved + 'ds = ds.map(tokenize).remove_columns("a")\ndef f():\n    Trainer(eval_dataset=ds["test"])',
        saved + 'ds.get("test")',
        saved + 'rows = ds.pop("test")',
        saved + "concatenate_datasets(list(ds.values()))",
        saved + "for name in ds:\n    fit(ds[name])",
        'DatasetDict.load_from_disk(str(ROOT / "data" / "saved"))["test"]',
        'DatasetDict({"train": a, "test": b}).save_to_disk("data/saved")',
        'load_dataset("csv", data_dir="data/csv", split="test")',
        'load_dataset("csv", data_dir="data/csv", split="train+test[:10%]")',
        'load_dataset("csv", data_dir="data/csv", split=["train", "test"])',
        'load_dataset("./data/csv", split=datasets.Split.TEST)',
        'load_dataset("data", data_dir="csv", split="all")',
        'load_dataset("csv", data_dir="data/plain", split="train")',
        'from loading import part\npart("test")',
        'from loading import both\nboth()["test"]',
    ]
    innocent = [
        saved + 'print(ds)\nds["train"].train_test_split(0.1)["test"]',
        saved + 'del ds["test"]\nconcatenate_datasets(list(ds.values()))',
        saved + 'ds.pop("test")\nfor name in ds:\n    fit(ds[name])',
        saved + 'for name in ds:\n    if name != "test":\n        fit(ds[name])',
        'load_from_disk("data/other")["test"]',
        'load_dataset("csv", data_dir="data/csv", split="train[:90%]")',
        'load_dataset("csv", data_dir="data/csv", data_files="train.csv", split="all")',
        'load_dataset("imdb", split="test", cache_dir="data")',
        'from loading import both, part\npart("train")\nboth()["train"]',
    ]
    warnings = [saved + "for name, rows in ds.items():\n    show(rows)"]
    the_set = held_out(["data/saved/test/", "data/csv/my_eval.csv", "data/plain/rows.csv"])
    assert not wrong_verdicts(tmp_path, files, the_set, error=errors, innocent=innocent, warning=warnings)


def test_the_line_that_gives_the_folder_is_blamed_and_a_waiver_does_not_pass_to_importers(tmp_path):
    files = {
        "a.py": "\n" + each_name("open(path)"),
        "b.py": 'from reading import load_all\n\nload_all("data")',
        "index.py": 'def documents():\n    return SimpleDirectoryReader("data").load_data()',
        "ask.py": "from index import documents\ndocuments()",
    }
    found = scan(commit(tmp_path, TABLES | files), held_out(["data/test.csv"], allow=waived(["index.py"])))
    assert [(one.path, one.line, one.fact) for one in found] == [
        ("a.py", 2, "opens the files of a folder, including data/test.csv"),
        ("ask.py", 1, "imports documents from index.py and so reaches data/test.csv"),
        ("b.py", 3, "opens the files of a folder, including data/test.csv"),
        ("index.py", 2, "loads a whole folder, including data/test.csv"),
    ]
