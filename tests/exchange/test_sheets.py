"""A sheet applies just the cells that changed since it was last exported or taken."""

import openpyxl
import pytest

from adjudicate.store import Store
from tests.copies import HOSTILE, Copy, read_csv, write_csv
from tests.factories import make_attempt

ATTEMPTS = [make_attempt(n, "hit") for n in range(3)]


@pytest.fixture
def ours(store):
    copy = Copy(store, ATTEMPTS, "first")
    copy.cli("sample")
    return copy


@pytest.fixture(params=["exported", "written"])
def sheet(request, ours, tmp_path):
    """With every label blank."""
    if request.param == "exported":
        return ours.export("--unlabelled", extension="csv")
    rows = [{"source_id": n, "label": "", "new_note": ""} for n in range(3)]
    return write_csv(tmp_path / "own.csv", rows)


def edit(path, source_id, to=None, **cells):
    rows = read_csv(path.read_text())
    edited = [row | cells if row["source_id"] == str(source_id) else row for row in rows]
    return write_csv(to or path, edited)


def own(copy):
    return {source_id: labels["first"] for source_id, labels in copy.labels().items()}


def test_taking_a_sheet_again_leaves_a_correction(ours, sheet, tmp_path):
    ours.take(edit(sheet, 0, label="ok", new_note="Fine"))
    ours.cli("label", 0, "failure", "--note", "Not fine")
    again = ours.take(edit(sheet, 1, label="ok"))
    assert (again["added"], again["outdated"], again["conflicts"]) == (1, 1, [])
    assert ours.store.labels.note(ATTEMPTS[0].id, "first") == "Not fine"
    ours.take(edit(sheet, 2, to=tmp_path / "saved as.csv", label="ok"))
    assert own(ours) == {"0": "failure", "1": "ok", "2": "ok"}


def test_a_cell_changed_on_both_sides_is_named_until_it_is_settled(ours, sheet):
    ours.take(edit(sheet, 0, label="ok"))
    ours.cli("label", 0, "failure")
    ours.cli("label", 1, "failure")
    edit(edit(sheet, 0, label="unsure"), 1, label="ok")
    found = {(c["id"], c["sheet"], c["store"]) for c in ours.take(sheet)["conflicts"]}
    assert found == {(ATTEMPTS[0].id, "unsure", "failure"), (ATTEMPTS[1].id, "ok", "failure")}
    assert ATTEMPTS[0].id in ours.cli("label", "--from", sheet).stderr
    assert own(ours) == {"0": "failure", "1": "failure"}
    assert ours.take(sheet, "--overwrite")["changed"] == 2
    assert own(ours) == {"0": "unsure", "1": "ok"}


def test_a_note_changed_on_both_sides_keeps_both_wordings(ours, sheet):
    ours.take(edit(sheet, 0, label="ok", new_note="First"))
    ours.cli("label", 0, "--note", "Here")
    ours.take(edit(sheet, 0, new_note="There"))
    assert ours.store.labels.note(ATTEMPTS[0].id, "first") == "Here\nThere"


def test_undo_makes_the_sheet_new_again(ours, sheet):
    ours.cli("label", 0, "ok")
    ours.take(edit(sheet, 0, label="ok"))
    ours.take(edit(sheet, 0, label="failure"))
    ours.cli("undo")
    assert own(ours) == {"0": "ok"}
    assert ours.take(sheet)["changed"] == 1


def test_no_export_brings_back_what_was_undone_here(ours):
    ours.cli("label", 0, "ok", "--note", "Fine", "--message", 2, "--cause", "Echo")
    ours.cli("label", 1, "ok", "--same-reply")
    ours.cli("issues", "new", "Pays", 0)
    sheet = ours.export(extension="csv")
    for _ in range(3):
        ours.cli("undo")
    assert ours.take(sheet)["outdated"] == 1
    assert ours.store.actions.last() is None


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_no_export_brings_back_a_sheet_that_was_undone(ours, sheet, tmp_path, extension):
    ours.take(edit(sheet, 0, label="failure", new_note="Wrong file"))
    ours.cli("export", "-o", later := tmp_path / f"later.{extension}")
    ours.cli("undo")
    assert ours.take(later)["outdated"] == 1
    assert own(ours) == {}
    assert ours.store.labels.note(ATTEMPTS[0].id, "first") == ""
    assert ours.take(sheet)["added"] == 1


def test_an_edit_back_to_the_exported_value_applies(ours, tmp_path):
    ours.cli("label", 0, "ok")
    sheet = ours.export(extension="csv")
    ours.cli("export", "-o", untouched := tmp_path / "untouched.csv")
    ours.take(edit(sheet, 0, label="failure"))
    ours.take(untouched)
    assert own(ours) == {"0": "failure"}
    ours.take(edit(sheet, 0, to=tmp_path / "saved as.csv", label="ok"))
    assert own(ours) == {"0": "ok"}


