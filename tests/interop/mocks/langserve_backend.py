"""A LangServe app around a chat model. Arguments: its port, and the model's."""

import sys

import uvicorn
from fastapi import FastAPI
from langchain_openai import ChatOpenAI
from langserve import add_routes

port, model_port = map(int, sys.argv[1:])
url = f"http://127.0.0.1:{model_port}/v1"
app = FastAPI()
add_routes(app, ChatOpenAI(model="scripted", base_url=url, api_key="none", max_retries=0, stream_usage=True))
uvicorn.run(app, host="127.0.0.1", port=port, log_level="critical")
