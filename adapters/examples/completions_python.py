"""OpenAI's SDK for Python, through the legacy `completions.create`."""

import openai
from serving import ServerError, Turn, serve

CLIENT = openai.OpenAI(base_url="http://127.0.0.1", api_key="none", max_retries=0)


def read(url: str, turn: Turn) -> None:
    for chunk in CLIENT.with_options(base_url=url).completions.create(model="demo", prompt="Hello", stream=True):
        turn["text"] += "".join(choice.text for choice in chunk.choices or [])


def servers_error(error: Exception) -> ServerError | None:
    is_servers = not isinstance(error, openai.APIConnectionError)
    return {"code": error.code} if is_servers and isinstance(error, openai.APIError) else None


serve("openai", "openai-completions", ["text", "error"], read, servers_error)
