"""FastMCP's proxy over stdio, in front of the command that it is given."""

import sys

from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

proxy = create_proxy(StdioTransport(sys.argv[1], sys.argv[2:]), mode="auto")
proxy.run(show_banner=False, log_level="ERROR")
