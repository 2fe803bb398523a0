"""Seeds with every event, step, delta and member of the types of Gemini's Interactions."""

from collections.abc import Iterator

from examples import Examples, full, least
from seeds import Seed
from shapes import Shape
from streams import DONE, Event, Json

CREATED = {"event_type": "interaction.created", "interaction": {"id": "v1_1", "status": "in_progress"}}
OUTPUT = {"type": "model_output"}
TEXT = {"type": "text", "text": "Cold."}
# The step in which a delta comes, where that is neither the model's output nor of the delta's own type.
STEP_OF = {"thought_summary": "thought", "thought_signature": "thought", "arguments_delta": "function_call"}


def seed(name: str, *events: Json) -> Seed:
    return Seed(f"written/{name}", [*(Event(data["event_type"], data) for data in events), Event("done", DONE)])


def completed(status: str = "completed") -> Json:
    return {"event_type": "interaction.completed", "interaction": {"id": "v1_1", "status": status}}


def streamed(step: Json, *deltas: Json) -> list[Json]:
    """The events that build a step."""
    return [
        {"event_type": "step.start", "index": 0, "step": step},
        *({"event_type": "step.delta", "index": 0, "delta": delta} for delta in deltas),
        {"event_type": "step.stop", "index": 0},
    ]


def of_one_step(name: str, step: Json, *deltas: Json) -> Seed:
    status = "requires_action" if step["type"] == "function_call" else "completed"
    return seed(name, CREATED, *streamed(step, *deltas), completed(status))


def seeds(shape: Shape) -> Iterator[Seed]:
    events = {each.tags["event_type"]: each for each in shape.alternatives()}
    steps = events["step.start"].members["step"]
    examples = Examples()
    for number, step in enumerate(examples.of(steps)):
        yield of_one_step(f"{step['type']}-{number}", step)
    empty = {each.tags["type"]: least(each) for each in steps.alternatives()}
    empty["function_call"]["arguments"] = {}
    for number, delta in enumerate(examples.of(events["step.delta"].members["delta"])):
        tag = delta["type"]
        if tag == "arguments_delta":
            delta["arguments"] = '{"city":"Oslo"}'
        yield of_one_step(f"{tag}-delta-{number}", empty.get(STEP_OF.get(tag, tag), OUTPUT), delta)

    start, delta, stop = streamed(OUTPUT, TEXT)
    update = {"event_type": "interaction.status_update", "status": "in_progress"}
    plain: list[Json] = [CREATED, update, start, delta, stop, completed()]
    yield seed("members", *(full(events[event["event_type"]], **event) for event in plain))
    last = full(events["interaction.completed"])
    last["interaction"] |= {"status": "completed", "steps": [OUTPUT | {"content": [TEXT]}]}
    yield seed("interaction", CREATED, start, delta, stop, last)
    yield seed("error", CREATED, start, delta, full(events["error"]))
