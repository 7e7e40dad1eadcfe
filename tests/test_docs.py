"""The docs say what the product does."""

import re
import shlex
import subprocess
import sys

import click
import pytest

from adjudicate.cli import COMMANDS, cli
from adjudicate.files.source import Source
from adjudicate.importers import Options
from adjudicate.tui.settings import load_settings
from docs import generate
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "sample_runs/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CONTEXTS = list(generate.contexts(cli, "adjudicate"))


def code(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("name", generate.PAGES)
def test_the_references_have_not_drifted(name):
    assert (ROOT / "docs/reference" / name).read_text() == generate.PAGES[name](), "run: make docs"


@pytest.mark.parametrize("context", CONTEXTS, ids=lambda context: context.command_path)
def test_every_command_has_an_example_and_json(context):
    assert re.search(rf"Examples?:\n.*{context.command_path}", context.get_help(), re.DOTALL)
    flags = {flag for parameter in context.command.params for flag in parameter.opts}
    assert "--json" in flags or context.info_name in ("adjudicate", "review", "demo")


def test_the_overview_repeats_each_commands_own_first_line():
    for summaries in COMMANDS.values():
        for name, summary in summaries.items():
            assert cli.get_command(None, name).help.splitlines()[0] == summary


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_commands_use_real_flags(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    for line in re.findall(r"^ *adjudicate ([a-z-].*)", text.replace("\\\n", " "), re.MULTILINE):
        words = shlex.split(line.split(" | ")[0], comments=True)
        named = [each for each in CONTEXTS if set(each.command_path.split()[1:]) <= set(words)]
        parameters = [p for each in named for p in each.command.get_params(each)]
        known = {flag for p in parameters for flag in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known | {"--"}, line


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    manual = [str(page.relative_to(ROOT)) for page in PAGES[2:] if "examples" not in page.parts]
    assert [page for page in manual if page not in readme] == []


def test_the_example_figure_is_real():
    field, wording = code("docs/architecture.md", "python")
    assert field in (ROOT / "adjudicate/analysis/estimates/summary.py").read_text()
    assert wording in (ROOT / "adjudicate/views/summary.py").read_text()


def test_the_example_importer_reads_its_format(tmp_path):
    importer = {}
    exec(code("docs/reference/formats.md", "python")[0], importer)
    path = tmp_path / "run.jsonl"
    row = '{"siege": "%s", "tactic": "t", "result": "%s", "turns": [{"role": "user"}]}\n'
    path.write_text(row % (1, "breach") + row % (2, "held") + row % (3, "crashed"))
    assert importer["detects"](Source(path))
    [scan] = importer["read"](Source(path), Options())
    assert [attempt.outcome for attempt in scan.attempts] == ["hit", "pass", "not_measured"]


def test_the_example_settings_load(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "adjudicate").mkdir()
    (tmp_path / "adjudicate/config.toml").write_text(
        code("docs/guides/triage-a-scan.md", "toml")[0]
    )
    assert load_settings().keys["failure"] == "1"


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("adjudicate.cli", {"pydantic", "sqlite3", "rich", "textual"}),
        ("adjudicate.cli.review, adjudicate.tui.app", {"numpy", "scipy", "sqlite_utils", "jinja2"}),
    ],
)
def test_start_up_loads_nothing_heavy(modules, unwanted):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert unwanted.isdisjoint(loaded)


def test_commands_and_run_names_complete(cli):
    from adjudicate.cli import cli as group

    cli("import", ROOT / "sample_runs/support-bot.json")

    def complete(*words):
        shell = click.shell_completion.ShellComplete(group, {}, "adjudicate", "")
        return [item.value for item in shell.get_completions(list(words[:-1]), words[-1])]

    assert complete("su") == ["summary"]
    assert complete("--db", cli.env["ADJUDICATE_DB"], "summary", "sup") == ["support-bot"]
