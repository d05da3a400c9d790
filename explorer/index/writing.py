"""Brings the tables up to date with the pieces of the files that have changed."""

import pickle
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial

from explorer.index.files import Checkpoint, IndexedFile
from explorer.index.scanning import Piece
from explorer.model.jobs import Step
from explorer.resolve import links
from explorer.resolve.bazel_duplicates import ReadEnd
from explorer.resolve.events import JobCause
from explorer.resolve.file_state import FileState
from explorer.resolve.log_file import FileResolver
from explorer.resolve.trees import TreeLog, Trees
from explorer.source.reader import open_source
from explorer.store import undo
from explorer.store.copying import copy_files
from explorer.store.database import Store
from explorer.store.rows import FileRow, as_json, columns_of


class Writer:
    """One update of a store. Every call is made inside `with store:`."""

    def __init__(self, store: Store, pause: Callable[[], None]) -> None:
        self._store, self._pause = store, pause
        undo.stop_recording(store)  # in case the last update failed
        undo.restore(store, undo.LINKS)
        self._trees = Trees(store, pause)
        self._resolver: FileResolver | None = None
        self._since = 0
        """The id after which its rows are new."""

    def forget(self, row: FileRow) -> None:
        self._rewind(row.id)
        self._store.delete("files", "id = ?", row.id)

    def rewind(self, file: IndexedFile) -> None:
        """Take back a file's rows from its checkpoint on."""
        assert file.row
        checkpoint, file.row.stamp = file.checkpoint, ""
        if file.row.dialect:  # else it has never been read
            self._rewind(checkpoint.last_id if checkpoint else file.row.id)

    def _rewind(self, last_id: int) -> None:
        self._trees.touch_file(last_id)
        undo.rewind(self._store, last_id)

    def borrow(self, source: Store, files: Mapping[IndexedFile, FileRow]) -> None:
        """Give files the rows that they have in another store, which is not linked."""
        first_ids = {}
        for file, theirs in files.items():
            assert file.row
            first_ids[theirs.id] = file.row.id
            self._rewind(file.row.id)
            for name in set(columns_of(FileRow)) - {"id"}:
                setattr(file.row, name, getattr(theirs, name))
            file.row.checkpoint = None  # it holds the ids of the other store
            self._store.save(file.row)
        copy_files(source, self._store, first_ids, self._pause)
        for first_id in first_ids.values():
            self._trees.touch_file(first_id)
            links.note_clashes(self._store, first_id)

    def take(self, piece: Piece) -> None:
        file, outcome, row = piece.file, piece.outcome, piece.file.row
        assert row
        resolver = self._resolver = self._resolver or self._begin(file)
        if not outcome.error:
            row.size, row.fingerprint, row.dialect = file.entry.size, outcome.fingerprint, pickle.dumps(outcome.dialect)
        for batch in outcome.batches:
            resolver.take(batch)
        state = resolver.state
        if piece.checkpoint and (proof := file.proof(piece.checkpoint)) is not None:
            resolver.settle_past()
            checkpoint = Checkpoint(piece.checkpoint, proof, outcome.state, pickle.dumps(state), state.last_id)
            row.checkpoint = pickle.dumps(checkpoint)
            undo.keep(self._store, undo.TAIL, (row.id, state.last_id))
            undo.record(self._store, undo.TAIL, (row.id, state.last_id))
        if piece.is_last:
            row.unfinished = outcome.unfinished or bool(state.console)
            row.error = outcome.error if state.last_id == row.id else None
            resolver.end(None if row.error else outcome.error, partial(self._read_step, file), live=file.live)
            links.note_clashes(self._store, self._since)
            self._resolver = None
            if row.checkpoint:
                undo.stop_recording(self._store)
        row.kind = None if row.error else outcome.kind or state.kind or ("text" if piece.is_last else None)
        row.warnings, row.incomplete = as_json(state.all_warnings()), state.incomplete
        if piece.is_last:
            row.stamp = "" if outcome.error else file.stamp
            self._store.save(row)
            self._trees.catch_up()

    def _read_step(self, file: IndexedFile, step: Step) -> list[JobCause]:
        from explorer.index.job_lines import JobLines

        assert file.entry.location
        try:
            with self._store.released(), closing(open_source(file.entry.location)) as source:
                return JobLines(source, file.dialect).read_step(step)
        finally:
            self._pause()

    def _begin(self, file: IndexedFile) -> FileResolver:
        assert file.row
        state = FileState(file.row.id, file.row.id)
        if checkpoint := file.checkpoint:
            state = pickle.loads(checkpoint.resolving)
            undo.record(self._store, undo.TAIL, (file.row.id, checkpoint.last_id))
        self._since = state.last_id
        log = TreeLog(file.entry.path, file.entry.size, file.live, file.place, file.given.base)
        return FileResolver(self._store, state, log, self._trees, self._pause)

    def link(self, read_end: ReadEnd, *, files: int, reorder: bool) -> None:
        links.link(self._store, self._trees, read_end, files=files, reorder=reorder)
