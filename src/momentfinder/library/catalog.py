"""The rules of what the library reads, as it keeps them."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from momentfinder.library.rules import Rule, Rules
from momentfinder.library.store import Store


class Catalog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: tuple[list[Any], Rules] = [], Rules({})

    def rules(self) -> Rules:
        """As they stand now, since another process may have changed them."""
        rows = self._store.rows("SELECT path, state, exclude, whisper FROM folders")
        if rows != self._latest[0]:
            self._latest = rows, _rules_of(rows)
        return self._latest[1]

    def rescued_rules(self) -> Rules:
        """What can still be read of them in a damaged file."""
        rows, _ = self._store.salvage("folders", "*")  # an earlier release's has no state
        with suppress(TypeError, ValueError):  # its cells may hold anything
            return _rules_of((path, *(state or ["named"]), out, name) for path, out, name, *state in rows)
        return Rules({})

    def change(self, edit: Callable[[Rules], Rules]) -> None:
        if edit(rules := self.rules()).of == rules.of:
            return
        with self._store.writing() as database:
            rules = edit(self.rules())
            database.execute("DELETE FROM folders")
            database.executemany(
                "INSERT INTO folders (path, state, exclude, whisper) VALUES (?, ?, ?, ?)",
                [
                    (os.fsencode(path), r.state, json.dumps(r.patterns), r.whisper)
                    for path, r in rules.of.items()
                ],
            )


def _rules_of(rows: Iterable[Any]) -> Rules:
    return Rules(
        {
            Path(os.fsdecode(path)): Rule(state, tuple(json.loads(patterns)), whisper)
            for path, state, patterns, whisper in rows
        }
    )
