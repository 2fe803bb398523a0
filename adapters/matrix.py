"""Run every adapter, and rebuild docs/reader-matrix.md and spec/impact.json from what they did.

    python adapters/matrix.py [--check] [--reports DIR]

Run it with a Python that has requirements.txt, after `npm ci` in this folder. It also needs cargo, go, java
and chromium on PATH. With --check it writes nothing to the project, and fails if the impact data is out of date.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Report = dict[str, Any]
Case = dict[str, Any]

# The readers whose versions are pinned. Only these go into the impact data.
PINNED = [
    [sys.executable, "openai-python/adapter.py"],
    [sys.executable, "openai-python/adapter.py", "helper"],
    ["node", "openai-node/adapter.mjs"],
    ["node", "openai-node/adapter.mjs", "helper"],
    ["node", "ai-sdk/provider.mjs"],
    ["rust/target/debug/async-openai"],
    [sys.executable, "openai-python/responses.py"],
    [sys.executable, "anthropic-python/adapter.py"],
    ["node", "anthropic-node/adapter.mjs"],
    [sys.executable, "google-genai-python/adapter.py"],
    ["node", "workers-ai-provider/adapter.mjs"],
    ["node", "ai-sdk/ui.mjs"],
    ["node", "ag-ui-client/adapter.mjs"],
    [sys.executable, "httpx-sse/adapter.py"],
    ["node", "eventsource-parser/adapter.mjs"],
    ["rust/target/debug/eventsource-stream"],
    ["rust/target/debug/sse-core"],
]
UNPINNED = [["node", "chromium/adapter.mjs"], ["go", "run", "go/adapter.go"], ["java", "java/Adapter.java"]]

# The chat cases to show side by side.
SHOWN = """text.bom text.retry-block text.cr text.multi-line-data unicode.byte-by-byte text.left-open-after-terminator
    text.cut-between-events text.error-as-field error-after-content text.done-missing text.product-event
    text.content-number text.role-missing text.finish-reason-missing tool-call.tool-call-index-missing
    tool-call.tool-call-header-repeated tool-call.tool-call-type-missing parallel-tool-calls.whole-calls-at-index-0
    parallel-tool-calls.tool-call-index-reused""".split()  # noqa: SIM905

INTRODUCTION = """# Reader matrix

`python adapters/matrix.py` generates this page, by running each adapter in `adapters/` on the whole corpus of its
dialect. Counts are cases passed, of those that the adapter can be judged on. **Silent** counts wrong results that
were given as right ones. [The guide for SDK authors](sdk-authors.md) explains the groups.
"""


def run(command: list[str]) -> Report:
    kit = os.environ.get("STREAMCERT", ROOT / "target/debug/streamcert")
    done = subprocess.run([kit, "reader", "-f", "json", "--", *command], cwd=ROOT / "adapters", stdout=subprocess.PIPE)
    if done.returncode > 1:
        sys.exit(f"{' '.join(command)} could not run")
    report: Report = json.loads(done.stdout)
    print(f"{report['subject']}: {report['summary']}", file=sys.stderr)
    return report


def title(report: Report) -> str:
    """The package, its version, and then the way it is used: `openai-python 3.76.1 helper`."""
    package, *way, version = report["subject"].split()
    return " ".join([package, version, *way] if way != ["template"] else [package, *way])


def effect(case: Case) -> str | None:
    """What went wrong for the reader's user, if anything did."""
    if case.get("result") == "loud" and case["group"] != "failing":
        return "throws"
    return {"silent": case.get("reason"), "crash": "crashes", "timeout": "hangs"}.get(case.get("result", ""))


def impact(reports: list[Report]) -> str:
    found: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for report in reports:
        # Where a rule has several cases, a silent result comes last and so is the one that stays.
        for case in sorted(report["cases"], key=lambda case: case.get("result") == "silent"):
            scenario, *traits = case["id"].split("/")[1].split(".")
            plain = case["group"] == "legal" and scenario in ("text", "events")
            causes = case["rules"] or (traits if plain else [])
            if len(traits) == 1 and len(causes) == 1 and (what := effect(case)):
                # A rule that covers many members was measured on one of them.
                broad = causes[0].split("/")[-1].startswith(("member-", "metadata-"))
                found[case["dialect"]][causes[0]][title(report)] = f"{what} on `{traits[0]}`" if broad else what
    dialects = {
        dialect: {cause: [{"reader": r, "effect": e} for r, e in causes[cause].items()] for cause in sorted(causes)}
        for dialect, causes in sorted(found.items())
    }
    return json.dumps({"dialects": dialects}, indent=1) + "\n"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def summary(report: Report) -> list[str]:
    judged = [case for case in report["cases"] if case["verdict"] != "skip"]
    total, passed = (
        Counter(c["group"] for c in judged if c["verdict"] in kept) for kept in (("pass", "fail"), ("pass",))
    )
    counts = [f"{passed[group]}/{total[group]}" for group in ("legal", "failing", "quirk")]
    failed = sorted((c for c in judged if c["verdict"] == "fail"), key=lambda c: (c["result"] != "silent", c["cause"]))
    causes = {f"`{case['cause'].split('/')[1]}`": None for case in failed}
    silent = sum(case["result"] == "silent" for case in judged)
    return [title(report), judged[0]["dialect"], *counts, str(silent), ", ".join(causes)]


def cell(report: Report, name: str) -> str:
    case = next(case for case in report["cases"] if case["id"] == f"openai-chat/{name}")
    if case["verdict"] == "skip":
        return "n/a"
    return f"**{effect(case) or case['reason']}**" if case["verdict"] == "fail" else effect(case) or "ok"


def page(reports: list[Report]) -> str:
    chat = [report for report in reports[: len(PINNED)] if report["cases"][0]["dialect"] == "openai-chat"]
    header = ["reader", "dialect", "legal", "failing", "quirk", "silent", "causes of its failures"]
    side_by_side = [[f"`{name}`", *(cell(report, name) for report in chat)] for name in SHOWN]
    return (
        f"{INTRODUCTION}\n{table(header, [summary(report) for report in reports])}\n## Chat readers side by side\n\n"
        "Bold is a failure. Throwing on a quirk passes. An iterator does not assemble tool calls, so those are n/a.\n\n"
        + table(["case", *map(title, chat)], side_by_side)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--reports", type=Path, default=Path(tempfile.gettempdir()) / "streamcert-readers")
    options = parser.parse_args()
    subprocess.run(["cargo", "build", "-q"], cwd=ROOT, check=True)
    subprocess.run(["cargo", "build", "-q", "--locked"], cwd=ROOT / "adapters/rust", check=True)
    reports = [run(command) for command in PINNED + UNPINNED]
    options.reports.mkdir(parents=True, exist_ok=True)
    for report in reports:
        (options.reports / f"{'-'.join(report['subject'].split()[:-1])}.json").write_text(json.dumps(report))
    measured, stored = impact(reports[: len(PINNED)]), ROOT / "spec/impact.json"
    if not options.check:
        stored.write_text(measured)
        (ROOT / "docs/reader-matrix.md").write_text(page(reports))
    elif measured != stored.read_text():
        sys.exit("spec/impact.json is not what the readers do; run adapters/matrix.py")


if __name__ == "__main__":
    main()
