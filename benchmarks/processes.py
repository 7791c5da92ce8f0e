"""Timing whole processes, as a user would run them."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float  # at its peak
    output: str


def timed(*arguments, **environment):
    """Run `python -m` with the arguments. Exit code 1 is `find` saying "not found", which is no failure."""
    began = time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1) or not output:
        raise SystemExit(f"Failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes, output)
