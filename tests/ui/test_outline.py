import random
from collections.abc import Sequence

from explorer.model.runs import Target
from explorer.ui.navigator.nodes import key_of
from explorer.ui.navigator.outline import Branch, Outline


def targets(*names):
    return [Target(name, "passed", 1) for name in names]


def children(node):
    return Branch(targets(*(f"{node.name}/{n}" for n in range(len(node.name) % 4))))


def visible(outline, branch, path=()):
    for index in range(branch.size):
        yield (*path, index)
        if index in branch.opened:
            yield from visible(outline, branch.opened[index][1], (*path, index))


def test_rows_and_paths_agree_however_it_is_folded():
    chance = random.Random(1)
    outline = Outline(Branch(targets("a", "bb"), targets("ccc", "dddd", "e")), children)
    for _ in range(200):
        paths = list(visible(outline, outline.root))
        assert outline.root.height() == len(paths)
        assert [outline.path_at(row) for row in range(len(paths))] == paths
        assert [outline.row_of(path) for path in paths] == list(range(len(paths)))
        (outline.open if chance.random() < 0.8 else outline.close)(chance.choice(paths))


def test_open_rows_and_the_place_follow_a_reordering():
    outline = Outline(Branch(targets("a", "bb", "ccc")), children)
    outline.open((1,))
    keys = [key_of(node) for node in outline.nodes((1, 1))]
    outline.replace(Branch(targets("new", "ccc", "a", "bb")))
    assert outline.is_open((3,)) and not outline.is_open((1,))
    assert outline.follow(keys, (1, 1)) == (3, 1)


def test_a_row_that_is_gone_gives_way_to_its_neighbour():
    outline = Outline(Branch(targets("a", "c")), children)
    assert outline.follow([("b", 1), ("b/0", 1)], (5, 0)) == (1,)


class Millions(Sequence):
    reads = 0

    def __len__(self):
        return 3_000_000

    def __getitem__(self, index):
        self.reads += 1
        return Target(f"t{index}", "passed", 1)


def test_millions_of_rows_are_never_walked():
    rows = Millions()
    outline = Outline(Branch(rows), children)
    outline.open((2_999_999,))
    outline.replace(Branch(targets("failed"), rows))
    assert outline.is_open((3_000_000,))
    assert outline.follow([("absent", 1)], (1_500_000,)) == (1_500_000,)
    assert rows.reads < 10_000
