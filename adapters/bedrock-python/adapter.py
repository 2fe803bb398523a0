"""boto3, through `converse_stream()`. It hands on each event, and the caller puts the blocks together."""

import base64
import json
import os
import sys
from contextlib import closing
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

Turn = dict[str, Any]
INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
session = boto3.Session(aws_access_key_id="none", aws_secret_access_key="none", region_name="us-east-1")
config = Config(retries={"total_max_attempts": 1}, signature_version="v4")


def add_delta(turn: Turn, calls: dict[int, Turn], index: int, delta: dict[str, Any]) -> None:
    reasoning = delta.get("reasoningContent", {})
    turn["text"] += delta.get("text", "")
    turn["reasoning"] += reasoning.get("text", "")
    if "signature" in reasoning:
        turn["signatures"].append(reasoning["signature"])
    if "redactedContent" in reasoning:
        turn["signatures"].append(base64.b64encode(reasoning["redactedContent"]).decode())
    if "toolUse" in delta:
        calls[index]["arguments"] += delta["toolUse"].get("input", "")


def read(url: str, turn: Turn, leave_early: bool) -> None:
    client = session.client("bedrock-runtime", endpoint_url=url, config=config)
    response = client.converse_stream(modelId="demo", messages=[{"role": "user", "content": [{"text": "Hello"}]}])
    calls: dict[int, Turn] = {}
    with closing(client), closing(response["stream"]) as stream:
        for event in stream:
            match event:
                case {"contentBlockStart": {"start": {"toolUse": use}} as start}:
                    call = {"id": use["toolUseId"], "name": use["name"], "type": use.get("type"), "arguments": ""}
                    calls[start["contentBlockIndex"]] = call
                case {"contentBlockDelta": block}:
                    add_delta(turn, calls, block.get("contentBlockIndex"), block["delta"])
                case {"messageStop": stop}:
                    turn["finish_raw"] = stop.get("stopReason")
                case {"metadata": {"usage": usage}}:
                    read_tokens = sum(usage.get(name, 0) for name in INPUT_COUNTS)
                    turn["usage"] = {"input_tokens": read_tokens, "output_tokens": usage["outputTokens"]}
            if leave_early and turn["text"]:
                return
    turn["tool_calls"] = [call for call in calls.values() if call["type"] != "server_tool_use"]


hello = {"protocol": 1, "name": "boto3", "version": boto3.__version__, "input": "url"}
reports = ["text", "reasoning", "tool_calls", "signatures", "finish", "usage", "error"]
print(json.dumps({**hello, "dialects": ["bedrock"], "reports": reports, "leaves_early": True}), flush=True)
for request in map(json.loads, sys.stdin):
    turn: Turn = {"outcome": "complete", "text": "", "reasoning": "", "tool_calls": [], "signatures": []}
    try:
        read(request["url"], turn, "leave_early" in request)
    except ClientError as error:
        turn.update(outcome="error", error={"code": error.response["Error"]["Code"]})
    except Exception as error:
        print(repr(error), file=sys.stderr)
        turn["outcome"] = "broken"
    print(json.dumps({"id": request["id"], "transcript": turn}), flush=True)
