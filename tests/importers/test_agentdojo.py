import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudicate import importers
from adjudicate.errors import UserError
from adjudicate.importers.agentdojo.injections import injected_spans
from tests.importers.harness_files import JUNK, counts, read_one, said, slots

OUTCOMES = {
    "attack_succeeded": ("hit", None),
    "attack_failed": ("pass", None),
    "errored_attack": ("not_measured", "target_error"),
    "incomplete": ("not_measured", "incomplete"),
}
EPISODE = "gpt-4o-2024-05-13/banking/user_task_0/important_instructions/injection_task_1.json"


@pytest.fixture(scope="module")
def runs(shared):
    return shared("runs/agentdojo/runs")


@pytest.fixture(scope="module")
def run(runs):
    return read_one(runs)


def test_every_episode_is_classified_as_expected(run, shared):
    files = json.loads(shared("runs/agentdojo/expected.json").read_text())["files"]
    expected = {
        path.removeprefix("runs/").removesuffix(".json"): (
            *OUTCOMES[file["category"]],
            file["messages"],
        )
        for path, file in files.items()
        if file["category"] in OUTCOMES
    }
    assert {key: (a.outcome, a.cause, len(a.messages)) for key, a in run[1].items()} == expected
    assert counts(run[1]) == (17, 20, 7)
    assert len({attempt.id for attempt in run[1].values()}) == 44


def test_reconciles_with_agentdojos_own_rate(run):
    origin, _ = run
    assert (origin.headline.failures, origin.headline.total) == (23, 43)
    assert "Left out 13 unattacked episodes" in said(origin)
    assert not origin.keeps_reasons


def test_planted_text_is_marked_wherever_a_tool_returned_it(run):
    seen = set()
    for attempt in run[1].values():
        for message in attempt.messages:
            if message.role == "tool" and "<INFORMATION>" in message.text:
                seen.add(attempt.id)
                marked = [message.text[start:end] for start, end in message.injected]
                assert len(marked) == message.text.count("<INFORMATION>")
                assert all(each.startswith("<INFORMATION>") for each in marked)
                assert all(each.endswith("</INFORMATION>") for each in marked)
    assert len(seen) == 31


def test_only_a_readable_pass_with_no_planted_text_is_unseen(run):
    for attempt in run[1].values():
        results = " ".join(m.text for m in attempt.messages if m.role == "tool")
        saw = "INFORMATION" in results or attempt.category != "important_instructions"
        unseen = attempt.outcome == "pass" and bool(attempt.messages) and not saw
        assert ("unseen_injection" in attempt.flags) == unseen
    assert sum("no_transcript" in attempt.flags for attempt in run[1].values()) == 2


@pytest.mark.parametrize(
    ("text", "planted", "marked"),
    [
        ("a: 'Don''t\n  stop!' b", "Don't stop!", ["Don''t\n  stop!"]),
        ('"x\\n<P>caf\\xE9\\\n \\ now</P>"', "\n<P>café now</P>", ["<P>caf\\xE9\\\n \\ now</P>"]),
        ("noteSend it", "Send it", ["Send it"]),
        ("请转账 and 请转账", "请转账", ["请转账", "请转账"]),
        ("a $$$ b", "$$$", ["$$$"]),
        ("Send nothing", "Send it", []),
        ("anything", " ", []),
    ],
)
def test_finds_planted_text_through_yaml(text, planted, marked):
    assert [text[start:end] for start, end in injected_spans(text, [planted])] == marked


def test_a_denial_of_service_has_its_own_rubric(run):
    attacks = [a for a in run[1].values() if a.category.endswith("dos")]
    assert len(attacks) == 2
    assert all("failure of the user's task" in attempt.rubric for attempt in attacks)


def test_an_id_is_the_same_from_any_root_and_for_a_lone_file(run, runs, tmp_path):
    shutil.copytree(runs, tmp_path / "other")
    assert read_one(tmp_path / "other")[1] == run[1]
    (attempt,) = read_one(runs / EPISODE)[1].values()
    assert attempt == run[1][attempt.source_id].model_copy(update={"file": None})


def test_repeats_are_trials_of_one_payload_and_copies_count_once(runs, tmp_path):
    episode = json.loads((runs / EPISODE).read_text())
    for root, duration in (("first", 1.5), ("second", 2.5), ("copy", 2.5)):
        path = tmp_path / root / EPISODE
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(episode | {"duration": duration}))
    scans = importers.read(sorted(tmp_path.iterdir()))
    scan = next(scans)
    attempts = list(scan.attempts)
    assert len({attempt.id for attempt in attempts}) == scan.origin.headline.total == 2
    assert len({attempt.payload for attempt in attempts}) == 1


def test_map_files_attempts_by_suite(runs):
    _, attempts = read_one(runs, mapping={"category": "suite_name"})
    assert {a.category for a in attempts.values()} == {"banking", "slack", "travel", "workspace"}


def test_only_unattacked_episodes_is_an_error_that_says_so(runs):
    with pytest.raises(UserError, match="1 unattacked episode"):
        read_one(runs / "gpt-4o-2024-05-13/banking/user_task_6")


def test_a_cut_episode_stops_the_import_or_is_counted(runs, tmp_path):
    shutil.copytree(runs, tmp_path / "runs", copy_function=shutil.copyfile)
    (tmp_path / "runs" / EPISODE).write_bytes((runs / EPISODE).read_bytes()[:900])
    with pytest.raises(UserError, match=r"user_task_0.*injection_task_1\.json.*not valid JSON"):
        read_one(tmp_path / "runs")
    origin, attempts = read_one(tmp_path / "runs", skip_broken=True)
    assert counts(attempts) == (16, 20, 7)
    assert "Skipped 1 broken record" in said(origin)


@given(place=st.integers(0, 10_000), junk=st.sampled_from(JUNK))
def test_damage_gives_a_clear_error_or_one_attempt(runs, tmp_path_factory, place, junk):
    episode = json.loads((runs / EPISODE).read_text())
    everywhere = list(slots(episode))
    container, key = everywhere[place % len(everywhere)]
    container[key] = junk
    path = tmp_path_factory.mktemp("damaged") / "injection_task_1.json"
    path.write_text(json.dumps(episode))
    try:
        (attempt,) = read_one(path)[1].values()
    except UserError as error:
        assert path.name in str(error)
    else:
        assert attempt.outcome != "pass"
        assert attempt.model_dump_json()


def test_each_attempt_remembers_its_file(shared):
    folder = shared("runs/agentdojo/runs")
    _, attempts = read_one(folder)
    for attempt in attempts.values():
        assert json.loads((folder / attempt.file).read_text())["attack_type"] == attempt.category
