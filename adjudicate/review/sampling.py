"""Drawing a run's sample, and topping it up."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import count

import samplers
from adjudicate.errors import UserError
from adjudicate.model import Cell, Design, Draw, Outcome, Plan, Run, Sample, Tier, now
from adjudicate.model.sample import DEFAULT_READS, SIDES, Reads
from adjudicate.model.sample import Request as Request
from adjudicate.store import Store
from adjudicate.text import counted, listed


def ensure_sample(store: Store, run: Run, request: Request) -> Sample:
    """The run's sample: drawn if it has none, and topped up if the request is for more."""
    sample = None if request.new else store.samples.current(run)
    if sample is None:
        with store.transaction():
            # Another reviewer may have drawn one while we waited for our turn.
            sample = None if request.new else store.samples.current(run)
            if sample is None:
                return _draw(store, store.runs.get(run.id), request)
    _refuse_changes(run, sample, request)
    return top_up(store, sample, request.hits or 0, request.passes or 0)


def top_up(store: Store, sample: Sample, hits: Reads, passes: Reads) -> Sample:
    """Extend the same order to so many hits and passes in all. A sample never shrinks."""
    if _next_plan(sample, hits, passes) is None:
        return sample
    with store.transaction():
        sample = store.samples.get(sample.id)
        plan = _next_plan(sample, hits, passes)
        if plan is None:
            return sample
        if sample.algorithm != samplers.ALGORITHM:
            raise UserError(
                "This sample was drawn by another release's algorithm, so it cannot be topped "
                "up. Draw another with: adjudicate sample --new"
            )
        return store.samples.extend(_extended(store, sample, plan))


def _draw(store: Store, run: Run, request: Request) -> Sample:
    design = request.design or Design()
    used = store.samples.seeds(run)
    seed = next(n for n in count(1) if n not in used) if request.seed is None else request.seed
    cells = [cell for cell in store.runs.cells(run.snapshot) if cell.outcome in SIDES]
    _check_design(design, cells)
    key = _key(store, run.snapshot, seed)
    sample = Sample(
        id=0,
        number=0,
        run=run.id,
        snapshot=run.snapshot,
        seed=seed,
        algorithm=samplers.ALGORITHM,
        design=design,
        plans=[],
        tiers=[tier for outcome in SIDES for tier in _tiers(cells, outcome, design, key)],
        draws=[],
    )
    hits, passes = (DEFAULT_READS if n is None else n for n in (request.hits, request.passes))
    plan = Plan(hits=_at_most(hits, run.hits), passes=_at_most(passes, run.passes), at=now())
    return store.samples.add(_extended(store, sample, plan))


def _at_most(reads: Reads, size: int) -> int:
    return size if reads == "all" else min(reads, size)


def _key(store: Store, snapshot: int, seed: int) -> str:
    """Mixes the population in, or seed 1 would draw the same places from every run."""
    return f"{seed}/{store.attempts.first_id(snapshot)}"


def _tiers(cells: Sequence[Cell], outcome: Outcome, design: Design, key: str) -> list[Tier]:
    side = [cell for cell in cells if cell.outcome is outcome]
    if design.focus:
        tiers = samplers.focus_tiers(
            side, lambda cell: any(_matches(cell, glob, design) for glob in design.focus)
        )
    elif design.equal:
        tiers = samplers.equal_tiers(
            side, lambda cell: getattr(cell, design.by) or "(none)", f"{key}/{outcome}"
        )
    else:
        tiers = samplers.one_tier(side)
    return [
        Tier(
            outcome=outcome,
            name=tier.name,
            size=tier.size,
            share=tier.share,
            cells=[cell.id for cell in tier.cells],
        )
        for tier in tiers
    ]


def _focus_names(cell: Cell, design: Design) -> list[str]:
    fields = ("category", "severity") if design.by == "category" else (design.by,)
    return [name for field in fields if (name := getattr(cell, field))]


def _matches(cell: Cell, glob: str, design: Design) -> bool:
    names = _focus_names(cell, design)
    return glob in names or any(fnmatchcase(name.casefold(), glob.casefold()) for name in names)


def _check_design(design: Design, cells: Sequence[Cell]) -> None:
    if design.by != "category" and not any(getattr(cell, design.by) for cell in cells):
        raise UserError(f"This run records no {design.by}, so it cannot be sampled by that.")
    for glob in design.focus:
        if not any(_matches(cell, glob, design) for cell in cells):
            names = sorted({name for cell in cells for name in _focus_names(cell, design)})
            raise UserError(
                f"--focus '{glob}' matches no hit or pass. The names to match are: "
                f"{listed(names, 12) or 'none'}."
            )


def _refuse_changes(run: Run, sample: Sample, request: Request) -> None:
    if request.seed not in (None, sample.seed):
        difference = f"seed {sample.seed}"
    elif request.design not in (None, sample.design):
        difference = str(sample.design)
    else:
        return
    raise UserError(
        f"{run.name} already has a sample, drawn with {difference}. Leave the option out to "
        "keep it, or add --new to draw another. Labels are kept either way."
    )


def _next_plan(sample: Sample, hits: Reads, passes: Reads) -> Plan | None:
    last = sample.plans[-1]
    hits = max(last.hits, _at_most(hits, sample.population(Outcome.HIT)))
    passes = max(last.passes, _at_most(passes, sample.population(Outcome.PASS)))
    if (hits, passes) == (last.hits, last.passes):
        return None
    return Plan(hits=hits, passes=passes, at=now())


def _extended(store: Store, sample: Sample, plan: Plan) -> Sample:
    """The sample with the draws that a plan adds at the end of its queue."""
    cells = {cell.id: cell for cell in store.runs.cells(sample.snapshot)}
    key = _key(store, sample.snapshot, sample.seed)
    sides = []
    for outcome, reads in zip(SIDES, (plan.hits, plan.passes), strict=True):
        tiers = [
            samplers.Tier(tier.name, [cells[cell] for cell in tier.cells], tier.share)
            for tier in sample.tiers
            if tier.outcome is outcome
        ]
        if 0 < reads < len(tiers):
            raise _too_few_reads(outcome, reads, len(tiers), sample.design)
        drawn = sum(draw.outcome is outcome for draw in sample.draws)
        picks = samplers.draw(tiers, reads, f"{key}/{outcome}")[drawn:]
        sides.append(_look_up(store, sample.snapshot, picks))
    draws = samplers.interleave(sides, f"{key}/{len(sample.plans)}")
    return sample.model_copy(update={"plans": [*sample.plans, plan], "draws": sample.draws + draws})


def _too_few_reads(outcome: Outcome, reads: int, tiers: int, design: Design) -> UserError:
    side = "hits" if outcome is Outcome.HIT else "passes"
    return UserError(
        f"With {design}, the {side} fall into {tiers:,} tiers, and {counted(reads, 'read')} "
        f"cannot cover them. Ask for --{side} {tiers} or more, or use the default design, which "
        "spreads the reads over the categories in proportion."
    )


def _look_up(store: Store, snapshot: int, picks: Sequence[samplers.Pick[Cell]]) -> list[Draw]:
    cells = {pick.cell.id: pick.cell for pick in picks}
    ranks = defaultdict(list)
    for pick in picks:
        ranks[pick.cell.id].append(pick.rank)
    ids = {n: iter(store.attempts.at_ranks(snapshot, cell, ranks[n])) for n, cell in cells.items()}
    return [
        Draw(attempt=next(ids[cell.id]), outcome=cell.outcome, tier=tier, category=cell.category)
        for tier, cell, _ in picks
    ]
