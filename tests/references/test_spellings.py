"""Templates, Windows paths, and a split's name that is only a key."""

from scanning import held_out, notebook, wrong_verdicts

WINDOWS = {f"out/windows/{tag}_{part}.csv": "a" for tag in ("small", "large") for part in ("train", "test")}
IN_WINDOWS = held_out(["out/windows/small_test.csv", "out/windows/large_test.csv"])
SPLITS = {"data/splits/train/rows.csv": "a", "data/splits/test_ood/rows.csv": "b"}


def test_a_template_for_the_file_s_name(tmp_path):
    templates = [
        'open(os.path.join(os.environ["OUTPUT"], "windows", f"{tag}_#.csv"))',
        'folder = join(dirname(cfg["save_path"]), "windows")\nnp.load(join(folder, f"{args.tag}_#.csv"))',
        'open(f"{args.output}/{tag}_#.csv")',
        'open(folder / (tag + "_#.csv"))',
        'open("out/windows/%s_#.csv" % tag)',
        'open("out/windows/%(tag)s_#.csv" % vars(args))',
        'open("out/windows/{}_#.csv".format(tag))',
        'NAME = "out/windows/{tag}_#.csv"\nopen(NAME.format(tag=tag))',
        (".sh", 'wc -l "out/windows/${1}_#.csv"'),
        (".js", "read(path.join(dir, `${tag}_#.csv`))"),
        (".yaml", "rows: out/windows/{tag}_#.csv"),
        (".R", 'read.csv(sprintf("out/windows/%s_#.csv", tag))'),
    ]

    def filled(part):
        programs = [(".py", one) if isinstance(one, str) else one for one in templates]
        return [(kind, text.replace("#", part)) for kind, text in programs]

    others = ['open(f"{args.output}/{tag}_test.png")', 'open(f"plots/{tag}_test.csv")', 'N = "out/windows/{a}_{b}.csv"']
    assert not wrong_verdicts(tmp_path, WINDOWS, IN_WINDOWS, error=filled("test"), innocent=filled("train") + others)


def test_a_windows_path(tmp_path):
    files = {"data/test.csv": "a", "data/train.csv": "b", "archive/data/test.csv": "c"}
    errors = [
        r'open("data\test.csv")',
        r'open(".\\data\\test.csv")',
        r'open("my-study\data\\test.csv")',
        r'open(r"C:\Users\Ana Lima\study\data\test.csv")',
        r'open(r"\\server\share\study\data\test.csv")',
        r'open(root + "\\data\\test.csv")',
        r'PureWindowsPath(r"..\data\test.csv")',
        (".ipynb", notebook(r'pd.read_csv("D:\study\data\test.csv")')),
        (".ipynb", notebook('pd.read_csv("my-study/data/test.csv")')),
        (".bat", r"python tune.py --rows data\test.csv"),
        (".json", r'{"rows": "data\\test.csv"}'),
    ]
    innocent = [r'open("data\train.csv")', r'open(r"archive\data\test.csv")', r'header = "data\ttest.csv"']
    assert not wrong_verdicts(tmp_path, files, held_out(["data/test.csv"]), error=errors, innocent=innocent)


def test_a_split_s_name_that_is_only_a_key(tmp_path):
    loop = 'for split in ("test_id", "test_ood"):\n    '
    innocent = [
        loop + 'found[split] = after.get(split, {}).get("accuracy")',
        loop + 'print(f"{split}: {scores[split]:.2f}")',
        loop + 'found.setdefault(split, []).append(1)\n    plt.savefig(f"plots/{split}.png")',
        'SPLITS = ["test_id", "test_ood"]\ndef best(runs):\n    return {split: max(runs) for split in SPLITS}',
        'MEDQA_SPLITS = {"test_ood"}\ndef render(split):\n    if split in MEDQA_SPLITS:\n        return 1',
        'def score(report, split="test_ood"):\n    return report[split]',
        'def score(split):\n    return REPORT[split]\nscore(split="test_ood")',
        (".js", 'const split = "test_ood";\nshow(scores[split]);'),
        ("data/#/dataset_dict.json", '{"splits": ["train", "test_ood"]}'),
    ]
    errors = [
        loop + "found[split] = evaluate(model, split)",
        loop + 'found[split] = Path("data/splits") / split',
        loop + 'found[split] = 1\n    os.system(f"python tune.py --split {split}")',
        'SPLITS = ["test_ood"]\nSIZES = {split: 0 for split in SPLITS}\ndef tune():\n    run(SPLITS)',
        'SPLIT = "test_ood"',
    ]
    assert not wrong_verdicts(tmp_path, SPLITS, held_out(["data/splits/test_ood/"]), error=errors, innocent=innocent)


def test_yolo_s_splits_lie_below_its_path(tmp_path):
    files = {f"sets/ppe/{part}/images/a.png": part for part in ("train", "test")}
    errors = [(".yaml", f"path: {root}\ntest: test/images") for root in ("sets/ppe", "/workspace/sets/ppe")]
    innocent = [(".yaml", "path: sets/ppe\ntrain: train/images"), (".yaml", "path: sets/coco\ntest: test/images")]
    assert not wrong_verdicts(tmp_path, files, held_out(["sets/ppe/test/"]), error=errors, innocent=innocent)
