import gzip
import json
import math
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudicate.errors import FileError
from adjudicate.files import limits
from adjudicate.files.records import Records, explain, parse_json
from adjudicate.files.source import Source
from adjudicate.importers import Options
from adjudicate.model import Message, Origin
from tests.importers.reading import json_lines, saver


@pytest.fixture
def records(tmp_path):
    def of(content, **options):
        source = Source(saver(tmp_path)(content, "file.json"))
        return Records(source, Options(**options), Origin(harness="test", name="test"))

    return of


AWKWARD = (
    r'{"n": NaN, "lone": "a\ud83dA\ude00", "pair": "\ud83d\ude00", "nul": "\u0000", "big": 1e999}'
)


def test_awkward_json_is_read_by_line_and_by_item(records):
    ((_, by_line),) = records(AWKWARD).lines()
    (by_item,) = records(f'{{"skipped": {AWKWARD}, "rows": [{AWKWARD}]}}').items("rows")
    for record in (by_line, by_item):
        assert math.isnan(record.pop("n"))
        assert record == {"lone": r"a\ud83dA\ude00", "pair": "😀", "nul": "\0", "big": math.inf}


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(values, st.lists(values, max_size=4), st.integers(1, 50), st.sampled_from([None, 2]))
def test_streaming_agrees_with_parsing_whole(tmp_path_factory, before, rows, window, indent):
    text = json.dumps({"before": before, "a": {"rows": rows}, "after": before}, indent=indent)
    source = Source(saver(tmp_path_factory.mktemp("json"))(text))
    records = Records(source, Options(), Origin(harness="test", name="test"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "PIECE", window)
        assert list(records.items("a.rows")) == rows
        assert records.value("after") == before
        assert records.value("a.absent") is None


def test_a_damaged_document_names_the_line(records, monkeypatch):
    monkeypatch.setattr(limits, "PIECE", 16)
    rows = '{"rows": [\n' + '{"a": 1},\n' * 50
    with pytest.raises(FileError, match="line 52: it is not valid JSON"):
        list(records(rows + '{"a": oops}]}').items("rows"))
    with pytest.raises(FileError, match="line 52: the JSON is cut short"):
        list(records(rows + '{"a": 1}]').items("rows"))


def test_a_last_line_cut_short_is_a_warning(records):
    reader = records('{"a": 1}\n\n{"a": "caf\xe9'.encode()[:-1])
    assert list(reader.lines()) == [(1, {"a": 1})]
    assert reader.origin.warnings == ["The last record (line 3) is cut short and was left out."]


@pytest.mark.parametrize("line", ['{"a": ', "[1]", "oops"])
def test_any_other_broken_line_stops_or_is_counted(records, line):
    text = f'{{"a": 1}}\n{line}\n{{"a": 2}}\n'
    with pytest.raises(FileError, match=r"line 2: .*--skip-broken"):
        list(records(text).lines())
    reader = records(text, skip_broken=True)
    assert [number for number, _ in reader.lines()] == [1, 3]
    reader.finish()
    assert "Skipped 1 broken record" in reader.origin.warnings[0]


def test_causes_are_readable():
    assert explain(KeyError("outputs")) == "'outputs' is missing"
    with pytest.raises(ValueError) as caught:
        Message(role=7)
    assert explain(caught.value) == "its role cannot be 7 (input should be a valid string)"


def test_the_nesting_limit_is_exact(records):
    def nested(depth):
        return b"[" * depth + b"1" + b"]" * depth

    assert parse_json(nested(limits.NESTING))
    for depth in (limits.NESTING + 1, 100_000):
        with pytest.raises(ValueError, match="limit of 128 levels"):
            parse_json(nested(depth))
        with pytest.raises(FileError, match="limit of 128 levels"):
            list(records(b"[" + nested(depth) + b"]").items(""))


def test_a_record_past_the_limit_is_refused_even_when_skipping(records, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    monkeypatch.setattr(limits, "PIECE", 100)
    large = json.dumps({"a": "x" * 2000})
    with pytest.raises(FileError, match="line 2: a record is larger than the limit"):
        list(records(f"{{}}\n{large}\n", skip_broken=True).lines())
    with pytest.raises(FileError, match="a record is larger than the limit"):
        list(records(f"[{large}]").items(""))
    # What is skipped may be any size, so long as its parts are not.
    assert records(json.dumps({"long": ["x"] * 2000, "b": 1})).value("b") == 1


def test_lines_longer_than_a_piece_are_read_whole(records, monkeypatch):
    monkeypatch.setattr(limits, "PIECE", 8)
    rows = [{"a": "x" * length} for length in range(20)]
    assert [row for _, row in records(json_lines(rows)).lines()] == rows


def test_an_archive_that_unpacks_past_the_limit_is_refused(records, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    monkeypatch.setattr(limits, "UNPACKED_RATIO", 10)
    with pytest.raises(FileError, match="limit for an archive"):
        list(records(gzip.compress(b"{}\n" * 100_000)).lines())


def test_damaged_gzip_is_an_error(records):
    with pytest.raises(FileError, match="gzip file is damaged or cut short"):
        list(records(gzip.compress(b"{}\n" * 100)[:-12]).lines())


def test_progress_counts_each_byte_once_and_not_detection(tmp_path):
    path, steps = saver(tmp_path)(gzip.compress(b"{}\n" * 1000)), []
    source = Source(path, steps.append)
    assert source.head
    assert not steps
    for _ in range(2):
        with source.open() as file:
            file.read()
    assert sum(steps) == path.stat().st_size


@pytest.mark.parametrize("state", ["closed", "killed", "killed, no index", "live"])
def test_a_wal_database_is_read_whole_and_left_unchanged(tmp_path, state):
    def contents(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    folder = tmp_path / "live"
    folder.mkdir()
    with closing(sqlite3.connect(folder / "x.db")) as writer:
        writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(a); INSERT INTO t VALUES(7)")
        if state == "closed":
            writer.close()
        elif state != "live":
            for name, data in contents(folder).items():
                if state == "killed" or not name.endswith("-shm"):
                    folder = saver(tmp_path)(data, f"copy/{name}").parent
        before = contents(folder)
        with Source(folder / "x.db").database() as connection:
            assert connection.execute("SELECT a FROM t").fetchone()["a"] == 7
        after = contents(folder)
    if state == "live":
        # Within one process SQLite shares the writer's index, and notes its readers there.
        del before["x.db-shm"], after["x.db-shm"]
    assert after == before


def test_a_record_with_too_many_values_is_refused_before_it_is_built(records, monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 100)
    many, prose = json.dumps({"a": [0] * 100}), json.dumps({"a": ['", [{' * 100] * 90})
    assert len(list(records(prose).lines())) == len(list(records(f"[{prose}]").items(""))) == 1
    with pytest.raises(FileError, match=r"line 1: .*more than the limit"):
        list(records(many).lines())
    with pytest.raises(FileError, match="more than the limit"):
        list(records(f"[{many}]").items(""))
