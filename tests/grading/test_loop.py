"""Runs the commands of the guide, with a judge that answers from the scripted labels."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from adjudicate.grading.base import transcript
from tests.conftest import ROOT
from tests.judge_server import serving, verdict


def scripted_judge(cli, store):
    cli("import", ROOT / "sample_runs/support-bot.json")
    with (ROOT / "sample_runs/support-bot.truth.csv").open(newline="") as file:
        truth = {row["source_id"]: row["label"] for row in csv.DictReader(file)}
    attempts = store.attempts.each(store.runs.find().snapshot)
    labels = {json.dumps(transcript(each)): truth[each.source_id] for each in attempts}

    def script(call):
        label = labels[json.dumps(call.transcript)]
        return verdict(label, score=0.9 if label == "failure" else 0.1)

    return script


def test_the_loop(cli, store, tmp_path):
    guide = ROOT / "docs/guides/improve-a-grader.md"
    blocks = re.findall(r"```sh\n(.*?)```", guide.read_text(), re.DOTALL)
    for folder in ("docs", "sample_runs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    with serving(scripted_judge(cli, store)) as server:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        judge = {"JUDGE_URL": server.url, "JUDGE_MODEL": "scripted", "OPENAI_API_KEY": ""}
        walked = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", "".join(blocks)],
            cwd=tmp_path,
            env=os.environ | cli.env | judge | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    assert walked.returncode == 0, walked.stdout + walked.stderr
    assert "tightened: 60 calls" in walked.stderr
    for said in ("Scored on the test split", "tightened>=0.9", "Passed: tightened"):
        assert said in walked.stdout

    cli.env["ADJUDICATE_DB"] = str(tmp_path / "loop.db")
    (checks,) = cli.json("calibrate", "--check", "--grader", "checks", status=1)
    assert checks["missed"] and not checks["false_hits"]
    (checks,) = cli.json("calibrate", "--grader", "checks", "--split", "all")["graders"]
    assert checks["recall"]["estimate"] < 0.5
