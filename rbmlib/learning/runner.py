"""One call of `train` or `resume`: its stages, records, progress bar and interrupts."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from rbmlib._core.batch import Batch
from rbmlib._core.interrupts import defer_interrupt
from rbmlib._core.memory import reuse_freed_memory
from rbmlib._core.progress import open_progress_bar
from rbmlib.learning.history import History
from rbmlib.learning.loop import Diverged, Session, Trainer
from rbmlib.learning.monitor import compute_means
from rbmlib.learning.selection import Selector, map_final_progress

type Callback = Callable[[Any, History], bool | None]


class Runner:
    """Advances the run in `history` on `data`, and calls the `callbacks` after each record."""

    def __init__(self, history: History, data: Batch, callbacks: Sequence[Callback]) -> None:
        self.history, self.data, self.callbacks = history, data, callbacks
        self.model, self.state = history.model, history.state
        self.planned_updates = history.recipe.count_updates(data)

    def run_training(self, progress: bool) -> History:
        """Train until the planned updates are complete, or a callback or SIGINT stops the run."""
        history, state = self.history, self.state
        history.stopped = None
        reuse_freed_memory()
        done, extra = (0, 0) if state.selection is None else state.selection.count_extra_updates()
        counts = state.update_count + done, self.planned_updates + extra
        try:
            with (
                defer_interrupt() as interrupted,
                open_progress_bar(progress, *counts, "updates") as bar,
            ):
                self._run_stages(
                    Session(bar, lambda: interrupted.is_set() or bool(history.stopped))
                )
                if interrupted.is_set():
                    raise KeyboardInterrupt
        except KeyboardInterrupt:
            self.report_interrupt()
        except Diverged as error:
            error.history, history.stopped = history, "divergence"
            raise
        self.finish_run()
        return history

    def report_interrupt(self) -> None:
        """Mark the run as interrupted, and warn with the way to continue it."""
        self.history.stopped = "interrupt"
        warnings.warn(
            f"Training was interrupted after {self.state.update_count} of {self.planned_updates} "
            "updates. The model is usable. To continue, call resume(history, X) with the same "
            "data.",
            stacklevel=4,
        )

    def finish_run(self) -> None:
        """Let the model update what depends on its parameters, and warn if it is clearly bad."""
        history = self.history
        with np.errstate(all="ignore"):
            self.model.finish_training(self.data)
            if history.metrics and not history.stopped:
                rows = self._monitored_batches[""].inputs
                if diagnosis := history.monitor.diagnose_fit(self.model, history.recipe, rows):
                    warnings.warn(diagnosis, RuntimeWarning, stacklevel=4)

    def _run_stages(self, session: Session) -> None:
        """Finish any model selection, and then train on all rows."""
        selector = self.state.selection and Selector(self.history, self.data, session)

        def on_epoch() -> None:
            if selector and self.state.update_count == self.planned_updates:
                selector.verify_final_model()
            self.record_epoch(session.bar)

        if selector:
            selector.run_selection(on_epoch)
        recipe = self.history.recipe
        trainer = Trainer(
            self.model, recipe, self.state, self.data, partial(map_final_progress, recipe)
        )
        trainer.advance(self.planned_updates, session, on_epoch)

    @cached_property
    def _monitored_batches(self) -> dict[str, Batch]:
        return self.history.monitor.select_batches(self.data) if self.history.metrics else {}

    def record_epoch(self, bar: Any = None) -> None:
        """Record the metrics if they are due, and note whether a callback asks to stop."""
        history, state = self.history, self.state
        epoch = state.update_count // history.recipe.count_batches(self.data)
        if epoch % history.recipe.record_every and state.update_count < self.planned_updates:
            return
        with np.errstate(over="ignore", invalid="ignore"):
            means = compute_means(history.monitor.metrics, self.model, self._monitored_batches)
        history.append({"epoch": epoch, "seconds": state.seconds} | means)
        if bar is not None:
            postfix = {name: history.last[name] for name in ("epoch", *history.metrics[:2])}
            bar.set_postfix(postfix, refresh=False)
        results = [callback(self.model, history) for callback in self.callbacks]
        if any(result is True or result is np.True_ for result in results):
            history.stopped = "callback"
