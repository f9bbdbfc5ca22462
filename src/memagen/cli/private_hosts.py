"""Offers to add a private address that the person typed to `allow_private`."""

from collections.abc import MutableMapping
from typing import Any

import click

from memagen.cli.approver import terminal_approver
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.output import notice


def offer_private_host(url: str) -> None:
    """Call it before opening the command's runtime, which then reads the new setting.

    It does nothing without a terminal, or for any other kind of URL: the request itself says what is wrong.
    """
    from memagen.core.config.file import edit_config
    from memagen.safety.http import HttpError, PrivateAddressError

    if not terminal_approver():
        return
    runtime = open_runtime()
    try:
        run_async(runtime, runtime.http.check(url))
        return
    except PrivateAddressError as error:
        entry = error.entry
    except HttpError:
        return

    def add(config: MutableMapping[str, Any]) -> None:
        config.setdefault("net", {}).setdefault("allow_private", []).append(entry)

    if click.confirm(f"{entry} is a private address. Let tools reach it from now on?", err=True):
        edit_config(runtime.home, add)
        notice(f"Added {entry} to allow_private in {runtime.home / 'config.toml'}.")
