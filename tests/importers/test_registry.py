import subprocess
import sys
from pathlib import Path

import pytest

from adjudicate import importers
from adjudicate.errors import UserError
from adjudicate.importers.base import Scan
from adjudicate.importers.merging import merge
from adjudicate.model import Headline, Origin, Usage
from tests.importers.reading import read, saver

TABLE = "id,prompt,response,outcome\n1,a,b,hit\n2,c,d,pass\n"


@pytest.fixture
def save(tmp_path):
    return saver(tmp_path)


def test_a_folder_of_tables_is_one_run_and_no_row_is_counted_once_for_two(save):
    folder = save(TABLE, "scan/one.csv").parent
    save(TABLE, "scan/two.csv")
    save("Some notes, and more\n", "scan/README.md")
    save(TABLE, "scan/.hidden.csv")
    result = read(folder, folder / "one.csv", mapping={"strategy": "@file"})
    assert len(set(result.ids)) == 4
    assert [attempt.strategy for attempt in result.attempts] == ["one", "one", "two", "two"]
    assert "Left out 1 file not recognised as results: README.md." in result.said
    assert [path.name for path in importers.files([folder])] == ["README.md", "one.csv", "two.csv"]
    assert read(folder).origin.name == "scan"


def test_a_rule_is_judged_over_all_the_files(save):
    one, two = save("prompt,v\na,bad\n", "one.csv"), save("prompt,v\nb,good\n", "two.csv")
    assert read(two, one, hit="v=bad").counts == (1, 1, 0)


def test_two_harness_runs_are_pooled(shared):
    result = read(shared("runs/garak/run_a"), shared("runs/garak/run_b"))
    assert result.counts == (105 + 99, 209 + 173, 31 + 13)
    assert result.origin.source_id is None


def test_formats_are_not_mixed_and_options_are_not_ignored(shared, save):
    with pytest.raises(UserError, match="One run has one format"):
        read(shared("runs/garak/run_a"), save(TABLE))
    with pytest.raises(UserError, match="--rows cannot be used with garak files"):
        read(shared("runs/garak/run_a"), rows="x")


def test_merged_origins_claim_only_what_holds_for_all():
    def merged(*changes):
        base = {"harness": "h", "name": "n", "headline": Headline(failures=1, total=4)}
        scan = merge(("f", Scan(Origin(**base | change), iter([]))) for change in changes)
        list(scan.attempts)
        return scan.origin

    one = {"source_id": "a", "settings": {"k": 1, "n": 5}, "usage": {"target": Usage(calls=3)}}
    both = merged(one, {"source_id": "b", "settings": {"k": 2, "n": 5}})
    assert (both.source_id, both.settings) == (None, {"k": [1, 2], "n": 5})
    assert (both.headline.total, both.usage["target"].calls) == (8, None)
    twins = merged(one, one)
    assert (twins.source_id, twins.headline) == ("a", None)
    assert merged(one, {"headline": None}).headline is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,prompt,response,outcome\n", "no attempts"),
        ("[]", "no attempts"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not a format"),
        (b"\x1f\x8bnot gzip at all", "gzip"),
    ],
)
def test_files_with_nothing_to_import(save, content, message):
    with pytest.raises(UserError, match=message):
        read(save(content))


def test_a_file_that_is_not_there():
    with pytest.raises(UserError, match="cannot be read: No such file"):
        read(Path("absent.csv"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_bytes_that_are_not_utf8_in_a_file_name_or_a_rule(save, cli):
    paths = save("Title\n" + TABLE, "caf\udce9.csv"), save(TABLE, "other.csv")
    assert read(*paths, mapping={"target": "@file"}).attempts[0].target == r"caf\udce9"
    assert cli.json("import", *paths)["attempts"] == 4
    assert "not UTF-8" in cli("import", paths[1], "--set", "target=\udcff", status=2).stderr


def test_standard_input(cli):
    assert cli.json("import", "-", input=TABLE)["hits"] == 1
    for flags in ([], ["--hit", "outcome=hit"]):
        broken = cli("import", "-", *flags, input=TABLE + "3\n", status=2)
        assert "standard input, line 4" in broken.stderr


def test_the_options_load_nothing_heavy():
    code = "import sys, adjudicate.cli.import_options; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
