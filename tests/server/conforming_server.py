"""The tools that the official conformance scenarios call by name, to stand behind the gateway."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import (
    AudioContent,
    ElicitRequest,
    ElicitRequestFormParams,
    EmbeddedResource,
    ImageContent,
    InputRequiredResult,
    TextResourceContents,
)
from pydantic import BaseModel

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="

IMAGE = ImageContent(data=PIXEL, mime_type="image/png")
RESOURCE = EmbeddedResource(resource=TextResourceContents(uri="test://n", mime_type="text/plain", text="Hi"))

server = MCPServer("conforming", log_level="ERROR")


class Person(BaseModel):
    username: str
    email: str


@server.tool()
def test_simple_text() -> str:
    """Gives text."""
    return "This is a simple text response for testing."


@server.tool()
def test_image_content():
    """Gives an image."""
    return IMAGE


@server.tool()
def test_audio_content():
    """Gives a sound."""
    return AudioContent(data="UklGRg==", mime_type="audio/wav")


@server.tool()
def test_embedded_resource():
    """Gives a resource."""
    return RESOURCE


@server.tool()
def test_multiple_content_types():
    """Gives one of each."""
    return ["Some of each:", IMAGE, RESOURCE]


@server.tool()
def test_error_handling() -> str:
    """Fails."""
    raise ToolError("This tool intentionally returns an error for testing")


@server.tool()
def test_elicitation(message: str, ctx: Context):
    """Asks the person."""
    if ctx.input_responses:
        return f"User response: {ctx.input_responses['who']}"
    form = ElicitRequestFormParams(message=message, requested_schema=Person.model_json_schema())
    return InputRequiredResult(input_requests={"who": ElicitRequest(params=form)})


if __name__ == "__main__":
    server.run()
