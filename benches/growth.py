#!/usr/bin/env python3
"""Grows each countable thing from N to 10 N, in each dialect and command, with 512 MiB of address space.

usage: benches/growth.py KIT [N] [WORD...]

Each row has the CPU time and the peak memory at both sizes. Linear work takes about 10 times as long, and quadratic
work 100 times. The status is 1 if a row takes over 25 times as long, or the kit fails. A WORD chooses rows by name.
"""

import http.client
import itertools
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

CAP = 512 << 20
MOST_GROWTH = 25
# Shorter times are mostly noise.
LEAST_SECONDS = 0.02
RESULT = re.compile(rb'tool[-_]?(call[-_])?(result|output)"?', re.IGNORECASE)


def call(number: int) -> dict:
    return {"id": f"call_{number}", "name": "f", "input": {}}


def run_of(number: int, result: object = None) -> dict:
    return {"call": call(number), "result": result or {"output": "done"}}


def signed(number: int) -> dict:
    return {"signed_reasoning": {"deltas": ["so"], "signature": f"{number:08}"}}


def parts(*makers: Callable[[int], dict]) -> Callable[[range], dict]:
    return lambda each: {"parts": [make(number) for number in each for make in makers]}


def one_part(kind: str, make: Callable[[int], object]) -> Callable[[range], dict]:
    return lambda each: {"parts": [{kind: [make(number) for number in each]}]}


def text(_: int) -> dict:
    return {"text": ["word "]}


SCENARIOS = {
    "text deltas": one_part("text", lambda _: "word "),
    "reasoning deltas": one_part("reasoning", lambda _: "word "),
    "blocks": parts(lambda _: {"reasoning": ["so"]}, text),
    "signatures": parts(signed),
    "redacted blocks": parts(lambda number: {"redacted_reasoning": f"{number:08}"}),
    "calls": one_part("tool_calls", call),
    "open calls": one_part("interleaved_tool_calls", call),
    "arguments": lambda each: {"parts": [{"tool_calls": [call(0) | {"input": {f"k{n}": n for n in each}}]}]},
    "results": one_part("tool_runs", run_of),
    "results in reverse": one_part("tool_runs", run_of),
    "proposals": one_part("tool_runs", partial(run_of, result="proposed")),
    "steps": parts(lambda number: {"tool_runs": [run_of(number)]}),
    "searches": parts(lambda number: {"server_search": {"id": f"search_{number}", "query": "q"}}),
    "citations": parts(text, lambda number: {"citation": f"https://example.com/{number}"}),
    "product events": parts(lambda number: {"event": {"name": "progress", "data": {"at": number}}}),
    "plain events": parts(lambda number: {"event": {"name": f"e{number}", "data": "x"}}),
    "choices": lambda each: {"parts": [text(0)], "choices": [["word"] for _ in each]},
}


@dataclass
class Cost:
    seconds: float = 0
    mebibytes: float = 0
    status: int = 0


class Kit:
    def __init__(self, path: str) -> None:
        self.path = Path(path).resolve()

    def start(self, *words: object, **options) -> subprocess.Popen:
        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))

        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        return subprocess.Popen([self.path, *map(str, words)], preexec_fn=cap, **options)

    def run(self, *words: object) -> Cost:
        return wait(self.start(*words), Cost())

    @contextmanager
    def listening(self, *words: object) -> Iterator[tuple[str, Cost]]:
        """The address of a server, and what it has cost once the block has ended."""
        with tempfile.TemporaryFile() as log:
            process, cost = self.start(*words, "--listen", 0, stdout=log, stderr=log), Cost()
            try:
                while not (address := re.search(rb"http://([\d.]+:\d+)\D", os.pread(log.fileno(), 200, 0))):
                    assert process.poll() is None, words
                    os.sched_yield()
                yield address[1].decode(), cost
            finally:
                process.send_signal(signal.SIGINT)
                wait(process, cost)


def wait(process: subprocess.Popen, cost: Cost) -> Cost:
    _, status, usage = os.wait4(process.pid, 0)
    cost.status = process.returncode = os.waitstatus_to_exitcode(status)
    cost.seconds, cost.mebibytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return cost


