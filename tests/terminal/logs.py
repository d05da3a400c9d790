"""Small logs whose words the terminal tests look for on the screen."""


def started(name):
    return f"[ RUN      ] {name}\n"


def failed_end(name, message):
    return f"math_test.cc:12: Failure\nFailed\n{message}\n[  FAILED  ] {name} (3 ms)\n"


def failed(name, message):
    return started(name) + failed_end(name, message)


def passed(name):
    return f"{started(name)}[       OK ] {name} (1 ms)\n"


def whole_run(*tests):
    count = f"{len(tests)} tests from 1 test suite"
    return f"[==========] Running {count}.\n{''.join(tests)}[==========] {count} ran. (9 ms total)\n"


SMALL = whole_run(passed("Math.Adds"), failed("Math.Divides", "quotient is wrong"))

RUNFILES_TRACE = """\
======================================================================
ERROR: test_scale (__main__.ScaleTest)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "/b/7/execroot/ws/bazel-out/k8-opt/bin/pkg/scale_test.runfiles/ws/pkg/scale_test.py", line 3, in test_scale
    scale(None)
ValueError: nothing to scale

----------------------------------------------------------------------
Ran 1 test in 0.001s

FAILED (errors=1)
"""
