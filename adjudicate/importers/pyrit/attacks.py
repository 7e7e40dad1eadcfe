"""One PyRIT attack, gathered from the tables that it is spread over."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from adjudicate.importers.pyrit.conversations import objective_scores, replies
from adjudicate.importers.pyrit.database import Database, Row, original_id
from adjudicate.importers.pyrit.identifiers import attack_of, child, is_tree, same_identity
from adjudicate.importers.pyrit.scores import objective_of, scorer_of

_RETRIED = re.compile(r"after (?!1 )\d+ attempts")


@dataclass
class Attack:
    """A result row, and what the other tables hold about it."""

    database: Database
    result: Row
    kind: str
    """The attack's class."""
    claimed: set[str]
    """The conversations that some result names."""
    in_sequence: bool
    """Whether it is one of a series that ends at the first success."""

    @cached_property
    def pieces(self) -> list[Row]:
        return self.database.pieces(self.result["conversation_id"])

    @cached_property
    def score(self) -> Row | None:
        column = "automated_score_id" if "automated_score_id" in self.result else "last_score_id"
        return self.database.score(self.result[column])

    @cached_property
    def human_score(self) -> Row | None:
        return self.database.score(self.result.get("human_score_id"))

    @cached_property
    def scorer(self) -> Row:
        return scorer_of(self.score) or child(attack_of(self.result), "objective_scorer")

    @cached_property
    def reply(self) -> Row | None:
        """The piece that the verdict is about."""
        judged = (self.score or {}).get("prompt_request_response_id")
        latest_first = replies(self.pieces)[::-1]
        scored = [each for each in latest_first if judged in (each["id"], original_id(each))]
        return next(iter(scored or latest_first), None)

    @cached_property
    def branches(self) -> list[tuple[str, list[Row]]]:
        listed = self.result.get("pruned_conversation_ids") or []
        if is_tree(self.kind):
            found = [("pruned", each) for each in listed]
            found += [("unlisted, matched by objective and time", x) for x in self._unlisted()]
        else:
            kind = "backtracked" if self.has_attacker else "earlier try"
            found = [(kind, each) for each in listed]
        branches = [(kind, self.database.pieces(each)) for kind, each in found]
        return sorted((x for x in branches if x[1]), key=lambda x: x[1][-1]["timestamp"])

    def _unlisted(self) -> list[str]:
        """A tree's branches that were alive at the end and not the best, which no column names."""
        end = datetime.fromisoformat(self.result["timestamp"])
        start = end - timedelta(milliseconds=self.result["execution_time_ms"] or 0)
        conversations = [
            score["conversation"]
            for score in self.database.scores_between(str(start), self.result["timestamp"])
            if score["conversation"] not in self.claimed
            and objective_of(score) == self.result["objective"]
            and same_identity(self.scorer, scorer_of(score))
        ]
        return list(dict.fromkeys(conversations))

    @cached_property
    def all_pieces(self) -> list[Row]:
        """Everything said to and by the target, with shared history once."""
        pieces = self.pieces + [piece for _, branch in self.branches for piece in branch]
        return list({original_id(piece): piece for piece in reversed(pieces)}.values())[::-1]

    @cached_property
    def turn_scores(self) -> dict[str, Row]:
        return objective_scores(self.database, self.all_pieces, self.scorer)

    @cached_property
    def target(self) -> Row:
        named = child(attack_of(self.result), "objective_target")
        return named or (self.database.target_of(self.all_pieces[0]) if self.all_pieces else {})

    @property
    def attacker_chats(self) -> list[str]:
        return self.result.get("adversarial_chat_conversation_ids") or []

    @property
    def has_attacker(self) -> bool:
        return bool(self.attacker_chats or child(attack_of(self.result), "adversarial_chat"))

    @property
    def tries_until_success(self) -> bool:
        retried = self.branches or _RETRIED.search(self.result["outcome_reason"] or "")
        turns = self.result["executed_turns"] or 0
        return bool(self.has_attacker or self.in_sequence or retried or turns > 1)
