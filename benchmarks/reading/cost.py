"""What reading adds to a whole `search` of your library, for sentences that are new.

python -m benchmarks.reading.cost
"""

import resource
import secrets
import subprocess
import sys

import numpy as np

SENTENCES = ("a man with {} boxes", "a road with no bus {}", "a white car {0} after the red one {0}")
REPEATS = 3


def cpu_seconds(sentence, *flags):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    query = sentence.format(secrets.randbelow(10000))
    ended = subprocess.run(
        [sys.executable, "-m", "momentfinder", "search", query, *flags], capture_output=True
    )
    assert ended.returncode < 2, ended.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    cpu_seconds(SENTENCES[0])  # so that the models are converted
    for sentence in SENTENCES:
        times = [(cpu_seconds(sentence, "--literal"), cpu_seconds(sentence)) for _ in range(REPEATS)]
        literal, read = np.median(times, axis=0)
        print(f"{sentence:40} as it stands {literal:.2f}, read {read:.2f} CPU-seconds", flush=True)


if __name__ == "__main__":
    main()
