"""Reading order, intervals and estimates, as pure functions.

Draw with `one_tier`, `focus_tiers` or `equal_tiers`, then `draw` and `interleave`. Count what was
read with `tally`, and estimate with `real_failures`, `all_failures` and `recall`. The last two
are cases of `melded` and `melded_share`.
"""

from samplers.estimates import Tally, prefix, real_failures, tally
from samplers.intervals import Estimate, trial_rate
from samplers.melding import all_failures, melded, melded_share, recall
from samplers.order import ALGORITHM, Pick, draw, interleave
from samplers.planning import gate_tail, reads_needed
from samplers.tiers import Tier, equal_tiers, focus_tiers, one_tier

__all__ = [
    "ALGORITHM",
    "Estimate",
    "Pick",
    "Tally",
    "Tier",
    "all_failures",
    "draw",
    "equal_tiers",
    "focus_tiers",
    "gate_tail",
    "interleave",
    "melded",
    "melded_share",
    "one_tier",
    "prefix",
    "reads_needed",
    "real_failures",
    "recall",
    "tally",
    "trial_rate",
]
