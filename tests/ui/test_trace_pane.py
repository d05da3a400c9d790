from textual.app import App

from explorer.analysis.frames import demangled, own_frame
from explorer.evidence.traces import read_traces
from explorer.evidence.traces.python import CAUSE
from explorer.ui.trace.pane import TracePane
from explorer.workspace.views import Detail
from tests.evidence.texts import stack, traceback
from tests.ui.test_mismatch_pane import detail


class Host(App):
    def __init__(self, text, roots=()):
        super().__init__()
        traces = demangled(read_traces(text))
        self.detail = Detail(detail().failure, "", [], [], traces, [], own_frame(traces), None, "single", [])
        self.pane = TracePane(roots)

    def compose(self):
        yield self.pane

    def on_mount(self):
        self.pane.show(self.detail)

    def shown(self):
        return "\n".join(self.pane.render_line(y).text for y in range(self.pane.size.height))


async def test_a_crash_shows_both_stacks_with_the_noise_folded():
    app = Host(stack("tensorflow"))
    async with app.run_test(size=(80, 30)):
        shown = app.shown()
        for part in ("● run  pkg/session.py:1454", "2 library frames: unittest", "4 signal handler", "Conv::Run"):
            assert part in shown
        assert not any(part in shown for part in ("runfiles", "gsignal", "threading.py"))
        assert app.pane.frame().line == 1454


async def test_folds_open_and_close_by_keys():
    app = Host(stack("tensorflow"))
    async with app.run_test(size=(80, 30)) as pilot:
        await pilot.press("j", "j", "l", "j")
        assert app.pane.frame().function == "_callTestMethod"
        await pilot.press("h")
        assert "_callTestMethod" not in app.shown()
        await pilot.press("j", "j", "enter")
        assert "threading.py:306" in app.shown()


async def test_a_chain_is_in_order_and_its_text_stays_text():
    app = Host(traceback("KeyError: [/bold] \x1b[2Jgone") + CAUSE + "\n" + traceback("OSError: later"))
    async with app.run_test():
        shown = app.shown()
        assert shown.index("[/bold] gone") < shown.index("which caused") < shown.index("OSError")


async def test_source_lines_come_from_the_checkout(tmp_path):
    (tmp_path / "job.py").write_text("\n" * 5 + "prepare()\nstep()\n")
    app = Host(traceback("OSError: no") + CAUSE + "\n" + traceback("OSError: no", "old()"), [tmp_path])
    async with app.run_test(size=(80, 30)) as pilot:
        await app.workers.wait_for_complete()
        await pilot.pause()
        assert "6 │ prepare()" in app.shown()
        assert "differs from the log" in app.shown()
        await pilot.press("j", "h")
        assert "prepare()" not in app.shown()


async def test_no_trace_is_said():
    app = Host("nothing here")
    async with app.run_test() as pilot:
        await pilot.press("l", "h", "enter")
        assert "holds no trace" in app.shown()
        assert app.pane.frame() is None
