"""Code outside the runners may load a read's figures, and not what it says of single cases."""

import json

import pytest
from sandbox import CASES, POLICY

OUTCOMES = [{"id": case["id"], "right": True} for case in CASES]
PER_CASE = {
    "outcomes.jsonl": "\n".join(map(json.dumps, OUTCOMES)),
    "report.json": json.dumps({"score": 1, "right": [1, 1, 0, 1, 1]}),
    "by_id.json": json.dumps({f"q{number}": True for number in range(5)}),
    "labels.txt": "a\nb\na\na\nb",
    "wrong.csv": "id,said\n4,billing",
    "worst.md": f"# Mistakes\n\n{CASES[2]['question']}",
}
FIGURES = {
    "summary.json": json.dumps(dict.fromkeys(("accuracy", "precision", "recall", "f1", "n"), 1)),
    "history.csv": "epoch,loss\n" + "\n".join(f"{epoch},0.5" for epoch in range(10)),
    "by_topic.csv": "topic,accuracy\nbilling,1\ndelivery,0.5",
}
HELPER = "def rows(path):\n" + "    pass\n" * 9 + "    return [json.loads(line) for line in open(path)]"


@pytest.fixture
def scored(repo):
    repo.set_key("results: [results/]")
    for name, text in (PER_CASE | FIGURES).items():
        repo.write(f"results/{name}", text)
    repo.write("reading.py", HELPER)
    repo.write("places.py", 'RESULTS_DIR = Path("results")\nOUTCOMES = RESULTS_DIR / "outcomes.jsonl"')
    repo.write("study.py", "import sys\nopen(sys.argv[1])")
    repo.save()
    return repo


def severities(repo, programs):
    paths = {}
    for number, program in enumerate(programs):
        suffix, text = (".py", program) if isinstance(program, str) else program
        paths[f"app/p{number}{suffix}"] = text
        repo.write(f"app/p{number}{suffix}", text)
    found = {one["path"]: one["severity"] for one in repo.staged("--rule", "reference").json["findings"]}
    return {text: found.get(path) for path, text in paths.items()}


def test_what_a_file_holds_says_whether_it_is_per_case(scored):
    found = severities(scored, [f'open("results/{name}")' for name in PER_CASE | FIGURES])
    assert list(found.values()) == ["error"] * len(PER_CASE) + [None] * len(FIGURES)


def test_each_way_to_load_it_counts(scored):
    found = severities(
        scored,
        [
            'pd.read_json(Path("results") / "outcomes.jsonl", lines=True)',
            'OUT = Path(__file__).parents[1] / "results"\ndef f():\n    return (OUT / "report.json").read_text()',
            'from reading import rows\nrows("results/outcomes.jsonl")',
            'from places import RESULTS_DIR\nopen(RESULTS_DIR / "wrong.csv")',
            "from places import OUTCOMES\nopen(OUTCOMES)",
            'open(f"results/{name}.jsonl")',
            'for path in glob.glob("results/*.json"):\n    json.load(open(path))',
            'for name in os.listdir("results"):\n    open(join("results", name))',
            'SimpleDirectoryReader("results")',
            (".js", 'import report from "../results/report.json";'),
            (".sh", "jq .right results/outcomes.jsonl"),
            (".sh", "python study.py results/outcomes.jsonl"),
        ],
    )
    assert found == dict.fromkeys(found, "error")


def test_naming_or_writing_it_does_not(scored):
    found = severities(
        scored,
        [
            'PATH = "results/outcomes.jsonl"\nprint(os.path.exists(PATH), os.path.getsize(PATH))',
            'open("results/outcomes.jsonl", "w")\nframe.to_csv("results/wrong.csv")',
            'print(os.listdir("results"))\nplt.savefig("results/curve.png")',
            'for path in Path("results").glob("*.json"):\n    if "summary" in path.name:\n        path.read_text()',
            'from reading import rows\nrows("results/summary.json")',
            'open("dev/results/outcomes.jsonl")\nopen(run / "outcomes.jsonl")',
            'open("results/not_there.jsonl")',
            (".yaml", "output: results/outcomes.jsonl"),
            (".sh", "python evals/holdout_run.py results/outcomes.jsonl\nrm results/outcomes.jsonl"),
            (".sh", "cat results/summary.json > results/report.json"),
        ],
    )
    assert found == dict.fromkeys(found)


def test_a_path_that_may_be_either_kind_is_a_warning(scored):
    scored.log("result", read=scored.entries()[-1]["id"], per_case=True)
    found = severities(scored, ['open(f"results/{name}.json")', 'open("results/elsewhere.jsonl")'])
    assert found == dict.fromkeys(found, "warning")


def test_results_may_be_given_as_a_glob(repo):
    repo.set_key('results: ["*.jsonl"]')
    repo.write("outcomes.jsonl", PER_CASE["outcomes.jsonl"])
    repo.write("reading.py", HELPER)
    repo.save()
    found = severities(repo, ['open("outcomes.jsonl")', 'from reading import rows\nrows("outcomes.jsonl")'])
    assert found == dict.fromkeys(found, "error")


def test_an_ignored_result_is_read_from_the_disk_and_is_not_named(repo):
    repo.set_key("results: [results/]")
    repo.write(".gitignore", "results/")
    repo.save()
    repo.write("results/patient_7.jsonl", PER_CASE["outcomes.jsonl"])
    repo.write("a.py", 'open("results/patient_7.jsonl")')
    (finding,) = repo.staged().json["findings"]
    message = 'loads the per-case results in results/, which show the cases of the held-out set "support"'
    assert (finding["message"], POLICY in finding["fix"]) == (message, True)
