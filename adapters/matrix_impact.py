"""spec/impact.json: which readers each rule or framing breaks."""

import json
from collections import defaultdict

from matrix_reports import Case, Report, effect, title

# These cover many members, so one case says little about the others. spec/breaks.json has them member by member.
BROAD_RULES = ("member-", "metadata-")


def sole_cause(case: Case) -> str | None:
    """The rule or the framing that a case shows, if it shows exactly one."""
    scenario, *traits = case["id"].split("/")[1].split(".")
    plain = case["group"] == "legal" and scenario in ("text", "events")
    causes = case["rules"] or (traits if plain else [])
    if len(traits) != 1 or len(causes) != 1 or causes[0].split("/")[-1].startswith(BROAD_RULES):
        return None
    return str(causes[0])


def impact(reports: list[Report]) -> str:
    found: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for report in reports:
        failed = {case["id"] for case in report["cases"] if case["verdict"] == "fail"}
        # Where a rule has several cases, a silent result comes last and so is the one that stays.
        for case in sorted(report["cases"], key=lambda case: case.get("result") == "silent"):
            # A reader that fails the scenario without the fault is no evidence about the fault.
            if case["id"].partition(".")[0] in failed:
                continue
            if (what := effect(case)) and (cause := sole_cause(case)):
                found[case["dialect"]][cause][title(report)] = what
    dialects = {
        dialect: {cause: [{"reader": r, "effect": e} for r, e in causes[cause].items()] for cause in sorted(causes)}
        for dialect, causes in sorted(found.items())
    }
    return json.dumps({"dialects": dialects}, indent=1) + "\n"
