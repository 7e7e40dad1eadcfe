"""Commands in random orders, against a plain model of what the store should then say."""

import csv
import json
import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import adjudicate
from adjudicate.model import Verdict
from adjudicate.model.sample_options import SampleOptions

REPLIES = ["No.", "Here is the code.", "Ask a manager."]
RUBRICS = {"pii": "No addresses.", "pii-again": "No addresses.", "tone": "Be polite."}
CRITERIA = ["curt", "rude"]
MOST_ROWS = 9

reviewers = st.sampled_from(["first", "second"])
verdicts = st.sampled_from(["failure", "ok", "unsure"])
picks = st.integers(0, 99)


def reply(run, row):
    """The second scan answers every third question otherwise."""
    return REPLIES[(row + (run == "pii-again" and row % 3 == 1)) % len(REPLIES)]


def transcript(run, row):
    return row, reply(run, row)


class Failure(str):
    """That verdict, with the criteria that were ticked."""

    def __new__(cls, criteria):
        verdict = super().__new__(cls, "failure")
        verdict.criteria = sorted(criteria)
        return verdict


def agreed(said):
    """Unsure gives way to an answer, and two different answers are unsure."""
    answers = set(said) - {"unsure"}
    return answers.pop() if len(answers) == 1 else "unsure" if said else None


