"""The kit beside the official SDKs: what it finds in them, and whether both read and write the same."""

import json
import subprocess

import anthropic
import httpx
import openai
import pytest
from kit import KIT, ROOT, SHARED, Run, adapter, free_port, listening

CHAT_READERS = [
    adapter("openai-python/adapter.py"),
    adapter("openai-python/adapter.py", "helper"),
    adapter("openai-node/adapter.mjs"),
    adapter("openai-node/adapter.mjs", "helper"),
    adapter("ai-sdk/provider.mjs"),
]
# What each of those was measured to do, without this kit: ok, loud, silent, or - where it does not apply.
MEASURED = {
    "unicode.byte-by-byte": "ok ok ok ok ok",
    "text.crlf": "ok ok ok ok ok",
    "text.cr": "ok ok ok ok ok",
    "text.multi-line-data": "ok ok ok ok ok",
    "text.no-space": "ok ok ok ok ok",
    "text.comments": "ok ok ok ok ok",
    "text.event-message": "ok ok ok ok ok",
    "text.bom": "silent silent ok ok ok",
    "text.retry-block": "loud loud ok ok ok",
    "text.cut-between-events": "silent silent silent ok ok",
    "text.done-missing": "ok ok ok ok ok",
    "text.error-as-field": "silent silent silent ok ok",
    "error-after-content": "ok ok ok ok ok",
    "text.product-event": "loud ok loud loud loud",
    "text.content-number": "ok silent ok ok loud",
    "tool-call.tool-call-index-missing": "- loud - silent ok",
    "parallel-tool-calls.whole-calls-at-index-0": "- silent - silent ok",
    "tool-call.tool-call-header-repeated": "- silent - ok ok",
    "tool-call.tool-call-type-missing": "- ok - loud ok",
    "text.role-missing": "ok ok ok loud ok",
    "text.finish-reason-missing": "ok ok ok loud loud",
}
ASSEMBLERS = {
    "openai-chat": adapter("openai-python/adapter.py", "helper"),
    "anthropic": adapter("anthropic-python/adapter.py"),
    "openai-responses": adapter("openai-python/responses.py"),
    "gemini": adapter("google-genai-python/adapter.py"),
}
OTHER_READERS = [
    adapter("openai-node/adapter.mjs", "helper", "7"),
    adapter("openai-node/responses.mjs"),
    adapter("openai-node/responses.mjs", "7"),
    adapter("anthropic-python/adapter.py", "beta"),
    adapter("anthropic-node/adapter.mjs"),
    adapter("anthropic-node/adapter.mjs", "beta"),
    adapter("google-genai-node/adapter.mjs"),
    adapter("google-genai-python/interactions.py"),
    adapter("google-genai-node/interactions.mjs"),
    adapter("ai-sdk/interactions.mjs"),
    adapter("anthropic-python/adapter.py", "bedrock"),
    adapter("anthropic-node/adapter.mjs", "bedrock"),
    adapter("ollama-node/adapter.mjs"),
    adapter("bedrock-python/adapter.py"),
    adapter("bedrock-node/adapter.mjs"),
    adapter("ai-sdk/ui.mjs"),
    adapter("ai-sdk/ui.mjs", "7"),
    adapter("ag-ui-client/adapter.mjs"),
    adapter("workers-ai-provider/adapter.mjs"),
    adapter("workers-ai-provider/adapter.mjs", "4"),
]
# The recordings that the kit reads otherwise than the SDK does, and why.
KNOWN_DISAGREEMENTS = {
    "openai-chat": {
        "api.mistral.ai/3a2792c40b.sse": "`content` is an array, and the SDK loses the text that comes in one",
        "api.mistral.ai/bbb02e6532.sse": "`content` is an array, and the SDK loses the text that comes in one",
    },
    "openai-responses": {
        "bedrock-mantle.<aws_region>.api.aws/28c539ef86.sse": "an item's first part has index 1, and the SDK throws",
    },
}


def recording(case):
    return "/".join(case["id"].split("/")[-2:])


def results(run):
    return {
        name: {"correct": "ok", None: "-"}.get(case.get("result"), case.get("result"))
        for name, case in run.cases.items()
    }


@pytest.mark.parametrize("column", range(len(CHAT_READERS)))
def test_the_kit_finds_what_was_measured_without_it(column):
    found = results(Run("reader", *CHAT_READERS[column]))
    assert {name: found[f"openai-chat/{name}"] for name in MEASURED} == {
        n: row.split()[column] for n, row in MEASURED.items()
    }


@pytest.mark.slow
def test_ten_runs_give_the_same_verdicts():
    first, *others = (results(Run("reader", *CHAT_READERS[1])) for _ in range(10))
    assert len(first) > 200
    assert others == [first] * 9


