import pytest
from flows import IMPORTS, IN_CODE, IN_FILE, leaks, marked, program, study

FIT = """
import pandas as pd
from sklearn.svm import SVC
def fit(path):
    rows = pd.read_csv(path)
    return SVC().fit(rows[["weight"]], rows["sick"])  # fit
"""
PATHS = {
    "pathlib": 'from pathlib import Path\nfit(Path(__file__).resolve().parent / "data" / "test.csv")',
    "os": 'import os\nfit(os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "test.csv"))',
    "format": 'fit("data/{}.csv".format("test"))',
    "percent": 'fit("%s/%s.csv" % ("data", "test"))',
    "windows": r'fit(r"C:\\Users\\lab\\study\\data\\test.csv")',
    "unknown folder": 'import os\nfit(os.environ["DATA"] + "/test.csv")',
    "option": """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("-r", "--the-rows", default="data/test.csv")
        fit(parser.parse_args().the_rows)""",
    "yaml": 'import yaml\nfit(yaml.safe_load(open("conf/run.yaml"))["data"]["last"])',
    "hydra": """
        import hydra
        @hydra.main(config_path="conf", config_name="run")
        def main(settings):
            fit(settings.data.last)
        main()""",
    "dataclass": """
        @dataclass
        class Settings:
            rows: str = "data/test.csv"
        fit(Settings().rows)""",
}


@pytest.mark.parametrize("way", PATHS)
def test_the_set_is_known_however_its_path_is_built(tmp_path, way):
    repo = study(tmp_path / "study", IN_FILE)
    repo.write("conf/run.yaml", "data: {first: data/train.csv, last: data/test.csv}")
    program(repo, "train.py", FIT, PATHS[way])
    assert leaks(repo) == marked(repo) != []


@pytest.mark.parametrize("path", ['"other/test.csv"', 'f"data/{input()}.csv"', '"data/train.csv"', '"latest.csv"'])
def test_another_file_is_not_taken_for_the_set(tmp_path, path):
    repo = study(tmp_path / "study", IN_FILE)
    repo.write("other/test.csv", "weight,sick")
    program(repo, "train.py", FIT, f"fit({path})")
    assert leaks(repo) == []


def test_pictures_are_followed_from_the_listing_of_their_folder(tmp_path):
    repo = study(tmp_path / "study", "paths: [scans/test/]")
    code = """
        import cv2
        def load(folder):
            found = []
            for label in os.listdir(folder):
                for name in os.listdir(os.path.join(folder, label)):
                    found.append(cv2.imread(os.path.join(folder, label, name)))
            return np.array(found)
        net = keras.Sequential()
        net.fit(load("scans/train"), validation_data=load("scans/val"), callbacks=[keras.callbacks.EarlyStopping()])
        net.fit(load("scans/train"), validation_data=load("scans/test"), callbacks=[keras.callbacks.EarlyStopping()])  # selection
        """  # noqa: E501
    program(repo, "train.py", IMPORTS, code)
    assert leaks(repo) == marked(repo)


def test_a_program_that_prepares_the_table_is_followed_into_the_one_that_splits_it(tmp_path):
    repo = study(tmp_path / "study", IN_CODE)
    repo.write("places.py", 'CLEAN = "work/clean.csv"')
    code = """
        from places import CLEAN
        rows = pd.read_csv("raw.csv")
        rows["weight"] = scale(rows["weight"])  # preprocess
        rows.to_csv(CLEAN)
        """
    program(repo, "prepare.py", IMPORTS, code)
    code = """
        import places
        a, b = train_test_split(pd.read_csv(places.CLEAN), random_state=0)
        print(SVC().fit(a[["weight"]], a["sick"]).score(b[["weight"]], b["sick"]))
        """
    program(repo, "train.py", IMPORTS, code)
    assert leaks(repo) == marked(repo)


