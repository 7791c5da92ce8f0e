"""Timing whole processes, as a user would run them."""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float  # at its peak
    output: str


def timed(*arguments, **environment):
    """Run `python -m` with the arguments, from a small process: a child inherits its parent's peak memory."""
    command = [sys.executable, "-m", __name__, *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    launcher = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=False)
    if launcher.returncode:
        raise SystemExit(launcher.returncode)
    return Run(**json.loads(launcher.stdout))


def measured(command):
    """Exit code 1 is `find` saying "not found", which is no failure."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1) or not output:
        raise SystemExit(f"Failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes, output)


if __name__ == "__main__":
    print(json.dumps(asdict(measured([sys.executable, "-m", *sys.argv[1:]]))))
