"""Gives times to passing tests that were stored before their runner listed them."""

from explorer.resolve.tables import Tables
from explorer.scan.events import EarlierTimes, fill_times
from explorer.store.passes import Block, Body, blocks_of, packed_block, unpacked
from explorer.store.rows import BodyRow


def enter_times(tables: Tables, attempt_id: int, passes_before: int, late: EarlierTimes) -> None:
    """Replace the blocks that gain a time. The old ones stay, since the tail of a growing log may be taken back."""
    attempt = tables.attempt(attempt_id)
    blocks, durations = blocks_of(attempt.id, attempt.blocks), late.durations
    reach, end = late.reach, attempt.passes
    for number, block in reversed(list(enumerate(blocks))):
        end -= block.rows
        if end >= passes_before or reach <= 0 or not durations:
            continue
        rows = unpacked(tables.store, block)
        names, times = [name.encode() for name in rows.names], rows.times.copy()
        fill_times(durations, names, times, reach)
        reach -= block.rows
        if times != rows.times:
            body = Body()
            blocks[number] = Block(tables.new_id(), *body.add_tests(names, bytearray(rows.statuses), times))
            tables.store.save(BodyRow(blocks[number].body, body.packed()))
        tables.pause()
    attempt.blocks = b"".join(packed_block(*block) for block in blocks)
    tables.store.save(attempt)
