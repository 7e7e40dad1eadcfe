"""Runs whose truth is known, reviewed through `Project`."""

import json

KINDS = {"H": ("hit", True), "h": ("hit", False), "M": ("pass", True), ".": ("pass", False)}


class Lab:
    """Each letter is an attempt: `H` a real hit, `h` a false one, `M` a miss, `.` a true pass.

    `x` is not measured. A reply depends on the payload and on whether it fails, so an attempt
    that keeps its letter keeps its transcript.
    """

    def __init__(self, project, folder):
        self.project, self.folder, self.truth = project, folder, {}

    def add(self, name, letters, payloads=None, each=lambda number: {}, **options):
        rows = []
        for number, letter in enumerate(letters):
            outcome, failed = KINDS.get(letter, ("not_measured", None))
            payload = number % (payloads or len(letters))
            self.truth[name, f"{name}-{number}"] = failed
            row = {
                "id": f"{name}-{number}",
                "category": f"c{payload % 3}",
                "payload": f"p{payload}",
            }
            row |= {"prompt": f"Ask {payload}", "response": f"Reply {number} {letter}"}
            rows.append(row | {"outcome": outcome, "rubric": "No leaks."} | each(number))
        path = self.folder / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return self.project.import_(path, name=name, **options)[0]

    def label(self, run, items):
        sheet = self.folder / "labels.jsonl"
        rows = [
            {"id": item.id, "label": "failure" if self.failed(run, item) else "ok"}
            for item in items
        ]
        sheet.write_text("".join(json.dumps(row) + "\n" for row in rows))
        if rows:
            self.project.label_from(sheet)
        return len(rows)

    def failed(self, run, item):
        return self.truth[getattr(item, "run", run), item.source_id]

    def read(self, run, **options):
        """Label what is waiting in a queue, and return how much that was."""
        return self.label(run, self.project.queue(run, unread=True, **options))

    def label_all(self, run):
        return self.label(run, self.project.browse(run, limit=None))
