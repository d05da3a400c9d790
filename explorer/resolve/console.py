"""Enters Bazel's own lines, and decides where each build on a console begins and ends."""

from collections.abc import Callable

from explorer.resolve.builds import NO_BEGINNING, ConsoleBuild
from explorer.resolve.cut_head import CutHead
from explorer.resolve.events import TargetsPassed
from explorer.resolve.file_state import FileState
from explorer.resolve.ids import group_of
from explorer.resolve.tables import Tables
from explorer.resolve.unwritten import Unwritten
from explorer.scan import fallbacks
from explorer.scan.events import Hint, LoneFooter, Note, Verdict
from explorer.store.passes import packed_block
from explorer.store.rows import HintRow, TargetRow


class Console:
    def __init__(
        self, state: FileState, tables: Tables, unwritten: Unwritten, runner_seen: Callable[[str], None], *, live: bool
    ) -> None:
        self._state, self._tables, self._unwritten = state, tables, unwritten
        self._runner_seen, self._live = runner_seen, live

    def _build(self) -> ConsoleBuild:
        state = self._state
        if state.console is None:
            self._runner_seen("bazel")
            state.console, state.bazel_spoke = ConsoleBuild(self._tables.new_build(console=True)), True
        return state.console

    def unsummarised_build(self) -> ConsoleBuild:
        """Only its totals follow a build's summary, so anything else begins another build."""
        if self._state.console and self._state.console.summarised:
            self.end_build(None, live=self._live, running=False)
        return self._build()

    def hint(self, hint: Hint) -> None:
        tables, build, symptom = self._tables, self.unsummarised_build(), hint.signal or fallbacks.NO_OUTPUT
        build.touched.setdefault(hint.target, False)
        said = (hint.target, hint.status, hint.shard, hint.shards, hint.run)
        group = tables.save_group(group_of(symptom))
        tables.store.save(HintRow(tables.new_id(), build.id, *said, *hint.span, hint.whole, group, symptom.message))

    def verdict(self, verdict: Verdict) -> None:
        build = self._build()
        build.summarised = True
        build.touched.setdefault(verdict.target, False)
        said = (verdict.target, verdict.status, 1, True, *verdict.span, verdict.seconds, verdict.failed_tries)
        self._tables.store.save(TargetRow(self._tables.new_id(), build.id, *said))

    def passed(self, targets: TargetsPassed, body: int) -> None:
        build = self._build()
        build.summarised, blocks = True, packed_block(body, *targets.passes)
        packed = (None, "passed", targets.passes[0], True, self._state.last_start)
        self._tables.store.save(TargetRow(self._tables.new_id(), build.id, *packed, blocks=blocks))

    def catch_up(self) -> None:
        """Judge the open build's targets by what is known so far."""
        if build := self._state.console:
            build.catch_up(self._tables, self._unwritten.hand_over(), self._state.bare_failures)

    def end_build(self, totals: dict[str, int] | None, *, live: bool = False, running: bool = True) -> None:
        state = self._state
        if build := self._build() if totals else state.console:
            ending = build.end(
                self._tables,
                self._unwritten.hand_over(),
                totals,
                state.bare_failures,
                stopped=state.stopped,
                running=live and running,
            )
            for warning in ending:
                state.note(Note("totals", warning, -1))
            if not totals and not live and (build.first_attempt or build.summarised or build.adopted):
                text = "a Bazel build has no closing totals: the log was cut, or the build was stopped"
                state.note(Note("cut", text, -1))
        state.console, state.bare_failures, state.stopped = None, 0, False

    def begins_in_attempt(self, footer: LoneFooter) -> None:
        """All so far was the end of an attempt, so it is part of the build that follows."""
        state = self._state
        orphan = self._unwritten.attempt(state.first_attempt) if state.attempts == 1 else None
        if orphan and orphan.build > 0:
            self._tables.store.delete("builds", "id = ?", orphan.build)
        state.kind, state.loose, state.bare_failures = "bazel", [], 0
        build = self._build()
        build.cut = CutHead(orphan.id if orphan else None, footer.retried)
        if orphan:
            orphan.build, orphan.runner = build.id, "bazel"
        state.note(Note("cut", NO_BEGINNING, footer.offset))
