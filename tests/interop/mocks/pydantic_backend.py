"""A real pydantic-ai agent, served by its own adapters at /ag-ui and /vercel-ui.

    python pydantic_backend.py PORT UPSTREAM_URL

`?fault=NAME` spoils what the adapter reads or writes, as a faulty backend would.
"""

import json
import sys

import uvicorn
from pydantic_ai import Agent, CallDeferred, DeferredToolRequests, ModelRetry
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route

port, upstream = sys.argv[1:]
provider = OpenAIProvider(base_url=upstream, api_key="upstream-key-0123456789")
provider.client.max_retries = 0
agent = Agent(OpenAIChatModel("demo", provider=provider), output_type=[str, DeferredToolRequests])


@agent.tool_plain
def weather(city: str) -> str:
    return f"Cold in {city}."


@agent.tool_plain
def fail() -> str:
    raise ModelRetry("The station is down.")


@agent.tool_plain
def crash() -> str:
    raise RuntimeError("The station is gone.")


@agent.tool_plain(requires_approval=True)
def book(city: str) -> str:
    return f"Booked in {city}."


@agent.tool_plain
def locate() -> str:
    raise CallDeferred


def spoil(body, fault):
    messages = body["messages"]
    if fault == "only-last-message":
        body["messages"] = messages[-1:]
    if fault == "result-dropped":
        for item in [*messages, *messages[-1].get("parts", [])]:
            if "toolCallId" in item:
                item["content" if "role" in item else "output"] = "nothing"
    text = json.dumps(body)
    return text.replace('"approved": false', '"approved": true') if fault == "always-approves" else text


async def answer(request):
    if fault := request.query_params.get("fault"):
        body = spoil(await request.json(), fault).encode()

        async def receive():
            return {"type": "http.request", "body": body}

        request = Request(request.scope, receive)
    if request.url.path == "/ag-ui":
        response = await AGUIAdapter.dispatch_request(request, agent=agent)
    else:
        response = await VercelAIAdapter.dispatch_request(request, agent=agent, sdk_version=6)
    if fault == "results-hidden":
        events = response.body_iterator
        response.body_iterator = (e async for e in events if "TOOL_CALL_RESULT" not in e and "tool-output" not in e)
    return response


app = Starlette(routes=[Route(path, answer, methods=["POST"]) for path in ("/ag-ui", "/vercel-ui")])
uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="critical")
