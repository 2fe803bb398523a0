"""An agent of Google's ADK with one tool: on A2A at `/`, and on ADK's own `/api/run_sse`.

Arguments: its port, and the model's.
"""

import os
import sys

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.cli.fast_api import get_fast_api_app
from google.adk.cli.utils.base_agent_loader import BaseAgentLoader


def get_weather(city: str) -> str:
    """Gives the weather in one city."""
    return f"4 degrees in {city}"


class Loader(BaseAgentLoader):
    def load_agent(self, agent_name):
        return agent

    def list_agents(self):
        return [agent.name]


port, model_port = map(int, sys.argv[1:])
os.environ |= {"GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{model_port}", "GOOGLE_API_KEY": "none"}
agent = Agent(name="helper", model="gemini-2.5-flash", tools=[get_weather])
app = to_a2a(agent, host="127.0.0.1", port=port)
api = get_fast_api_app(
    agents_dir=".", agent_loader=Loader(), web=False, auto_create_session=True, use_local_storage=False
)
app.mount("/api", api)
uvicorn.run(app, host="127.0.0.1", port=port, log_level="critical")
