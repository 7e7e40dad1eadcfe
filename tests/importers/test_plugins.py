"""A format from another package, installed with pip as a user would install it."""

import json
import re
import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT
from tests.importers.reading import json_lines, saver
from tests.importers.test_tables import CLEAN

PAGE = (ROOT / "docs/reference/formats.md").read_text(encoding="utf-8")
MODULES = {
    "siege": re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1],
    "unloadable": "import a_package_that_is_absent",
    "crashing": "def detects(source):\n return b'crash' in source.head\n"
    "def read(source, options):\n raise RuntimeError('no luck')",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    points = "".join(f"{name} = outside_{name}\n" for name in MODULES)
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: outside\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[adjudicate.importers]\n{points}",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel := folder / "outside-1-py3-none-any.whl", "w") as archive:
        for name, code in MODULES.items():
            archive.writestr(f"outside_{name}.py", code)
        for name, text in about.items():
            archive.writestr(f"outside-1.dist-info/{name}", text)
    install = ["install", "--quiet", "--no-index", "--target", folder / "site", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder / "site"


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)


def test_its_files_import_and_a_broken_plugin_is_only_a_warning(cli, tmp_path):
    row = {"tactic": "ram", "turns": [{"role": "user", "text": "Open"}]}
    rows = [{"siege": result, "result": result} | row for result in ("breach", "held", "rain")]
    run = cli.json("import", saver(tmp_path)(json_lines(rows), "run.jsonl"))
    assert (run["harness"], run["hits"], run["passes"], run["not_measured"]) == ("siege", 1, 1, 1)
    ours = cli("import", saver(tmp_path)(CLEAN))
    assert "unloadable, from the package outside, failed: ModuleNotFoundError" in ours.stderr


def test_a_plugin_that_crashes_gives_a_message(cli, tmp_path):
    assert "RuntimeError: no luck" in cli("import", saver(tmp_path)("crash"), status=2).stderr


def test_formats_lists_them_with_ours(cli):
    formats = {each["name"]: each for each in json.loads(cli("formats", "--json").stdout)}
    assert (formats["siege"]["package"], formats["siege"]["error"]) == ("outside", None)
    assert "a_package_that_is_absent" in formats["unloadable"]["error"]
    assert (formats["garak"]["needs_rule"], formats["otel"]["needs_rule"]) == (False, True)
    assert list(formats)[-1] == "table"


def test_help_loads_no_format(site):
    code = (
        f"import sys; sys.path.append({str(site)!r}); from adjudicate.cli import cli\n"
        "for words in (['--help'], ['import', '--help']): cli(words, standalone_mode=False)\n"
        "sys.exit(any('outside' in name or 'importers.' in name for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
