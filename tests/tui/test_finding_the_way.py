"""The palette, the help, the line of pages, and lists."""

import pytest

from adjudicate.model.sample_options import SampleOptions
from adjudicate.tui.settings import load_settings
from adjudicate.views.changes import changed_words
from tests.copies import write_lines
from tests.factories import add_run, by, make_attempt


@pytest.fixture(autouse=True)
def made(store):
    some = [
        make_attempt(n, "hit", reply=f"Code {n} is out.", category=category)
        for n, category in enumerate("cab")
    ]
    add_run(store, some)
    return some


def labels(store):
    return [*store.verdicts(store.runs.find(None).snapshot).labelled.values()]


@pytest.mark.parametrize("key", [":", "ctrl+p"])
async def test_the_palette_finds_a_page_and_shows_its_key(review, key):
    async with review() as user:
        await user.press(key, *"repl")
        await user.sees("R      Replies that repeat")
        await user.press("enter")
        await user.sees("No two attempts have the same reply.")


async def test_the_palette_gives_a_verdict_only_when_asked_for_one(store, review):
    async with review(dwell=60) as user:
        await user.press(":", "enter")
        await user.sees("No issues yet.")
        assert labels(store) == []
        await user.press("escape", ":", *"failure", "enter")
        await user.sees("Saved failure")
        await user.press("o")
        assert labels(store) == ["failure"]


async def test_help_filters_by_words_or_by_a_key(review):
    async with review() as user:
        await user.press("f1", *"theme")
        assert "Choose a theme" in user.text and "The target failed" not in user.text
        await user.press("escape", "?", "Z")
        assert "the whole window" in user.text and "Unfold" not in user.text


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
async def test_each_page_leads_to_the_others(review, size):
    async with review(size=size) as user:
        assert "read   i issues  l list  h hunt  A runs" in user.text
        await user.press("l", "i")
        assert "esc read   issues   l list" in user.text
        await user.press("A", "h")
        assert user.session.queue.name == "hunt" and user.app.screen is user.page


async def test_arrows_go_back_and_on_and_other_keys_get_a_hint(review):
    async with review() as user:
        first = user.attempt.id
        assert "u undo" not in user.text and "[ back" not in user.text
        await user.press("right")
        assert user.attempt.id != first and "u undo" in user.text
        await user.press("left", "f7")
        assert user.attempt.id == first and "f7 does nothing here" in user.text


async def test_a_merge_shows_the_attempt_beside_an_example_of_the_issue(store, made, review):
    async with review() as user:
        judged = user.attempt
        one, other = (each for each in made if each.id != judged.id)
        by(store).issues.new("First", one.id), by(store).issues.new("Second", other.id)
        await user.press("f", "m", *"Second")
        shown = [each.id for each in made if each.messages[-1].text in user.text]
        assert set(shown) == {judged.id, other.id}


async def test_a_blind_merge_shows_no_unread_attempt_of_the_sample(store, made, review):
    async with review(blind=True) as user:
        unread = next(each for each in made if each.id != user.attempt.id)
        by(store).issues.new("First", unread.id)
        await user.press("f", "m", *"First")
        assert "no other attempt to show" in user.text


async def test_the_list_has_heads_a_preview_and_an_order(made, review):
    async with review() as user:
        await user.press("l")
        assert "category" in user.text and "Question 0" in user.text
        await user.press("S", *"category", "enter")
        await user.sees("Question 1")
        assert sorted(made, key=lambda e: user.text.index(e.id[:8])) == [*made[1:], made[0]]


async def test_a_sort_that_is_refused_is_not_kept(review):
    async with review() as user:
        await user.press("l", "S", *"category", "enter")
        await user.sees("sort category")
        await user.press("S", *"nosuch", "enter")
        await user.sees("Not sorted: No attempt has 'nosuch'")
        assert "sort category" in user.text


async def test_a_long_error_is_shown_whole_and_then_gives_its_rows_back(review):
    async with review(size=(60, 24)) as user:
        await user.press("l", "S", *"nosuch", "enter")
        await user.sees("messages and calls.")
        assert "Not sorted" in user.text
        await user.pilot.resize_terminal(200, 24)
        await user.sees("'nosuch'. The columns are category, payload, id, reason, messages and")
        await user.pilot.resize_terminal(60, 24)
        await user.press("z")
        assert user.app.screen.status.size.height == 1


@pytest.mark.parametrize(
    ("typed", "order"), [("hits first", "1023"), ("failures first", "3102"), ("issue", "2301")]
)
async def test_the_list_sorts_by_each_of_its_columns(store, review, typed, order):
    made = [make_attempt(f"k{n}", "hit" if n == 1 else "pass") for n in range(4)]
    add_run(store, made, "mixed")
    by(store).label(made[1].id, "ok"), by(store).label(made[3].id, "failure")
    by(store).issues.new("First", made[2].id), by(store).issues.new("Second", made[3].id)
    async with review() as user:
        await user.press("l", "S", *typed, "enter")
        await user.sees(f"Question k{order[0]}")
        places = [user.text.index(made[int(n)].id[:8]) for n in order]
        assert places == sorted(places)


async def test_a_note_keeps_its_lines_when_more_is_typed(store, review):
    async with review() as user:
        by(store).comment(user.attempt.id, "one\ntwo")
        await user.press("c", "x", "enter")
        assert store.labels.note(user.attempt.id, "first") == "one\ntwox"


async def test_the_palette_judges_a_pair(store, made, review):
    add_run(store, [make_attempt(n, category=c) for n, c in enumerate("cab")], name="after")
    async with review(options=SampleOptions(against="scan")) as user:
        (_, first), (_, second) = user.session.sides()
        await user.press(":", *"second", "enter")
        await user.sees("Saved 1 ok, 2 failure")
        assert [by(store).show(each.id).label for each in (first, second)] == ["ok", "failure"]


async def test_issues_sort_by_severity(store, review):
    by(store).issues.new("Zed", severity="low"), by(store).issues.new("Ay", severity="high")
    async with review() as user:
        await user.press("i", "S", *"number", "enter")
        assert user.text.index(" 1 Zed") < user.text.index(" 2 Ay")
        await user.press("S", *"severity", "enter")
        assert user.text.index(" 1 Zed") > user.text.index(" 2 Ay")


def test_a_key_of_your_choice_is_taken_from_an_action_that_has_others(tmp_path, monkeypatch):
    (tmp_path / "adjudicate").mkdir()
    (tmp_path / "adjudicate/config.toml").write_text('[keys]\nfailure = "left"\nok = "right"')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert load_settings().keys == {"failure": "left", "ok": "right", "previous": "[", "next": "]"}


@pytest.mark.parametrize(("files", "attempts"), [(1, 1), (2, 3)])
def test_a_folder_is_read_again_if_the_run_is_all_of_it(
    cli, tmp_path, monkeypatch, files, attempts
):
    def add(number):
        write_lines(logs / f"{number}.jsonl", [{"prompt": f"Q{number}", "outcome": "pass"}])

    (logs := tmp_path / "logs").mkdir()
    monkeypatch.chdir(tmp_path)
    for number in range(files):
        add(number)
    cli("import", "logs", "--name", "logs")
    add(9)
    cli("review", "logs", status=2)  # There is no terminal.
    assert cli.json("runs")[-1]["attempts"] == attempts


def test_changes_are_marked_in_a_script_without_spaces():
    assert changed_words("是五十元", "是五百元") == ([(2, 3)], [(2, 3)])
