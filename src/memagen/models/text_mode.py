"""Tool calling in plain text, for an endpoint that refuses `tools`."""

from collections.abc import Iterator, Sequence

from memagen.core.messages import AssistantMessage, Message, ResultMessage, ToolSpec, UserMessage
from memagen.models.examples import Example, examples_for
from memagen.models.progress import outstanding, unlisted
from memagen.models.wire import Turn, to_json
from memagen.parsing.signature import signature

TEMPERATURE = 0.0
"""For a local model. Nothing constrains a call in text, and servers default to a heat meant for prose."""

LISTING = "Workspace files:\n"
"""Heads the last part of a system prompt, when that lists the workspace."""

_ROOMY_WINDOW = 8_000

_INSTRUCTIONS = """\
Tools:
{tools}
Call one with <tool_call> as in the examples, then wait for its result. \
The examples come first, and their files are not real."""

_FAILED = "That call failed. Unless it was denied, try again now with a corrected tool call."
"""Without it, a small model takes any result for a success, and says that the work is done."""


def overhead_tokens(window: int) -> int:
    """The most that the examples and reminders add to a request, as `core.tokens` counts."""
    return 700 if window >= _ROOMY_WINDOW else 200


def framed(
    system: str, turns: Sequence[Turn], tools: Sequence[ToolSpec], must_call: bool, window: int
) -> tuple[str, list[Turn]]:
    """The system prompt and the turns, with the tools described and their use shown.

    The listing moves to the first real message. There it is not taken for the examples' files, and
    the start of the prompt is the same in every workspace, so a local server need not read it again.
    """
    system, heading, listing = system.rpartition(LISTING) if LISTING in system else (system, "", "")
    examples = examples_for(tools, turns[0].text if turns else "", listing, brief=window < _ROOMY_WINDOW)
    shown = [turn for example in examples for turn in _turns_of(example)]
    if heading:
        turns = [Turn("user", _opening(listing, turns[0].text), turns[0].images), *turns[1:]]
    described = _INSTRUCTIONS.format(tools="\n".join(map(_described, tools)))
    demand = "\nYou must call a tool in this reply." if must_call else ""
    return f"{system.rstrip()}\n{described}{demand}".lstrip(), [*shown, *turns]


def as_text(turn: Turn) -> Turn:
    """The same turn with its calls and results written out."""
    calls = [
        f"<tool_call>{to_json({'name': c.name, 'arguments': c.arguments})}</tool_call>" for c in turn.calls
    ]
    results = [_result(result) for result in turn.results]
    if any(result.failed for result in turn.results):
        results.append(_FAILED)
    return Turn(turn.role, "\n".join(filter(None, [*results, turn.text, *calls])), turn.images)


def _described(tool: ToolSpec) -> str:
    """A signature says all that a bare schema does, in a third of the tokens."""
    schema = to_json(tool.parameters)
    return f"{signature(tool)} {tool.description}" + (f"\n{schema}" if '"description"' in schema else "")


def _turns_of(example: Example) -> Iterator[Turn]:
    yield Turn("user", _opening(example.files, example.request))
    said: list[Message] = [UserMessage(example.request)]
    for call, text in example.steps:
        result = ResultMessage("", call.name, text)
        said += [AssistantMessage("", (call,)), result]
        yield as_text(Turn("assistant", "", calls=(call,)))
        yield as_text(Turn("user", outstanding(said), results=(result,)))
    yield Turn("assistant", example.answer)


def _opening(listing: str, request: str) -> str:
    if not listing:
        return request
    new = "".join(f"\n{name} (new)" for name in unlisted(request, listing))
    return f"{LISTING}{listing}{new}\n\n{request}"


def _result(result: ResultMessage) -> str:
    # A result must not be able to end its own block and go on in the person's voice.
    text = result.text.replace("</tool_response", "<\\/tool_response").removesuffix("\n")
    return f"<tool_response>\n{text}\n</tool_response>"
