"""A seeded, stored draw of hits and passes."""

from pydantic import Field

from adjudicate.model.attempt import Outcome
from adjudicate.model.base import Model, empty_list
from adjudicate.model.run import Stratifier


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
