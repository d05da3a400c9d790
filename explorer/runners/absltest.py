"""absltest. It prints GoogleTest's tags and then unittest's reports, so those two read it."""

from explorer.runners import unittest
from explorer.runners.gtest.tags import GREETING
from explorer.scan.runner import Runner

RUNNER = Runner(
    "absltest",
    cut_at=(GREETING,),
    unwrap=unittest.RUNNER.unwrap,
    has_subtests=True,
    test_filter=unittest.RUNNER.test_filter,
)