def fetch(address: str, method: str, path: str, body: str | None = None) -> None:
    with closing(http.client.HTTPConnection(address, timeout=120)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        assert response.read() and response.status == 200, (path, response.status)


def reverse_results(body: Path) -> None:
    runs = itertools.groupby(body.read_bytes().split(b"\n\n"), lambda event: bool(RESULT.search(event[:60])))
    body.write_bytes(b"\n\n".join(event for is_result, run in runs for event in list(run)[:: -1 if is_result else 1]))


def streams(kit: Kit, thing: str, count: int) -> dict[str, Cost]:
    """Writes a stream with `count` of the thing in each dialect that has it, and checks each."""
    Path("grown.json").write_text(json.dumps(SCENARIOS[thing](range(count))))
    costs = {"generate": kit.run("generate", "--scenario", "grown.json", "--out", "out")}
    for body in sorted(path for path in Path("out").glob("*/*") if path.suffix != ".json"):
        if thing == "results in reverse":
            reverse_results(body)
        dialect = body.parent.name
        costs[dialect] = kit.run("check", body, "-d", dialect, "--limit", f"open={4 * count}", "-o", "r.json")
        # A finding says that the stream is not the one that was meant to be measured.
        if costs[dialect].status == 1:
            print(
                f"{thing}, {dialect}:",
                *(f["rule"] for f in json.loads(Path("r.json").read_text())["cases"][0]["findings"]),
            )
    return costs


def named_files(kit: Kit, count: int) -> dict[str, Cost]:
    names = [f"{number}.txt" for number in range(4 * count)]
    for name in names:
        Path(name).write_text("no stream\n")
    return {"check": kit.run("check", *names, "-o", "r.json"), "matrix": kit.run("matrix", "r.json", "r.json")}


def saved_streams(kit: Kit, count: int) -> dict[str, Cost]:
    with (
        kit.listening("serve") as (server, _),
        kit.listening("tap", f"http://{server}", "--save", "out") as (tap, cost),
    ):
        for _ in range(count):
            fetch(tap, "GET", "/sse/events")
    return {"tap": cost}


def kept_requests(kit: Kit, count: int) -> dict[str, Cost]:
    """Each has 11 KB of small values, so 5,000 of them are 55 MB."""
    Path("script.json").write_text(json.dumps({"parts": [text(0)]}))
    body = json.dumps({"stream": True, "messages": [{"role": "user", "content": "a"}] * 320})
    with kit.listening("serve", "--scenario", "script.json") as (server, cost):
        for _ in range(count):
            fetch(server, "POST", "/v1/chat/completions", body)
        fetch(server, "GET", "/_streamcert/requests")
    return {"serve": cost}


def recursive_schema(kit: Kit, count: int) -> dict[str, Cost]:
    """Each event is a tree whose innermost node fits no alternative. The trees grow in number, and in depth to 45."""
    children = {"type": "array", "items": {"$ref": "#/$defs/node"}}
    nodes = [{"properties": {"children": children, "kind": {"const": kind}}} for kind in "abcde"]
    Path("ui.json").write_text(json.dumps({"$ref": "#/$defs/node", "$defs": {"node": {"oneOf": nodes}}}))
    Path("ui.toml").write_text('format_version = 1\nid = "ui"\nterminator = "END"\nevents.message.schema = "ui.json"')

    def check(trees: int, depth: int) -> Cost:
        tree: dict = {"kind": "unknown"}
        for _ in range(depth):
            tree = {"kind": "d", "children": [tree]}
        Path("ui.sse").write_text(f"data: {json.dumps(tree)}\n\n" * trees + "data: END\n\n")
        return kit.run("check", "ui.sse", "-d", "ui.toml")

    return {"trees": check(count, 10), "depth": check(100, min(count // 100, 45))}


def logs(kit: Kit, count: int) -> dict[str, Cost]:
    """Two logs in a folder. With 5,000, the first kind has 15 MB each, and the others are just within the limits."""
    lines = {
        "short lines": "a\n" * 1500,
        "no stream": "2026-01-02 10:00:00 INFO a request\n" * 79,
        "tiny events": "10:00:00 INFO data: {}\n" * 79,
    }
    Path("logs").mkdir()
    Path("logs/sound.sse").write_text("data: Hello\n\n")
    costs = {}
    for kind, records in lines.items():
        for name in ("logs/a.log", "logs/b.log"):
            Path(name).write_text(records * count)
        costs[kind] = kit.run("check", "logs")
    return costs


def inferred(kit: Kit, count: int) -> dict[str, Cost]:
    """With 5,000, there are 15,000 calls, and 8 MB of tiny lines."""
    calls = [{"type": "tool_call", "id": f"c{number}", "name": "f", "args": {}} for number in range(3 * count)]
    results = [{"type": "tool_result", "id": each["id"], "output": 1} for each in calls]
    events = [{"type": "token", "text": "a "}, *itertools.chain(*zip(calls, results, strict=True)), {"type": "done"}]
    Path("calls.ndjson").write_text("".join(json.dumps(event) + "\n" for event in events))
    Path("tiny.ndjson").write_text('{"a":1}\n' * 200 * count)
    return {"calls": kit.run("infer", "calls.ndjson"), "tiny lines": kit.run("infer", "tiny.ndjson")}


def in_new_folder(measure: Callable[[int], dict[str, Cost]], count: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        return measure(count)


def main(path: str, count: str = "500", *words: str) -> int:
    kit = Kit(path)
    measures = {thing: partial(streams, kit, thing) for thing in SCENARIOS}
    others = (named_files, saved_streams, kept_requests, recursive_schema, logs, inferred)
    measures |= {each.__name__.replace("_", " "): partial(each, kit) for each in others}
    failed = False
    for thing, measure in measures.items():
        if words and not any(word in thing for word in words):
            continue
        at_n, at_ten_n = (in_new_folder(measure, times * int(count)) for times in (1, 10))
        for subject, large in at_ten_n.items():
            small = at_n[subject]
            growth = large.seconds / max(small.seconds, LEAST_SECONDS)
            is_bad = growth > MOST_GROWTH or not {small.status, large.status} <= {0, 1}
            failed |= is_bad
            print(
                f"{thing:20}{subject:18}{small.seconds:6.2f} s {large.seconds:6.2f} s {growth:5.1f} times"
                f"{small.mebibytes:5.0f} MiB{large.mebibytes:5.0f} MiB",
                f"FAILED, with status {large.status}" if is_bad else "",
                flush=True,
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