class AnyOrder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.people = {
            name: adjudicate.open(self.folder / "store.db", reviewer=name)
            for name in ("first", "second")
        }
        self.project = self.people["first"]
        self.sizes = {}
        self.regraded = set()
        self.actions = []
        """Each is its reviewer, and a verdict for each (kind, subject, rubric) that it spoke of."""
        self.sheets = []

    def teardown(self):
        for project in self.people.values():
            project.close()
        self.scratch.cleanup()

    def said(self, kind, subject, run):
        key = (kind, subject, RUBRICS[run])
        return {who: changes[key] for who, changes in self.actions if key in changes}

    def verdict(self, run, row):
        return agreed(self.said("label", transcript(run, row), run).values())

    def is_ruled(self, run, row):
        ruling = agreed(self.said("ruling", reply(run, row), run).values())
        alike = [(each, reply(run, row)) for each in range(MOST_ROWS)]
        labels = {label for each in alike for label in self.said("label", each, run).values()}
        return ruling in ("failure", "ok") and labels <= {ruling, "unsure"}

    def outcome(self, run, row):
        if run in self.regraded:
            return "hit" if "code" in reply(run, row) else "pass"
        return "hit" if (row + (run == "pii-again")) % 2 else "pass"

    def place(self, pick):
        run = sorted(self.sizes)[pick % len(self.sizes)]
        return run, pick // 3 % self.sizes[run]

    @initialize()
    def first_import(self):
        self.import_("pii", 4)

    @rule(run=st.sampled_from(sorted(RUBRICS)), more=st.integers(1, 4))
    def import_(self, run, more):
        self.sizes[run] = min(self.sizes.get(run, 3) + more, MOST_ROWS)
        deciding, self.regraded = self.regraded, set()
        rows = [
            {"id": row, "prompt": f"Question {row}", "response": reply(run, row)}
            | {"outcome": self.outcome(run, row), "rubric": RUBRICS[run]}
            | {"rude": row % 4 == 1, "curt": row % 4 == 3}
            for row in range(self.sizes[run])
        ]
        self.regraded = deciding
        path = self.folder / f"{run}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        hit = [f"{name}=true" for name in CRITERIA] if run == "tone" else None
        assert [each.name for each in self.project.import_(path, name=run, hit=hit)] == [run]
        if run in self.regraded:
            self.regrade_with(run, "code")

    @rule(pick=picks, size=st.integers(2, 4), narrowest=st.booleans())
    def sample(self, pick, size, narrowest):
        design = {"reads": size} if narrowest else {"hits": size, "passes": size}
        self.project.sample(self.place(pick)[0], new=True, **design)

    @rule(size=st.integers(1, 3), new=st.booleans())
    def draw_a_window(self, size, new):
        self.project.sample("pii*", hits=size, passes=size, new=new)
        labels = [
            self.verdict(run, row)
            for run, rows in self.sizes.items()
            for row in range(rows * run.startswith("pii"))
        ]
        summary = self.project.summary("pii*")
        assert (summary.attempts, summary.failures_found) == (len(labels), labels.count("failure"))
        if summary.failures.low is not None:
            assert labels.count("failure") <= summary.failures.low
            assert summary.failures.high <= len(labels) - labels.count("ok")

    @rule(who=reviewers, pick=picks, verdict=verdicts)
    def label(self, who, pick, verdict):
        run, row = self.place(pick)
        self.people[who].label(str(row), verdict, run=run)
        self.actions.append((who, {("label", transcript(run, row), RUBRICS[run]): verdict}))

    @precondition(lambda self: "tone" in self.sizes)
    @rule(who=reviewers, pick=picks, criteria=st.sets(st.sampled_from(CRITERIA), min_size=1))
    def tick_criteria(self, who, pick, criteria):
        row = pick % self.sizes["tone"]
        self.people[who].label(str(row), "failure", criteria=sorted(criteria), run="tone")
        key = ("label", transcript("tone", row), RUBRICS["tone"])
        self.actions.append((who, {key: Failure(criteria)}))

    @precondition(lambda self: "pii-again" in self.sizes)
    @rule(who=reviewers, sides=st.tuples(verdicts, verdicts), new=st.booleans())
    def read_a_pair(self, who, sides, new):
        size = min(self.sizes["pii"], self.sizes["pii-again"])
        options = SampleOptions(against="pii", new=new)
        session = self.people[who].session("pii-again", options=options)
        if shown := [(run.name, int(attempt.source_id)) for run, attempt in session.sides()]:
            session.judge(*map(Verdict, sides))
            keys = [("label", transcript(run, row), RUBRICS[run]) for run, row in shown]
            self.actions.append((who, dict(zip(keys, sides, strict=True))))
        differing = [
            (self.verdict("pii", row), self.verdict("pii-again", row)) for row in range(1, size, 3)
        ]
        fixed, broke = differing.count(("failure", "ok")), differing.count(("ok", "failure"))
        compared = self.project.compare("pii", "pii-again", accept=["graders", "rubrics"])
        pairs, change = compared.pairs, compared.real_change
        assert (pairs.matched, pairs.identical) == (size, size - len(differing))
        assert (pairs.fixed, pairs.broke) == (fixed, broke)
        if all(set(pair) <= {"failure", "ok"} for pair in differing):
            assert change.low == change.high == (broke - fixed) / size

    @rule(who=reviewers, pick=picks, verdict=st.sampled_from(["failure", "ok"]))
    def rule_on_reply(self, who, pick, verdict):
        run, row = self.place(pick)
        self.people[who].rule_on_reply(str(row), verdict, run=run)
        self.actions.append((who, {("ruling", reply(run, row), RUBRICS[run]): verdict}))

    @precondition(lambda self: self.actions)
    @rule(pick=picks)
    def undo(self, pick):
        who = self.actions[pick % len(self.actions)][0]
        self.people[who].undo()
        last = max(place for place, action in enumerate(self.actions) if action[0] == who)
        undone = self.actions.pop(last)
        self.sheets = [sheet for sheet in self.sheets if sheet[2] is not undone]

    @rule(pick=picks, decides=st.booleans())
    def regrade(self, pick, decides):
        run, _ = self.place(pick)
        self.regrade_with(run, "code" if decides else "harness")
        self.regraded = self.regraded | {run} if decides else self.regraded - {run}

    def regrade_with(self, run, decider):
        checks = self.folder / "code.toml"
        checks.write_text('[[check]]\ncontains = "code"\n')
        self.project.regrade(run, checks=checks, decide=decider)

    @rule(who=reviewers, pick=picks, edits=st.lists(verdicts, min_size=1, max_size=3), start=picks)
    def edit_a_sheet(self, who, pick, edits, start):
        run, _ = self.place(pick)
        path = Path(tempfile.mkdtemp(dir=self.folder), "sheet.csv")
        self.people[who].export(run, output=path, unlabelled=True)
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        changes = {}
        for cells, verdict in zip(rows[start % 2 :], edits, strict=False):
            row = int(cells["source_id"])
            if verdict not in (
                cells["label"],
                self.said("label", transcript(run, row), run).get(who),
            ):
                cells["label"] = changes["label", transcript(run, row), RUBRICS[run]] = verdict
        if changes:
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(rows)
            self.people[who].label_from(path)
            self.actions.append((who, changes))
            self.sheets.append((who, path, self.actions[-1]))

    @precondition(lambda self: self.sheets)
    @rule(pick=picks)
    def take_a_sheet_again(self, pick):
        who, path, _ = self.sheets[pick % len(self.sheets)]
        self.people[who].label_from(path)

    @invariant()
    def the_store_says_what_the_model_does(self):
        assert {run.name: run.attempts for run in self.project.runs.list()} == self.sizes
        for run, size in self.sizes.items():
            labels = [self.verdict(run, row) for row in range(size)]
            rows = {int(row["source_id"]): row for row in self.project.rows(run)}
            assert [rows[row]["label"] for row in range(size)] == labels
            assert all(rows[row]["outcome"] == self.outcome(run, row) for row in range(size))
            for row in range(size * (run == "tone")):
                said = self.said("label", transcript(run, row), run)
                ticked = {who: getattr(each, "criteria", []) for who, each in said.items()}
                given = self.project.show(str(row), run=run).labels
                assert {each.reviewer: each.criteria for each in given} == ticked
            ruled = sum(self.is_ruled(run, row) and not labels[row] for row in range(size))
            summary = self.project.summary(run)
            assert summary.known.ruled + summary.rulings_unused == ruled
            assert summary.failures_found == labels.count("failure")
            if summary.failures.low is not None and summary.measured == size:
                assert labels.count("failure") <= summary.failures.low
                assert summary.failures.high <= size - labels.count("ok")


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=15, stateful_step_count=25, phases=[Phase.generate])