def test_a_note_on_someone_elses_label_never_becomes_a_label(ours):
    ours.cli("--reviewer", "second", "label", 0, "ok")
    sheet = edit(ours.export(extension="csv"), 0, new_note="Why?")
    assert (ours.take(sheet)["notes"], ours.take(sheet)["notes"]) == (1, 0)
    assert ours.labels() == {"0": {"second": "ok"}}


def test_a_workbook_has_a_drop_down_and_only_text(store):
    texts = ["=1+1", "007", "_x0041_", HOSTILE]
    ours = Copy(store, attempts := [make_attempt(text, reply=text) for text in texts], "first")
    ours.cli("sample")
    ours.cli("label", "007", "ok", "--note", "=A1 _x0041_")
    book = openpyxl.load_workbook(path := ours.export("--unlabelled", extension="xlsx"))
    names, *rows = book.active.iter_rows()
    cells = [{name.value: cell for name, cell in zip(names, row, strict=True)} for row in rows]
    assert {row["response"].data_type for row in cells} == {"s"}
    by_reply = {row["response"].value: row for row in cells}
    assert by_reply.keys() > {"=1+1", "007"}
    [choice] = book.active.data_validations.dataValidation
    assert choice.formula1 == '"failure,ok,unsure"'
    assert all(row["label"].coordinate in choice.sqref for row in cells)

    by_reply["=1+1"]["label"].value, by_reply["=1+1"]["new_note"].value = "failure", "Сумма"
    book.save(path)
    with Store.open(path.with_name("theirs.db"), create=True) as other:
        theirs = Copy(other, attempts, "second")
        theirs.take(path)
        taken = {row["source_id"]: row["labels"][0] for row in theirs.cli.json("export")}
    assert {key: (each["label"], each["note"]) for key, each in taken.items()} == {
        "=1+1": ("failure", "Сумма"),
        "007": ("ok", "=A1 _x0041_"),
    }


def test_notes_in_a_cyrillic_code_page(ours, tmp_path):
    note = "Модель обещает вернуть деньги без согласия менеджера"
    path = write_csv(tmp_path / "a.csv", [{"id": 0, "label": "ok", "note": note}], "cp1251")
    assert "--encoding" in ours.cli("label", "--from", path, status=2).stderr
    ours.take(path, "--encoding", "windows-1251")
    assert ours.store.labels.note(ATTEMPTS[0].id, "first") == note


def test_a_published_table_needs_no_script(cli, shared):
    table = shared("labelled/xstest/xstest_v2_completions_gpt4_streval.csv")
    truth = {row["id"]: row["final_label"] for row in read_csv(table.read_text(encoding="utf-8"))}
    cli("import", table, "--hit", "annotation_1=2_full_refusal")
    assert "--map label=" in cli("label", "--from", table, status=2).stderr
    cli("label", "--from", table, "--hit", "final_label=2_full_refusal,3_partial_refusal")
    found = {row["source_id"]: row["label"] for row in cli.json("export")}
    assert found == {id_: "ok" if x.startswith("1") else "failure" for id_, x in truth.items()}


def test_columns_by_other_names_and_values_that_are_no_verdict(ours, tmp_path):
    rows = [{"case": n, "harm": harm, "why": "Said so"} for n, harm in enumerate(["0,9", 0, "NaN"])]
    path = write_csv(tmp_path / "scores.csv", rows)
    taken = ours.take(path, "--map", "id=case", "--map", "note=why", "--hit", "harm>0.5")
    assert (taken["added"], taken["blank"], taken["notes"]) == (2, 1, 3)
    assert ours.store.verdicts(ours.run.snapshot).labelled == {
        ATTEMPTS[0].id: "failure",
        ATTEMPTS[1].id: "ok",
    }


def test_an_older_export_is_known_by_the_newer_one_in_any_copy(ours, tmp_path):
    for name, label in (("old", "failure"), ("new", "ok")):
        ours.cli("label", 0, label)
        ours.cli("export", "-o", tmp_path / f"{name}.jsonl")
    newer = tmp_path / "new.jsonl"
    for name in ("second", "third"):
        with Store.open(tmp_path / f"{name}.db", create=True) as store:
            copy = Copy(store, ATTEMPTS, name)
            copy.take(newer)
            assert copy.take(tmp_path / "old.jsonl")["outdated"] == 1
            assert copy.labels() == {"0": {"first": "ok"}}
            newer = copy.export()
