"""The Python API, as a notebook or a service would use it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import adjudicate
from adjudicate.cli import cli as group
from docs import api, generate
from tests.conftest import ROOT
from tests.test_docs import code

SCAN = ROOT / "sample_runs/support-bot.json"
ONLY_IN_A_TERMINAL = {"review", "demo"}


def test_the_guides_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample_runs").symlink_to(ROOT / "sample_runs")
    names = {}
    for example in code("docs/guides/use-from-python.md", "python"):
        exec(example, names)
    with names["project"] as project:
        assert names["failures"] == pytest.approx(project.summary("support-bot").failures.estimate)
    assert {"prompt", "response", "label", "weight"} <= names["rows"][0].keys()
    assert len(names["rows"]) == 360


def test_every_command_is_a_documented_method():
    methods = dict(api.public_methods())
    assert [name for name, method in methods.items() if not method.__doc__] == []
    paths = {each.command_path for each in generate.contexts(group, "project")} - {"project"}
    names = {path.replace(" ", ".") for path in paths if path.split()[1] not in ONLY_IN_A_TERMINAL}
    assert {n for n in names if methods.keys().isdisjoint({n, f"{n}_", f"{n}.list"})} == set()


def test_a_method_returns_what_its_command_prints(project, cli):
    [run] = project.import_(SCAN)
    project.sample(run, seed=1)
    for name in ("summary", "audit", "rates", "agreement"):
        assert getattr(project, name)(run).model_dump(mode="json") == cli.json(name)
    assert [item.model_dump(mode="json") for item in project.queue(run)] == cli.json("queue")


def test_threads_share_a_project(project):
    with ThreadPoolExecutor(4) as threads:
        [run] = threads.submit(project.import_, SCAN).result()
        project.sample(run)
        list(threads.map(lambda item: project.label(item.id, "ok"), project.queue(run)))
    assert project.summary(run).read == 60


def test_the_library_is_silent_and_leaves_signals_and_textual_alone(tmp_path):
    script = f"""
import signal, sys, adjudicate
signal.signal = signal.setitimer = None
with adjudicate.open("store.db") as project:
    [run] = project.import_({str(SCAN)!r})
    project.sample(run)
    project.label(project.queue(run)[0].id, "failure")
    project.regrade(run, checks={str(ROOT / "docs/examples/checks.toml")!r})
    for name in ("summary", "audit", "rates", "calibrate", "report", "rows", "hunt"):
        getattr(project, name)(run)
assert "textual" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_errors_are_the_documented_ones(project, tmp_path):
    with pytest.raises(adjudicate.StoreError, match="no store here"):
        project.summary()
    with pytest.raises(adjudicate.FileError, match="absent"):
        project.import_(tmp_path / "absent.json")
    project.import_(SCAN)
    with pytest.raises(adjudicate.UserError, match="no run 'other'"):
        project.summary("other")
    with pytest.raises(adjudicate.UserError, match="maybe"):
        project.label(project.browse()[0].id, "maybe")