@pytest.mark.parametrize("reader", [*ASSEMBLERS.values(), *OTHER_READERS], ids=lambda r: r[2].parent.name)
def test_an_official_reader_accepts_every_canonical_fixture(reader):
    run = Run("reader", "--exclude", "*.*", *reader)
    legal = [case["verdict"] for case in run.cases.values() if case["group"] == "legal"]
    assert ("fail" in legal, legal.count("pass") >= 8) == (False, True), run


def test_ollamas_python_client_fails_only_on_separators_that_are_no_line_ends():
    run = Run("reader", "--exclude", "*.*", *adapter("ollama-python/adapter.py"))
    assert (run.having("fail"), len(run.having("pass")) >= 8) == ({"ollama/unicode"}, True), run


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared material is absent")
@pytest.mark.parametrize("dialect", ASSEMBLERS)
def test_a_recording_reads_as_the_official_sdk_assembles_it(tmp_path, dialect):
    checked = {}
    for number, (path, case) in enumerate(Run("check", SHARED / "recordings" / dialect).cases.items()):
        checked[f"{dialect}/{number}"] = case
        (tmp_path / f"{number}.sse").symlink_to(path)
        fixture = {"format_version": 1, "dialect": dialect, "group": "quirk", "transcript": {}}
        (tmp_path / f"{number}.json").write_text(json.dumps(fixture))
    assembled = Run("reader", "--fixtures", tmp_path, *ASSEMBLERS[dialect]).cases
    if dialect == "openai-chat":
        # The helper throws on an extension that is a list, such as `annotations`. The iterator still gives the text.
        iterated = Run("reader", "--fixtures", tmp_path, *CHAT_READERS[0]).cases
        assembled = {n: c if c["transcript"]["outcome"] == "complete" else iterated[n] for n, c in assembled.items()}

    def meaning(case):
        turn = case["transcript"]
        text = turn["text"] if len(turn["text"].encode()) <= 4096 else f"({len(turn['text'].encode())} bytes)"
        return turn["outcome"] == "complete" and (
            text.rpartition("… ")[2],
            [(c["name"], c["input"]) for c in turn["tool_calls"]],
        )

    differing = {recording(case) for name, case in checked.items() if meaning(case) != meaning(assembled[name])}
    assert differing == KNOWN_DISAGREEMENTS.get(dialect, {}).keys()
    print(f"{len(checked) - len(differing)} of {len(checked)} agree")


def test_the_ag_ui_encoder_passes_the_checker():
    written = subprocess.check_output(["node", ROOT / "evidence/writers/ag-ui.mjs"], text=True)
    case = Run("check", "-", input=written).cases["-"]
    assert (case["dialect"], case["findings"], case["transcript"]["text"]) == ("ag-ui", [], "It is\n\ncold 🌞")
    assert case["transcript"]["tool_calls"] == [{"id": "call", "name": "weather", "input": {"city": "Tromsø"}}]


def test_the_ai_sdk_writer_passes_as_a_gateway(tmp_path):
    port, upstream = free_port(), free_port()
    (tmp_path / "config.toml").write_text('app.tool = { name = "weather", input = { city = "Oslo" } }')
    with listening(
        port, "node", ROOT / "evidence/writers/ai-sdk-server.mjs", port, f"http://127.0.0.1:{upstream}/v1"
    ) as url:
        run = Run("server", url, "-d", "vercel-ui", "--upstream", upstream, "--config", tmp_path / "config.toml")
    assert (run.status, run.rules(), len(run.having("pass")) > 40) == (0, set(), True), run


def test_a_scripted_model_answers_an_sdk_and_keeps_its_requests(tmp_path):

    script = {"responses": [{"case": "tool-call"}, {"scenario": {"parts": [{"text": ["Cold ", "today."]}]}}]}
    (tmp_path / "script.json").write_text(json.dumps(script))
    port, ask = free_port(), {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Weather?"}]}
    with listening(port, KIT, "serve", "--listen", port, "--scenario", tmp_path / "script.json") as url:
        first = openai.OpenAI(base_url=f"{url}/v1", api_key="none").chat.completions.create(**ask)
        with anthropic.Anthropic(base_url=url, api_key="none").messages.stream(**ask) as stream:
            assert stream.get_final_text() == "Cold today."
        calls = httpx.get(f"{url}/_streamcert/requests", trust_env=False).json()
    assert first.choices[0].message.tool_calls[0].function.name == "get_weather"
    assert [(call["dialect"], call["stream"], call["body"]["messages"]) for call in calls] == [
        ("openai-chat", False, ask["messages"]),
        ("anthropic", True, ask["messages"]),
    ]
