"""A glob or `--dates`: one sample of several runs, which a few reads keep whole as runs come."""

from collections.abc import Sequence
from functools import cached_property

from adjudicate.analysis.estimates.method import Drawn, KnownCounts, method
from adjudicate.analysis.estimates.summary import summarise
from adjudicate.analysis.windows.choosing import find_window
from adjudicate.analysis.windows.order import KIND, WindowOrder
from adjudicate.analysis.windows.progress import InOneOrder
from adjudicate.draws.base import Answer, Draw
from adjudicate.model import Drift, Run, Sample
from adjudicate.model.sample_options import Reads
from adjudicate.model.window import Window
from adjudicate.store import Place
from samplers.tiers import narrowest_split


class WindowDraw(Draw):
    kind = KIND
    view = "own"
    title = "window"

    @property
    def subject(self) -> str:
        return KIND

    @cached_property
    def window(self) -> Window:
        return find_window(self.store, self.options.glob or "*", self.options.dates)

    @property
    def runs(self) -> list[Run]:
        return self.window.runs

    def command_for_figures(self) -> list[str]:
        return ["summary", *self.window.arguments]

    def stored(self) -> Sample | None:
        return self._order().drawn()

    def sample(self) -> Sample:
        asked = self.options
        with self.store.transaction():
            order = self._order()
            hits, passes = _split(order, asked.reads) if asked.reads else (asked.hits, asked.passes)
            return order.draw(hits, passes)

    def reloaded(self, sample: Sample) -> Sample:
        """New runs wait until it is opened again, so that the queue holds still."""
        return sample

    def read_more(self, sample: Sample, more: int) -> Sample:
        plan, hits = sample.plans[-1], 0 if self.run.ungraded else more // 2
        with self.store.transaction():
            return self._order_of(sample).draw(plan.hits + hits, plan.passes + more - hits)

    def places(self, sample: Sample) -> list[Place]:
        snapshots = sample.latest
        return [Place(each.run, snapshots[each.run], each.attempt) for each in sample.queue]

    def progress(self, sample: Sample, viewer: str | None = None) -> InOneOrder:
        return InOneOrder(self.store, self.window.name, self._order_of(sample), sample, viewer)

    def answer(self, sample: Sample, viewer: str | None = None, *, brief: bool = False) -> Answer:
        progress = self.progress(sample, viewer)
        found = summarise(self.store, progress, brief=brief)
        more = progress.drawn < progress.size
        return Answer(self.view, progress.read, progress.drawn, not found.interim, more, found)

    def draw(self) -> Drawn:
        before, sample = self._order().reads_stored, self.sample()
        plan = sample.plans[-1]
        return Drawn(
            **dict(method(self.store, sample, self.progress(sample))),
            run=self.window.name,
            view=self.view,
            flags=self.window.arguments,
            change="new" if before is None else "topped_up" if plan.reads > before else "unchanged",
            hits=plan.hits,
            passes=plan.passes,
            queued=len(sample.queue),
            known=KnownCounts(),
            goal=None,
            since_draw=Drift(),
            outdated=False,
            grown=False,
            larger_than_asked=self._is_larger_than_asked(plan),
        )

    def _order(self) -> WindowOrder:
        return WindowOrder(self.store, self.runs, self.options.seed, new=self.options.new)

    def _order_of(self, sample: Sample) -> WindowOrder:
        """Of the runs as they were drawn from, whatever has been imported since."""
        runs = [
            self.store.runs.get(run).model_copy(update={"snapshot": snapshot})
            for run, snapshot in reversed(sample.populations)
        ]
        return WindowOrder(self.store, runs, sample.seed)


def _split(order: WindowOrder, reads: Reads) -> Sequence[Reads]:
    if reads == "all":
        return reads, reads
    plan = (drawn := order.drawn()) and drawn.plans[-1]
    done = [plan.hits, plan.passes] if plan else [0, 0]
    return narrowest_split([tier.size for tier in order.tiers], [1, 1], done, reads)
