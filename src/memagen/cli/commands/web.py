"""`memagen web`: turn a site's forms, or an API description, into tools."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import complete_file
from memagen.cli.output import json_option, notice, say, say_json, say_rows
from memagen.cli.progress import working
from memagen.core.errors import MemagenError, UsageError

if TYPE_CHECKING:
    from memagen.runtime import Runtime
    from memagen.tools.web.proposal import Proposal
    from memagen.tools.web.sites import Sites

_NOTES_SHOWN = 20
_yes_option = click.option("--yes", "-y", is_flag=True, help="Approve the tools without being asked.")


def _address_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        json_option,
        click.option("--path", "paths", multiple=True, help="Only operations under this path, or glob."),
        click.option("--tag", "tags", multiple=True, help="Only operations with this tag."),
        click.option(
            "--server", default="", metavar="URL", help="The API's base URL, or a saved page's URL."
        ),
        click.option("--name", default="", metavar="SITE", help="By default, the host's or the file's name."),
        click.argument("location", metavar="URL_OR_FILE", shell_complete=complete_file),
    ):
        command = option(command)
    return command


@click.group("web")
def command() -> None:
    """Turn a site's forms, or an API description, into tools."""


@command.command()
@_address_options
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def inspect(as_json: bool, **address: Any) -> None:
    """Show the tools that a page or a description would give, and add nothing."""
    _, _, proposal = _propose(**address)
    if as_json:
        say_json(proposal.listing)
    else:
        say(proposal.summary)
    _tell_notes(proposal)


@command.command()
@_address_options
@_yes_option
def add(as_json: bool, yes: bool, **address: Any) -> None:
    """Show the tools of a page or a description, and add them once you approve.

    Another page with the same --name, or on the same host, joins that site.
    """
    runtime, sites, proposal = _propose(**address)
    (notice if as_json else say)(proposal.summary)
    _tell_notes(proposal)
    if proposal.reading.tools:
        _approve("Add these tools?", yes)
        sites.add(proposal)
        notice(f"Added to {proposal.site}. `memagen tools list` shows the tools.")
    if proposal.mcp_server and not yes:
        _offer_mcp_server(runtime, proposal)
    if as_json:
        say_json(proposal.listing)


@command.command()
@click.argument("site")
@_yes_option
@json_option
def refresh(site: str, yes: bool, as_json: bool) -> None:
    """Read a site again, show the differences, and take them once you approve."""
    runtime, sites = _open()
    with working(f"Reading {site}"):
        proposals = run_async(runtime, sites.propose_again(site))
    for proposal in proposals:
        (notice if as_json else say)(proposal.summary)
        _tell_notes(proposal)
    if changed := [each for each in proposals if each.changes]:
        _approve("Take these changes?", yes)
        for proposal in changed:
            sites.add(proposal)
    if as_json:
        say_json([{"location": each.reading.address.location, **vars(each.changes)} for each in proposals])


@command.command("list")
@json_option
def list_sites(as_json: bool) -> None:
    """List the sites that were added."""
    rows = [vars(each) | {"from": ", ".join(each.locations)} for each in _open()[1].all()]
    say_rows(rows, ("name", "tools", "from"), as_json, "No sites yet. Add one with `memagen web add URL`.")


@command.command()
@click.argument("site")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@json_option
def remove(site: str, as_json: bool) -> None:
    """Remove a site, with its tools, grants and cookies."""
    _open()[1].remove(site)
    if as_json:
        say_json({"removed": site})
    else:
        say(f"Removed {site}.")


def _open() -> tuple["Runtime", "Sites"]:
    from memagen.tools.web.sites import Sites

    runtime = open_runtime()
    return runtime, Sites(runtime)


def _propose(
    location: str, name: str, server: str, tags: Sequence[str], paths: Sequence[str]
) -> tuple["Runtime", "Sites", "Proposal"]:
    from memagen.cli.private_hosts import offer_private_host
    from memagen.tools.web.records import Address

    address = Address(_located(location.strip()), server.strip(), tags, paths)
    for url in filter(None, (address.location, address.server)):
        offer_private_host(url)
    runtime, sites = _open()
    with working("Reading the site or description"):
        return runtime, sites, run_async(runtime, sites.propose(address, name))


def _located(typed: str) -> str:
    """A URL, which may have been typed without its scheme, or a file's absolute path."""
    if re.match("(?i)https?://", typed):
        return typed
    path = Path(typed.removeprefix("file://")).expanduser()
    host = re.match(r"(localhost|[\d.]{7,}|[\w-]+(?:\.[\w-]+)+)(:\d+)?(?:/|$)", typed)
    if not host or path.exists() or re.search(r"(?i)\.(json|ya?ml|html?)$", host[1]):
        return str(path.resolve())
    return f"{'http' if host[2] and host[2] != ':443' else 'https'}://{typed}"


def _tell_notes(proposal: "Proposal") -> None:
    for note in proposal.notes[:_NOTES_SHOWN]:
        notice(note)
    if (more := len(proposal.notes) - _NOTES_SHOWN) > 0:
        notice(f"There are {more} more warnings.")


def _approve(question: str, yes: bool) -> None:
    from memagen.cli.approver import terminal_approver

    if not yes and not terminal_approver():
        raise UsageError("Nothing was stored, since nobody is here to approve it. To approve, pass --yes.")
    if not yes and not click.confirm(question, err=True):
        raise MemagenError("Nothing was stored.")


def _offer_mcp_server(runtime: "Runtime", proposal: "Proposal") -> None:
    from memagen.cli.approver import terminal_approver
    from memagen.tools.mcp.definition import Definition
    from memagen.tools.mcp.servers import Servers

    if terminal_approver() and click.confirm("Add its MCP server?", err=True):
        servers, name = Servers(runtime), f"{proposal.site}-mcp"
        servers.add(Definition(name, "http", url=proposal.mcp_server))
        (status,) = run_async(runtime, servers.refresh([name]))
        notice(status.problem or f"Added the MCP server {name}, with {status.tools} tools.")
