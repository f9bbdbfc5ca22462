"""Real MCP servers and the conformance suite. Each function gives a command line.

The Python servers come with the dev extra. The others are installed on first use, outside the checkout.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

_SERVERS = ("server-everything@2026.8.31", "server-filesystem@2026.8.31")
_CONFORMANCE = ("conformance@0.1.16",)
_NODE = 22


def time_server():
    return [sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC"]


def git_server(repository):
    return [sys.executable, "-m", "mcp_server_git", "--repository", str(repository)]


def everything_server(*arguments):
    return [_program("node"), _script(_SERVERS, "mcp-server-everything"), *arguments]


def filesystem_server(folder):
    return [_program("node"), _script(_SERVERS, "mcp-server-filesystem"), str(folder)]


def conformance():
    return [_recent_node(), _script(_CONFORMANCE, "conformance")]


def _script(packages, name):
    specs = [f"@modelcontextprotocol/{package}" for package in packages]

    def install(folder):
        flags = ("--ignore-scripts", "--no-audit", "--no-fund")
        return [_program("npm"), "install", "--prefix", folder, *flags, *specs]

    return str(installed("+".join(packages), install) / "node_modules" / ".bin" / name)


def _recent_node():
    if node := shutil.which("node"):
        version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout
        if int(version.lstrip("v").partition(".")[0]) >= _NODE:
            return node

    def install(folder):
        micromamba = _program("micromamba", f"Node {_NODE} (or micromamba, to fetch it)")
        return [micromamba, "create", "-y", "-q", "-p", folder, "-c", "conda-forge", f"nodejs={_NODE}"]

    return str(installed(f"node-{_NODE}", install) / "bin" / "node")


def installed(name, install):
    """Test processes take turns, and an installation that was cut short is made again."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memagen-tests"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / name
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            done = subprocess.run(install(folder), capture_output=True, text=True)
            if done.returncode:
                _lacking(f"{name} could not be installed: {done.stderr[-500:]}")
            (folder / "complete").touch()
    return folder


def _program(name, title=None):
    return shutil.which(name) or _lacking(f"{title or name} is not installed")


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
