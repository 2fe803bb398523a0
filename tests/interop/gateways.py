"""Real gateways in front of the scripted model. Run as a program, it writes the gateway matrix.

LITELLM, CCR, ROSETTA and CODEX_RELAY name the commands of LiteLLM, claude-code-router, llm-rosetta and codex-relay.
"""

import json
import os
import secrets
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from kit import ROOT, Run, free_port, listening

CHAT, ANTHROPIC, RESPONSES, GEMINI = "openai-chat", "anthropic", "openai-responses", "gemini"
OLLAMA, BEDROCK, INTERACTIONS, INVOKE = "ollama", "bedrock", "gemini-interactions", "bedrock-anthropic"
LITELLM, ROUTER = "LiteLLM 1.108.22", "claude-code-router 1.0.73"
ROSETTA, RELAY = "llm-rosetta 0.13.0", "codex-relay 0.5.8"
KNOWN_TO_CODEX = "gpt-5.5"
PAGE = ROOT / "docs/gateway-matrix.md"
UPSTREAM_KEY = "upstream-key-0123456789"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

# For each upstream, a model that LiteLLM knows to reason, and what follows the host in its base URL.
MODELS = {
    CHAT: ("hosted_vllm/demo-model", "/v1"),
    ANTHROPIC: ("anthropic/claude-sonnet-4-5", ""),
    RESPONSES: ("openai/responses/gpt-5.1", "/v1"),
    GEMINI: ("gemini/gemini-3-pro-preview", "/v1beta"),
    OLLAMA: ("ollama_chat/gpt-oss", ""),
    BEDROCK: ("bedrock/converse/us.anthropic.claude-sonnet-4-5-20250929-v1:0", ""),
}
CLAUDE_ON_BEDROCK = ("bedrock/invoke/us.anthropic.claude-sonnet-4-5-20250929-v1:0", "")


class Route(NamedTuple):
    gateway: str
    front: str
    behind: str


class Gateway(NamedTuple):
    """One that is running. Each upstream's dialect is the name of a model, and so is `gpt-5.5`, for chat."""

    url: str
    upstream: int
    key: str = "none"

    def run(self, model, *words):
        key = ["-H", f"Authorization: Bearer {self.key}"] * (self.key != "none")
        return Run("server", self.url, "-m", model, "--upstream", self.upstream, *key, *words)


@contextmanager
def litellm(folder):
    port, upstream, key = free_port(), free_port(), f"sk-{secrets.token_hex(32)}"
    models = []
    for name, (model, base) in (MODELS | {KNOWN_TO_CODEX: MODELS[CHAT], INVOKE: CLAUDE_ON_BEDROCK}).items():
        settings = {"model": model, "api_base": f"http://127.0.0.1:{upstream}{base}", "api_key": UPSTREAM_KEY}
        if name in (CHAT, KNOWN_TO_CODEX):
            settings["use_chat_completions_api"] = True
        if name in (BEDROCK, INVOKE):
            settings |= {"aws_region_name": "us-east-1", "aws_access_key_id": "none", "aws_secret_access_key": "none"}
        models.append({"model_name": name, "litellm_params": settings})
    config = folder / "config.yaml"
    config.write_text(
        json.dumps({"model_list": models, "router_settings": {"num_retries": 0, "disable_cooldowns": True}})
    )
    command = [os.environ.get("LITELLM", "litellm"), "--config", config, "--host", "127.0.0.1", "--port", port]
    env = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": key}
    # Left alone, it may ask the default Ollama about a model, and the machine's metadata service for credentials.
    env |= {"OLLAMA_API_BASE": f"http://127.0.0.1:{upstream}", "AWS_EC2_METADATA_DISABLED": "true"}
    # To count tokens, it may ask a vendor or fetch a tokenizer.
    env |= {"HTTPS_PROXY": f"http://127.0.0.1:{free_port()}", "HF_HUB_OFFLINE": "1"}
    with listening(port, *command, env=env, **QUIET) as url:
        yield Gateway(url, upstream, key)


@contextmanager
def router(folder):
    port, upstream = free_port(), free_port()
    endpoint = f"http://127.0.0.1:{upstream}/v1/chat/completions"
    provider = {"name": "kit", "api_base_url": endpoint, "api_key": UPSTREAM_KEY, "models": ["demo"]}
    config = {
        "HOST": "127.0.0.1",
        "PORT": port,
        "LOG": False,
        "Providers": [provider],
        "Router": {"default": "kit,demo"},
    }
    (folder / ".claude-code-router").mkdir()
    (folder / ".claude-code-router/config.json").write_text(json.dumps(config))
    env = {**os.environ, "HOME": str(folder), "TMPDIR": str(folder)}
    with listening(port, os.environ.get("CCR", "ccr"), "start", env=env, **QUIET) as url:
        yield Gateway(url, upstream)


