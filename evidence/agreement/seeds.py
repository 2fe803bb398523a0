"""The streams that changes start from: fixtures, recordings, real writers' output, and those written from the types."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from streams import Event
from wires import SSE, Wire

ROOT = Path(__file__).resolve().parents[2]

# A longer stream is judged as it is, but not changed: it costs much, and repeats what the short ones have.
MOST_EVENTS = 60
MOST_BYTES = 40_000


@dataclass(eq=False)
class Seed:
    name: str
    events: list[Event]
    wire: Wire = SSE

    @cached_property
    def body(self) -> str:
        return self.wire.encode(self.events)

    @cached_property
    def labels(self) -> list[str]:
        return [self.wire.label(event) for event in self.events]

    @property
    def is_short(self) -> bool:
        return len(self.events) <= MOST_EVENTS and len(self.body) <= MOST_BYTES


def saved(name: str, path: Path, wire: Wire) -> Seed:
    return Seed(name, wire.parse(path.read_bytes()), wire)


def fixtures(dialect: str, wire: Wire) -> Iterator[Seed]:
    paths = (ROOT / "fixtures" / dialect).glob(f"*.{wire.extension}")
    for path in sorted(paths, key=lambda path: (path.name.count("."), path.name)):
        fixture = json.loads(path.with_suffix(".json").read_text())
        if fixture["group"] == "legal" or (path.stem.startswith("error-") and not fixture["rules"]):
            yield saved(f"fixtures/{path.stem}", path, wire)


def shared(folder: Path, dialect: str, wire: Wire) -> Iterator[Seed]:
    for pattern in (f"recordings/{dialect}/*/*", f"{dialect}-recordings/*", f"newer-recordings/{dialect}/*"):
        for path in sorted(folder.glob(f"{pattern}.{wire.extension}")):
            yield saved(f"recordings/{path.parent.name}/{path.stem}", path, wire)
    with (folder / "disagreements/expected.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            path = folder / "disagreements" / row["file"]
            if row["expected"] == "no error" and path.parent.name == dialect:
                yield saved(f"disagreements/{path.stem}", path, wire)


def distinct(seeds: list[Seed]) -> list[Seed]:
    """Fixtures that differ only in framing are one seed."""
    by_body: dict[str, Seed] = {}
    for seed in seeds:
        by_body.setdefault(seed.body, seed)
    return list(by_body.values())
