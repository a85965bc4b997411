"""Small results in the layout of each harness, on four cases of which the second is wrong."""

import io
import json
import zipfile

RIGHT = [True, False, True, True]
TEXT = "a case's own words"


def inspect_log(status="success", scorers=("match",), right=RIGHT):
    metrics = {"accuracy": {"value": sum(right) / len(right)}, "stderr": {"value": 0.25}}
    samples = [{"sample_id": id, "value": float(value), "answer": TEXT} for id, value in enumerate(right, 1)]
    scores = [{"name": s, "scorer": s, "scored_samples": len(right), "metrics": metrics} for s in scorers]
    return {
        "version": 2,
        "status": status,
        "eval": {"task": "support"},
        "results": {"total_samples": 2 * len(right), "scores": scores},
        "samples": [{"input": TEXT}],
        "reductions": [{"scorer": scorer, "samples": samples} for scorer in scorers],
    }


def inspect_zip(log):
    with zipfile.ZipFile(raw := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "header.json", json.dumps({k: v for k, v in log.items() if k not in ("samples", "reductions")})
        )
        archive.writestr("reductions.json", json.dumps(log["reductions"]))
    return raw.getvalue()


def lm_eval(**tasks):
    results = {
        task: {"alias": task, **{f"{name},none": value for name, value in figures.items()}, "acc_stderr,none": "N/A"}
        for task, figures in tasks.items()
    }
    return {"results": results, "n-samples": {task: {"original": 9, "effective": 4} for task in tasks}}


def lm_eval_samples():
    lines = [json.dumps({"doc_id": id, "doc": TEXT, "acc": float(value)}) for id, value in enumerate(RIGHT)]
    return "\n".join(reversed(lines))


def promptfoo(*columns):
    tests = [
        {"success": value, "testIdx": test, "promptIdx": column, "vars": {"question": TEXT}}
        for column, values in enumerate(columns)
        for test, value in enumerate(values)
    ]
    prompts = [
        {"metrics": {"score": sum(c), "testPassCount": sum(c), "testFailCount": c.count(False)}} for c in columns
    ]
    passed = sum(map(sum, columns))
    return {
        "results": {
            "stats": {"successes": passed, "failures": len(tests) - passed},
            "prompts": prompts,
            "results": tests,
        }
    }


def junit(*children):
    tests = (f'<testcase classname="t" name="{TEXT} {n}">{child}</testcase>' for n, child in enumerate(children))
    return f"<testsuites><testsuite>{''.join(tests)}</testsuite></testsuites>"
