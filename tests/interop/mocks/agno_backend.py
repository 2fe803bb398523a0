"""An Agno agent with one tool, in its AgentOS. Arguments: its port, and the model's."""

import sys

import uvicorn
from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.os import AgentOS


def get_weather(city: str) -> str:
    """Gives the weather in one city."""
    return f"4 degrees in {city}"


port, model_port = map(int, sys.argv[1:])
model = OpenAIChat(id="scripted", base_url=f"http://127.0.0.1:{model_port}/v1", api_key="none", max_retries=0)
agent = Agent(id="helper", model=model, tools=[get_weather], telemetry=False)
uvicorn.run(AgentOS(agents=[agent], telemetry=False).get_app(), host="127.0.0.1", port=port, log_level="critical")
