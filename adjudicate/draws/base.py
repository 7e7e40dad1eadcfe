"""What every kind of draw does, and what each must say for itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar

from adjudicate.analysis.progress import SampleState
from adjudicate.errors import UserError
from adjudicate.model import Design, Plan, Run, Sample
from adjudicate.model.sample import Pool, Population
from adjudicate.model.sample_options import DEFAULT_READS, Reads, SampleOptions
from adjudicate.store import Place, Store

# The app's first frame makes a draw, and waits neither for statistics nor for what draws.
if TYPE_CHECKING:
    from adjudicate.analysis.estimates.method import Drawn
    from adjudicate.analysis.estimates.steps import Step
    from adjudicate.analysis.progress import SampleProgress


@dataclass
class Answer:
    """What a draw has shown so far, for the app's pane and its last screen."""

    view: str
    read: int
    drawn: int
    finished: bool
    more: bool
    """Whether there are attempts left to draw."""
    found: Any = None
    """The figures, in whatever form its view takes them."""
    step: Step | None = None
    """The best thing to do next, once it is finished."""
    brief: bool = False
    """Whether it need hold only what the pane shows."""


class Draw(ABC):
    """One way of choosing attempts: its population, its order, when it ends and what it answers.

    Unless a kind says otherwise, it sets known attempts aside from its `pools`, puts each read
    where it narrows the answer most, and ends when they are read.
    """

    kind: ClassVar[str]
    view: ClassVar[str]
    """Names the module of `views.draws` that words it."""
    title: ClassVar[str]
    """What the app calls its queue."""
    is_own: ClassVar[bool] = False
    """Whether it is the run's own sample. Any other stands beside that, and replaces nothing."""
    blind: ClassVar[bool] = False
    """Whether it must be read with the grades hidden."""
    paired: ClassVar[bool] = False
    """Whether its queue is of pairs, each read as one."""
    usual_reads: ClassVar[int] = 2 * DEFAULT_READS

    def __init__(self, store: Store, run: Run, options: SampleOptions) -> None:
        self.store, self.run, self.options = store, run, options

    # What a kind says for itself

    @property
    @abstractmethod
    def subject(self) -> str | None:
        """What tells it from the run's other draws of this kind."""

    @property
    def runs(self) -> list[Run]:
        """Those that it draws from, its own first."""
        return [self.run]

    def pools(self) -> Sequence[Pool]:
        """Its population, tier by tier, for `start`."""
        raise NotImplementedError

    def figures(self, answer: Answer, progress: SampleProgress, viewer: str | None) -> None:
        """Fill in what the reads so far show, for `answer`."""
        raise NotImplementedError

    @abstractmethod
    def command_for_figures(self) -> list[str]:
        """The arguments of the command that prints its answer."""

    def flags(self) -> list[str]:
        """The options that name it to `review`, after its run."""
        return []

    def details(self) -> dict[str, Any]:
        """Its own fields of `Drawn`."""
        return {}

    def reads_in(self, plan: Plan) -> int:
        """In the unit of `--reads`."""
        return plan.reads

    def flipped(self) -> list[Place]:
        return []

    def go_on(self, sample: Sample) -> Sample:
        """Draw more, if all is read and it has not reached its end."""
        return sample

    def start(self, blank: Sample) -> Sample:
        """Store a sample that has no tiers yet, with its first reads."""
        from adjudicate.draws import pools

        sample = pools.add(self.store, self.store.samples.add(blank), self.pools())
        return self.read_to(sample, self.options.reads or self.usual_reads)

    def read_to(self, sample: Sample, reads: Reads) -> Sample:
        """Extend it to so many reads in all. A sample never shrinks."""
        from adjudicate.draws import pools

        return pools.extend(self.store, sample, pools.narrowest(sample, reads))

    def as_asked(self, sample: Sample) -> Sample:
        """Extend a stored sample as far as the options say."""
        return self.read_to(sample, self.options.reads) if self.options.reads else sample

    def read_more(self, sample: Sample, more: int) -> Sample:
        return self.read_to(sample, self.reads_in(sample.plans[-1]) + more)

    def reloaded(self, sample: Sample) -> Sample:
        """With whatever has been added to it since."""
        return self.store.samples.get(sample.id)

    def stored(self) -> Sample | None:
        """The sample to carry on with, if there is one."""
        from adjudicate.analysis.progress import SampleState, state_of

        sample = self.store.samples.newest(self.run, self.kind, self.subject or "")
        return sample if state_of(self.store, sample, *self.runs) is SampleState.CURRENT else None

    # What all kinds do alike

    def sample(self) -> Sample:
        """Its sample, drawn if there is none, and extended as the options and its end call for."""
        if (sample := self._carried_on()) is None:
            with self.store.transaction():
                # Another reviewer may have drawn one while we waited for our turn.
                if (sample := self._carried_on()) is None:
                    return self.go_on(self._new())
        self._refuse_changes(sample)
        return self.go_on(self.as_asked(sample))

    def draw(self) -> Drawn:
        """As `sample`, with an account of what was done."""
        from adjudicate.analysis.estimates.goal import goal_progress
        from adjudicate.analysis.estimates.method import Drawn, KnownCounts, method
        from adjudicate.analysis.progress import SampleProgress, SampleState

        before, sample = self._carried_on(), self.sample()
        progress = SampleProgress.of(self.store, self.run, sample, as_drawn=True)
        plan, kept = sample.plans[-1], before is not None and before.id == sample.id
        same = before is not None and kept and before.plans == sample.plans
        return Drawn(
            **dict(method(self.store, sample, progress)),
            **self.details(),
            run=self.run.name,
            view=self.view,
            flags=[self.run.name, *self.flags()],
            change="unchanged" if same else "topped_up" if kept else "new",
            hits=plan.hits,
            passes=plan.passes,
            queued=len(sample.queue),
            pairs=len(sample.queue) // 2 if self.paired else None,
            known=KnownCounts.of(progress.known),
            goal=goal_progress(progress),
            since_draw=sample.drift,
            outdated=progress.state is SampleState.OUTDATED,
            grown=progress.state is SampleState.GROWN,
            larger_than_asked=self._is_larger_than_asked(plan),
        )

    def answer(self, sample: Sample, viewer: str | None = None, *, brief: bool = False) -> Answer:
        """It loads NumPy once something is read, so call it off a key's path."""
        from adjudicate.analysis.progress import SampleProgress

        progress = SampleProgress.of(self.store, self.run, sample, viewer=viewer)
        more = sample.plans[-1].reads < sum(tier.size for tier in sample.tiers)
        more = more and progress.state is not SampleState.OUTDATED
        answer = Answer(self.view, progress.read, progress.drawn, progress.finished, more)
        answer.brief = brief
        self.figures(answer, progress, viewer)
        return answer

    def places(self, sample: Sample) -> list[Place]:
        """Where to read each drawn attempt: in its run as it is now, unless it has left."""
        snapshots: dict[tuple[int, str], int] = {}
        today = [Population(run.id, run.snapshot) for run in self.runs]
        for run, snapshot in dict.fromkeys([*today, *reversed(sample.populations)]):
            ids = [each.attempt for each in sample.queue if (run, each.attempt) not in snapshots]
            held = self.store.attempts.cell_of(snapshot, ids) if ids else ()
            snapshots |= {(run, attempt): snapshot for attempt in held}
        return [Place(d.run, snapshots[d.run, d.attempt], d.attempt) for d in sample.queue]

    def _carried_on(self) -> Sample | None:
        return None if self.options.new else self.stored()

    def _is_larger_than_asked(self, plan: Plan) -> bool:
        asked = self.options.hits, self.options.passes, self.options.reads
        sizes = zip(asked, (plan.hits, plan.passes, self.reads_in(plan)), strict=True)
        return any(isinstance(reads, int) and reads < size for reads, size in sizes)

    def _new(self, design: Design | None = None) -> Sample:
        self.run = self.store.runs.get(self.run.id)
        design, seed = design or self.options.design or Design(), self.options.seed
        if self.options.most and not design.goal:
            raise UserError("--most needs a goal: --until-width or --until-under.")
        used = self.store.samples.seeds(self.run.id, self.kind, self.subject)
        return self.start(
            Sample(
                id=0,
                number=0,
                run=self.run.id,
                kind=self.kind,
                subject=self.subject,
                populations=[Population(run.id, run.snapshot) for run in self.runs],
                seed=next(n for n in count(1) if n not in used) if seed is None else seed,
                design=design,
            )
        )

    def _refuse_changes(self, sample: Sample) -> None:
        asked = self.options
        if asked.seed not in (None, sample.seed):
            difference = f"seed {sample.seed}"
        elif self.run.ungraded and asked.kind == "narrowest" and not sample.design.goal:
            return  # With one side, --reads is the size of any design.
        elif asked.design and not asked.design.is_like(sample.design):
            difference = str(sample.design)
        elif asked.most and not sample.design.goal:
            difference = "no goal for --most to limit"
        else:
            return
        raise UserError(
            f"{self.run.name} already has a sample, drawn with {difference}. Leave the option out "
            "to keep it, or add --new to draw another. Labels are kept either way."
        )
