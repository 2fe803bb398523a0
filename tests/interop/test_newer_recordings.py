"""Real bodies of Gemini's Interactions and of Claude on Bedrock, beside what the official SDKs read from them."""

import json
from pathlib import Path
from typing import Any

import pytest
from kit import SHARED, Run, adapter

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared material is absent")
FOLDERS = {"gemini-interactions": "gemini-interactions", "bedrock-anthropic": "bedrock-invoke"}
# It is of Amazon's Nova, which has the same frames and events of its own.
OTHER_MODEL = SHARED / "newer-recordings/bedrock-invoke/4d8a076a9a.eventstream"
READERS = {
    "google-genai-python": ("gemini-interactions", adapter("google-genai-python/interactions.py")),
    "google-genai-node": ("gemini-interactions", adapter("google-genai-node/interactions.mjs")),
    "anthropic-python": ("bedrock-anthropic", adapter("anthropic-python/adapter.py", "bedrock")),
    "anthropic-node": ("bedrock-anthropic", adapter("anthropic-node/adapter.mjs", "bedrock")),
}
COMPARED = ("outcome", "text", "reasoning", "tool_calls", "signatures", "finish_raw")


def recordings(dialect: str) -> list[Path]:
    paths = sorted(set((SHARED / "newer-recordings" / FOLDERS[dialect]).iterdir()) - {OTHER_MODEL})
    assert paths
    return paths


def meaning(case: dict[str, Any]) -> dict[str, Any]:
    turn = case["transcript"]
    assert turn["text"] or turn["tool_calls"], case
    counts = [turn["usage"][name] for name in ("input_tokens", "output_tokens")]
    return {name: turn.get(name) for name in COMPARED} | {"usage": counts}


@pytest.mark.parametrize("dialect", FOLDERS)
def test_every_recording_is_detected_and_has_no_error(dialect: str) -> None:
    paths = recordings(dialect)
    run = Run("check", *paths)
    assert (run.status, run.rules(severity="error")) == (0, set()), run
    assert [case["dialect"] for case in run.cases.values()] == [dialect] * len(paths)


def test_another_models_chunks_are_not_judged_as_claudes() -> None:
    [case] = Run("check", OTHER_MODEL).cases.values()
    assert (case["dialect"], case["verdict"]) == ("eventstream", "pass")


@pytest.mark.parametrize("reader", READERS)
def test_every_recording_reads_as_the_official_sdk_reads_it(tmp_path: Path, reader: str) -> None:
    dialect, command = READERS[reader]
    paths = recordings(dialect)
    for path in paths:
        (tmp_path / path.name).symlink_to(path)
        fixture = {"format_version": 1, "dialect": dialect, "group": "quirk", "transcript": {}}
        (tmp_path / f"{path.stem}.json").write_text(json.dumps(fixture))
    checked = Run("check", *paths).cases
    read = Run("reader", "--fixtures", tmp_path, *command).cases
    for path in paths:
        assert meaning(checked[str(path)]) == meaning(read[f"{dialect}/{path.stem}"]), path.name
