"""What datamodel-code-generator and json-schema-to-typescript make of `spec/`. It needs `.ci/python/codegen.txt`."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import pytest
from datamodel_code_generator.__main__ import main as datamodel_codegen
from jsonschema import Draft202012Validator
from pydantic import BaseModel, RootModel, ValidationError

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NODE_TOOLS = ROOT / "packages/npm/node_modules/.bin"
SCHEMAS = sorted(path.name.removesuffix(".schema.json") for path in ROOT.glob("spec/*.schema.json"))
CLOSED = [name for name in SCHEMAS if name.endswith("-closed")]
# The events of `sse` are not JSON, and those on Bedrock are in binary frames.
DIALECTS = sorted({path.name for path in ROOT.glob("fixtures/*/")} - {"sse", "bedrock", "bedrock-anthropic"})
OF_EVENTS = [name for name in SCHEMAS if name.removesuffix("-closed") in DIALECTS]


def path_of(name: str) -> Path:
    return ROOT / f"spec/{name}.schema.json"


def numbered(names: list[str]) -> list[str]:
    assert names
    return [name for name in names if name[-1].isdigit()]


@cache
def python_types(name: str) -> ModuleType:
    with TemporaryDirectory() as folder:
        source = Path(folder, "types.py")
        words = ["--input", str(path_of(name)), "--input-file-type", "jsonschema", "--output", str(source)]
        assert datamodel_codegen([*words, "--output-model-type", "pydantic_v2.BaseModel"]) == 0
        spec = importlib.util.spec_from_file_location(f"types_of_{name.replace('-', '_')}", source)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


def load(name: str, event: dict[str, Any]) -> BaseModel:
    """The event as an object of its own class."""
    root = name.removesuffix("-closed").title().replace("-", "") + "Event"
    loaded: BaseModel = getattr(python_types(name), root).model_validate(event)
    return loaded.root if isinstance(loaded, RootModel) else loaded


def events_in(body: Path) -> list[dict[str, Any]]:
    lines = (line.removeprefix(b"data: ") for line in body.read_bytes().split(b"\n"))
    return [json.loads(line) for line in lines if line.startswith(b"{")]


def events_of(dialect: str) -> Iterator[dict[str, Any]]:
    """Those of each scenario that is streamed, with no fault and no other framing."""
    for body in ROOT.glob(f"fixtures/{dialect}/*"):
        if body.suffix != ".json" and "." not in body.stem and not body.stem.startswith("refused-"):
            yield from events_in(body)


@pytest.fixture(scope="module")
def typescript(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with the types of every schema."""
    folder = tmp_path_factory.mktemp("typescript")
    subprocess.run([NODE_TOOLS / "json2ts", "--input", "spec/*.schema.json", "--output", folder], cwd=ROOT, check=True)
    return folder


@pytest.mark.parametrize("name", SCHEMAS)
def test_no_python_class_is_numbered(name: str) -> None:
    assert numbered([key for key, value in vars(python_types(name)).items() if isinstance(value, type)]) == []


@pytest.mark.parametrize("name", SCHEMAS)
def test_no_typescript_type_is_numbered(name: str, typescript: Path) -> None:
    source = (typescript / f"{name}.schema.d.ts").read_text()
    assert numbered(re.findall(r"^export (?:interface|type) (\w+)", source, re.MULTILINE)) == []


def test_typescript_narrows_an_event_by_its_type(typescript: Path) -> None:
    shutil.copy(HERE / "narrowing.ts", typescript)
    options = ["--noEmit", "--strict", "--target", "es2023", "--module", "preserve"]
    subprocess.run([NODE_TOOLS / "tsc", *options, *typescript.glob("*.ts")], cwd=typescript, check=True)


@pytest.mark.parametrize("name", OF_EVENTS)
def test_python_loads_each_event_of_the_fixtures_as_its_own_class(name: str) -> None:
    events = list(events_of(name.removesuffix("-closed")))
    assert events
    for event in events:
        loaded = load(name, event)
        assert type(loaded).__name__ != "UnknownEvent", event
        assert getattr(loaded, "type", None) == event.get("type")


@pytest.mark.parametrize("name", ["openai-responses", "openai-responses-closed"])
def test_an_item_has_one_class_in_every_event(name: str) -> None:
    events = {event["type"]: load(name, event) for event in events_in(ROOT / "fixtures/openai-responses/tool-call.sse")}
    added, done = (vars(events[f"response.output_item.{step}"])["item"] for step in ["added", "done"])
    final = vars(events["response.completed"])["response"].output[-1]
    assert {type(item.root) for item in [added, done, final]} == {python_types(name).FunctionCallItem}


def test_only_the_open_classes_take_a_later_type() -> None:
    assert type(load("anthropic", {"type": "later"})).__name__ == "UnknownEvent"
    with pytest.raises(ValidationError):
        load("anthropic-closed", {"type": "later"})


@pytest.mark.parametrize("name", CLOSED)
def test_a_closed_schema_is_valid_and_has_no_catch_all(name: str) -> None:
    text = path_of(name).read_text()
    Draft202012Validator.check_schema(json.loads(text))
    assert '"not"' not in text
    assert set(re.findall(r'"#/\$defs/(\w+)"', text)) == set(json.loads(text)["$defs"])
