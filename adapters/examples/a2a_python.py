"""The A2A SDK for Python, through `send_message`. The SDK hands on events, and leaves it to its caller to join them."""

import asyncio
import ssl
from collections.abc import Iterable

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Message, Part, Role, SendMessageRequest, TaskState
from a2a.utils.errors import JSON_RPC_ERROR_CODE_MAP, A2AError
from serving import ServerError, Turn, serve

# A client would load the authorities anew for each case.
TLS = ssl.create_default_context()
FAILED = (TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_REJECTED, TaskState.TASK_STATE_CANCELED)


def text_of(parts: Iterable[Part]) -> str:
    return "".join(part.text for part in parts)


async def read(url: str, turn: Turn) -> None:
    interface = AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
    card = AgentCard(supported_interfaces=[interface], capabilities=AgentCapabilities(streaming=True))
    message = Message(message_id="1", role=Role.ROLE_USER, parts=[Part(text="Hello")])
    artifacts: dict[str, str] = {}
    async with httpx.AsyncClient(verify=TLS) as http:
        client = ClientFactory(ClientConfig(httpx_client=http)).create(card)
        async for event in client.send_message(SendMessageRequest(message=message)):
            if event.HasField("artifact_update"):
                artifact = event.artifact_update.artifact
                before = artifacts.get(artifact.artifact_id, "") if event.artifact_update.append else ""
                artifacts[artifact.artifact_id] = before + text_of(artifact.parts)
                turn["text"] = "".join(artifacts.values())
            if event.status_update.status.state in FAILED:
                turn["outcome"] = "error"


def servers_error(error: Exception) -> ServerError | None:
    """The SDK has a class for each known code of JSON-RPC, and one for all that goes wrong in the client."""
    if isinstance(error, A2AError) and type(error) in JSON_RPC_ERROR_CODE_MAP:
        return {"code": str(JSON_RPC_ERROR_CODE_MAP[type(error)])}
    return {} if str(error).startswith(("JSON-RPC Error", "HTTP Error")) else None


serve("a2a-sdk", "a2a", ["text", "error"], lambda url, turn: asyncio.run(read(url, turn)), servers_error)