@contextmanager
def rosetta(folder):
    port, upstream = free_port(), free_port()
    kinds = {CHAT: ("openai_chat", "/v1"), ANTHROPIC: ("anthropic", "")}
    models = {CHAT: CHAT, ANTHROPIC: ANTHROPIC, KNOWN_TO_CODEX: CHAT}
    capabilities = ["text", "vision", "tools", "reasoning"]
    config = {
        "providers": {
            name: {"type": kind, "api_key": UPSTREAM_KEY, "base_url": f"http://127.0.0.1:{upstream}{base}"}
            for name, (kind, base) in kinds.items()
        },
        "models": {name: {"provider": provider, "capabilities": capabilities} for name, provider in models.items()},
        "server": {"host": "127.0.0.1", "port": port, "open_on_no_keys": True},
    }
    (folder / "rosetta.jsonc").write_text(json.dumps(config))
    command = [os.environ.get("ROSETTA", "llm-rosetta-gateway"), "--config", folder / "rosetta.jsonc"]
    with listening(port, *command, "--data-dir", folder / "rosetta", **QUIET) as url:
        yield Gateway(url, upstream)


@contextmanager
def relay(folder):
    port, upstream = free_port(), free_port()
    settings = ["--port", port, "--upstream", f"http://127.0.0.1:{upstream}/v1", "--api-key", UPSTREAM_KEY]
    with listening(port, os.environ.get("CODEX_RELAY", "codex-relay"), *settings, cwd=folder, **QUIET) as url:
        yield Gateway(url, upstream)


STARTERS = {ROUTER: router, RELAY: relay, ROSETTA: rosetta, LITELLM: litellm}
ROUTES = [
    Route(ROUTER, ANTHROPIC, CHAT),
    Route(RELAY, RESPONSES, CHAT),
    Route(ROSETTA, ANTHROPIC, CHAT),
    Route(ROSETTA, RESPONSES, CHAT),
    Route(ROSETTA, CHAT, ANTHROPIC),
    *(Route(LITELLM, front, behind) for front in (CHAT, ANTHROPIC, RESPONSES) for behind in MODELS),
    Route(LITELLM, ANTHROPIC, INVOKE),
    Route(LITELLM, INTERACTIONS, CHAT),
]


def certify_all(folder):
    runs = {}
    for name, start in STARTERS.items():
        with start(folder) as gateway:
            runs |= {route: gateway.run(route.behind, "-d", route.front) for route in ROUTES if route.gateway == name}
    return runs


def table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def findings(run):
    """The probes in which each rule was broken, the errors first."""
    probes = {}
    for name in run.cases:
        for finding in run.findings(name):
            probes.setdefault((finding["severity"], finding["rule"]), []).append(f"`{name}`")
    rows = [["severity", "rule", "probes"]]
    for (severity, rule), names in sorted(probes.items()):
        rows.append([severity, f"`{rule}`", ", ".join(names) if len(names) <= 6 else "more than six"])
    return table(rows)


def summary(runs):
    groups = {"request": "request-", "next turn": "next-turn", "agent": "agent-", "all": ""}
    rows = [["gateway", "client", "upstream", *groups]]
    for route, run in runs.items():
        judged, failed = run.having("pass", "warn", "fail"), run.having("fail")
        counts = [
            [sum(name.startswith(start) for name in names) for names in (failed, judged)] for start in groups.values()
        ]
        rows.append(
            [route.gateway, f"`{route.front}`", f"`{route.behind}`", *(f"{bad} of {all}" for bad, all in counts)]
        )
    return table(rows)


def page(runs):
    sections = [
        "# Gateway matrix",
        "`python tests/interop/gateways.py` writes this page from one default `server --upstream` run for each row,\n"
        "and has the gateways' settings. A cell counts the probes that fail, of those that were not skipped. A fault\n"
        "that every response has fails only `text`, so read the rules below too.",
        summary(runs),
    ]
    for route, run in runs.items():
        sections += [f"## {route.gateway}: `{route.front}` to `{route.behind}`", findings(run)]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(page(certify_all(Path(scratch))))