def test_a_program_that_writes_the_set_may_have_scaled_it_with_the_training_rows(tmp_path):
    repo = study(tmp_path / "study", IN_FILE)
    code = """
        a, b = train_test_split(pd.DataFrame(scale(pd.read_csv("raw.csv"))))  # preprocess
        a.to_csv("data/train.csv")
        b.to_csv("data/test.csv")
        """
    program(repo, "split.py", IMPORTS, code)
    program(repo, "fit.py", FIT.replace("  # fit", ""), 'fit("data/train.csv")')
    assert leaks(repo) == marked(repo)


def test_saved_predictions_are_followed_into_the_program_that_tunes_a_threshold(tmp_path):
    repo = study(tmp_path / "study", IN_FILE)
    code = """
        test = pd.read_csv("data/test.csv")
        pd.DataFrame({"truth": test["sick"], "chance": joblib.load("m").predict_proba(test)}).to_csv("out/chances.csv")
        """
    program(repo, "train.py", IMPORTS, code)
    code = """
        saved = pd.read_csv("out/chances.csv")
        print(np.argmax([f1_score(saved.truth, saved.chance > limit / 9) for limit in range(9)]))  # selection
        """
    program(repo, "tune.py", IMPORTS, code)
    assert leaks(repo) == marked(repo)


def test_a_part_is_validation_if_another_program_scores_a_further_one(tmp_path):
    repo = study(tmp_path / "study", "defined_in: [parts.py]")
    code = """
        def parts(path):
            most, first = train_test_split(pd.read_csv(path), random_state=0)
            return (*train_test_split(most, random_state=1), first)
        """
    program(repo, "parts.py", IMPORTS, code)
    program(repo, "train.py", IMPORTS, 'from parts import parts\njoblib.load("m").score(parts("all.csv")[2])')
    choose = (
        'from parts import parts\na, b, c = parts("all.csv")\nprint(max(SVC(C=k).fit(a, a.y).score({0}) for k in K))'
    )
    program(repo, "tune.py", IMPORTS, choose.format("b"))
    assert leaks(repo) == []
    program(repo, "tune.py", IMPORTS, choose.format("c"), "  # selection")
    assert leaks(repo) == marked(repo)


def test_the_table_that_the_set_was_drawn_from_holds_it(tmp_path):
    repo = study(tmp_path / "study", IN_FILE, "drawn_from: [all.csv]")
    program(repo, "train.py", FIT, 'fit("all.csv").score(pd.read_csv("data/test.csv"))')
    assert leaks(repo) == marked(repo)


@pytest.mark.parametrize(("val", "count"), [("valid/images", 0), ("../test/images", 1)])
def test_a_yolo_data_file_is_read(tmp_path, val, count):
    repo = study(tmp_path / "study", "paths: [scans/test/]")
    repo.write("scans/data.yaml", "train: train/images", f"val: {val}", "test: test/images")
    repo.write("scans/test/images/a.txt", "0 1 1 1 1")
    repo.write("train.py", "from ultralytics import YOLO", 'YOLO("n.pt").train(data="scans/data.yaml")')
    assert leaks(repo) == [("train.py", 2, "selection", "error")] * count


def test_a_set_that_looks_like_settings_is_still_rows(tmp_path):
    repo = study(tmp_path / "study", "paths: [final.json]")
    repo.write("final.json", '{"texts": ["a", "b"], "labels": [0, 1]}')
    program(repo, "train.py", IMPORTS, 'd = json.load(open("final.json"))\nSVC().fit(d["texts"], d["labels"])  # fit')
    assert leaks(repo) == marked(repo)


def test_files_that_are_joined_and_split_anew_hold_another_set(tmp_path):
    repo = study(tmp_path / "study", IN_FILE)
    code = """
        a, b = train_test_split(pd.concat([pd.read_csv("data/train.csv"), pd.read_csv("data/test.csv")]))
        a.to_csv("data/train.csv")
        b.to_csv("data/test.csv")
        """
    program(repo, "split.py", IMPORTS, code)
    program(repo, "train.py", FIT, 'fit("data/train.csv").score(pd.read_csv("data/test.csv"))')
    assert leaks(repo) == []
    program(repo, "train.py", FIT, 'fit("data/test.csv")')
    assert leaks(repo) == marked(repo)
