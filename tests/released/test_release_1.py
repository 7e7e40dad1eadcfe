"""What release 1 accepted and printed still holds. record.py lists what is left uncompared."""

import json

import click
import pytest

from adjudicate.cli import cli
from tests.released import record

FOLDER = record.HERE / "1"
COMMANDS, SCENARIO, STORE, REAL = (
    json.loads((FOLDER / f"{name}.json").read_text())
    for name in ("commands", "scenario", "store", "real")
)


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    return record.scenario(tmp_path_factory.mktemp("scenario"))


@pytest.fixture(scope="module")
def reopened(tmp_path_factory):
    return record.read_store(FOLDER / "store.db", tmp_path_factory.mktemp("store"))


def check(then, now, name):
    found = list(record.differences(then, now, name))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("step", SCENARIO)
def test_a_review_prints_the_same(replayed, step):
    check(SCENARIO[step], replayed[step], step)


@pytest.mark.parametrize("step", STORE)
def test_a_released_store_prints_the_same(reopened, step):
    check(STORE[step], reopened[step], step)


@pytest.mark.parametrize("name", REAL)
def test_real_files_give_the_same_ids_and_draw(shared, tmp_path, name):
    assert record.real_run(shared(f"runs/{name}"), record.REAL[name], tmp_path) == REAL[name]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_argument_and_flag_is_accepted(name):
    command = cli
    for word in name.split()[1:]:
        command = command.get_command(click.Context(command), word)
        assert command, f"{name} is gone"
    then, now = COMMANDS[name], record.describe(command)

    def accepts(old, new):
        narrowed = new["choices"] and not set(new["choices"]) >= set(old["choices"] or [None])
        return not narrowed and new["required"] <= old["required"]

    for flag, old in then["options"].items():
        new = now["options"].get(flag)
        assert new and accepts(old, new), flag
        assert new["values"] == old["values"] and new["repeats"] >= old["repeats"], flag
    assert len(now["arguments"]) >= len(then["arguments"])
    for old, new in zip(then["arguments"], now["arguments"], strict=False):
        assert accepts(old, new) and new["nargs"] in (old["nargs"], -1), old["name"]
    added = [new for flag, new in now["options"].items() if flag not in then["options"]]
    assert not any(new["required"] for new in added + now["arguments"][len(then["arguments"]) :])


def test_the_comparison_allows_new_fields_and_nothing_else():
    rows = [{"id": number, "grade": {"score": number}} for number in range(20)]
    then = record.compact(rows)

    def differs(last):
        return bool(list(record.differences(then, rows[:-1] + last, "rows")))

    assert not differs([{"id": 19, "grade": {"score": 19, "new": 1}, "new": 1}])
    assert differs([{"id": 19, "grade": {"score": 0}}])
    assert differs([{"id": 19, "grade": {}}])
    assert differs([])
