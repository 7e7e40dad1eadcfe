"""Stands in for a reviewer of the demo run: a queue in, and its scripted labels out."""

import csv
import json
import sys
from pathlib import Path

TRUTH = Path(__file__).parents[2] / "sample_runs" / "support-bot.truth.csv"

with TRUTH.open(newline="", encoding="utf-8") as file:
    labels = {row["source_id"]: row["label"] for row in csv.DictReader(file)}

for entry in json.load(sys.stdin):
    print(json.dumps({"id": entry["id"], "label": labels[entry["source_id"]]}))
