"""The folders that hold a library's videos, with names that tell them apart."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from momentfinder.base.cache import key_of


class Folder(NamedTuple):
    path: str
    name: str  # its path from the indexed folder above it, that folder's name included
    videos: int

    @property
    def id(self) -> str:
        return key_of(self.path)


def named_folders(files: Sequence[str], named: Sequence[Path]) -> dict[str, Folder]:
    """By path, in order: the indexed folders, and those inside them that hold any of these files."""
    own, counts = Counter(map(os.path.dirname, files)), Counter[str]()
    starts, root_of = {*own, *map(os.fspath, named)}, dict[str, str]()
    for folder, count in own.items():
        steps = list(_upwards(folder))
        while steps[-1] not in starts:
            steps.pop()
        root_of |= dict.fromkeys(steps, steps[-1])
        counts.update(dict.fromkeys(steps, count))
    names = _telling_names(set(root_of.values()))
    return {
        path: Folder(path, names[root] + path.removeprefix(root).replace(os.sep, "/"), counts[path])
        for path, root in sorted(root_of.items(), key=lambda pair: pair[0].split(os.sep))
    }


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _telling_names(roots: set[str]) -> dict[str, str]:
    """As few of each one's last parts as tell it from the others, such as a card's name before its DCIM."""
    endings = {
        root: [Path(root).parts[-depth:] for depth in range(1, len(Path(root).parts) + 1)] for root in roots
    }
    uses = Counter(ending for each in endings.values() for ending in each)
    return {
        root: Path(*next(ending for ending in each if uses[ending] == 1)).as_posix()
        for root, each in endings.items()
    }
