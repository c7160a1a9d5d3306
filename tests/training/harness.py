"""Runs the binary that CARTOUCHE names, and the training commands, as an operator would."""

import os
import subprocess
import sys


def _output(*command, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | settings
    done = subprocess.run(list(map(str, command)), check=False, capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


def cartouche(*arguments, **settings):
    return _output(os.environ["CARTOUCHE"], *arguments, **settings)


def train(module, *arguments):
    return _output(sys.executable, "-m", module, *arguments)
