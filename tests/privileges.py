"""Makes file modes count even when the tests run as root."""

import os
import shutil
import subprocess
import sys

import pytest


def unprivileged():
    """Return a prefix for a shell command that file modes must bind, or skip the test."""
    if os.geteuid() != 0:
        return ""
    prefix = "setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search"
    probe = "import os, tempfile; d = tempfile.TemporaryDirectory(); os.chmod(d.name, 0); os.listdir(d.name)"
    if shutil.which("setpriv"):
        result = subprocess.run([*prefix.split(), sys.executable, "-c", probe], capture_output=True)
        if b"PermissionError" in result.stderr:
            return prefix
    pytest.skip("root cannot give up its right to ignore file modes here")
