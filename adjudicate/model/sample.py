"""A seeded, stored draw of hits and passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import Field

from adjudicate.errors import UserError
from adjudicate.model.attempt import Outcome
from adjudicate.model.base import Model, empty_list
from adjudicate.model.run import Stratifier

DEFAULT_READS = 30
SIDES = (Outcome.HIT, Outcome.PASS)

Reads = int | Literal["all"]


class Design(Model):
    """How each side is cut into tiers. The default is one tier."""

    focus: list[str] = empty_list()
    equal: bool = False
    by: Stratifier = "category"

    def __str__(self) -> str:
        if self.focus:
            field = "" if self.by == "category" else f"{self.by} "
            return f"focus on {field}{', '.join(self.focus)}"
        return f"equal reads by {self.by}" if self.equal else "one tier"


@dataclass(frozen=True)
class Request:
    """The options of `sample`. None is whatever the sample has, or for a new one the default."""

    hits: Reads | None = None
    passes: Reads | None = None
    seed: int | None = None
    focus: Sequence[str] = ()
    equal: bool = False
    by: Stratifier | None = None
    new: bool = False

    def __post_init__(self) -> None:
        for side, reads in {"hits": self.hits, "passes": self.passes}.items():
            if reads not in (None, "all") and not (isinstance(reads, int) and reads >= 0):
                raise UserError(f"--{side} {reads!r} is neither a whole number nor 'all'.")
        if not (
            self.seed is None or (isinstance(self.seed, int) and -(2**63) <= self.seed < 2**63)
        ):
            raise UserError(f"--seed {self.seed!r} is not a whole number of at most 64 bits.")
        if self.by not in (None, *get_args(Stratifier)):
            raise UserError(f"--by {self.by!r} is not one of {', '.join(get_args(Stratifier))}.")
        if self.focus and self.equal:
            raise UserError("--focus and --equal are different designs. Choose one.")

    @property
    def design(self) -> Design | None:
        if not (self.focus or self.equal or self.by):
            return None
        focus = [self.focus] if isinstance(self.focus, str) else sorted(set(self.focus))
        return Design(focus=focus, equal=not focus, by=self.by or "category")


class Plan(Model):
    """How many hits and passes were drawn in all, as of one draw or top-up."""

    hits: int
    passes: int
    at: str


class Tier(Model):
    outcome: Outcome
    name: str
    size: int
    share: int = 1
    """How many reads it gets in each round."""
    cells: list[int]


class Draw(Model):
    attempt: str
    outcome: Outcome
    """The outcome that it was drawn on."""
    tier: str
    category: str


class Drift(Model):
    """How one snapshot differs from an earlier one."""

    arrived: int = 0
    changed: int = 0
    """Attempts whose outcome changed."""
    gone: int = 0


class Sample(Model):
    id: int
    number: int
    """1 for the first sample drawn for its run."""
    run: int
    snapshot: int
    """The population, frozen when the sample was drawn."""
    seed: int
    algorithm: int
    design: Design
    plans: list[Plan]
    """The first draw, then each top-up."""
    tiers: list[Tier]
    draws: list[Draw]
    """In queue order, which within a tier is its reading order."""
    drift: Drift = Field(default_factory=Drift)
    """What has happened to the run since the draw."""

    @property
    def top_ups(self) -> int:
        return len(self.plans) - 1

    def population(self, outcome: Outcome) -> int:
        """How many hits or passes it was drawn from."""
        return sum(tier.size for tier in self.tiers if tier.outcome is outcome)
