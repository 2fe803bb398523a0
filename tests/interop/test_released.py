"""A program that follows a release's guide to the Python package still runs."""

import os
import shutil
import subprocess
import sys

from kit import KIT, ROOT


def test_the_program_of_ac4c3c1(tmp_path):
    shutil.copy(ROOT / "tests/released/ac4c3c1/programs/test_program.py", tmp_path)
    variables = os.environ | {"STREAMCERT": KIT, "PYTHONPATH": str(ROOT / "packages/python")}
    words = [sys.executable, "-m", "pytest", "-q", "-p", "streamcert.pytest_plugin"]
    done = subprocess.run(words, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "5 passed, 1 xfailed" in done.stdout, done.stdout + done.stderr
