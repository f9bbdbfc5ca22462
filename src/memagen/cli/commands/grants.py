"""`memagen grants`: standing permissions."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from memagen.cli.opening import open_runtime
from memagen.cli.output import iso_time, json_option, notice, say, say_json, say_rows
from memagen.cli.times import DURATION
from memagen.core.errors import UsageError
from memagen.safety.calls import NeedKind

_COUNT = click.IntRange(1, 2**31 - 1)


@click.group()
def command() -> None:
    """List, add and revoke standing permissions."""


@command.command("list")
@click.option("--all", "ended", is_flag=True, help="Also those that are revoked, expired or used up.")
@json_option
def list_(ended: bool, as_json: bool) -> None:
    """Show the grants."""
    runtime = open_runtime()
    rows = []
    for grant in runtime.grants.all(ended=ended):
        rate = grant.rate and f"{grant.rate.limit} in {grant.rate.window / 3600:g}h"
        bounds = grant.rule.constraints | {"rate": rate, "session": grant.session, "parent": grant.parent}
        rows.append(
            vars(grant)
            | {
                "rule": str(grant.rule),
                "constraints": grant.rule.constraints,
                "status": grant.status(runtime.clock()),
                "created": iso_time(grant.created),
                "expires": grant.expires and iso_time(grant.expires),
                "revoked": grant.revoked and iso_time(grant.revoked),
                "limits": ", ".join(_limit(*pair) for pair in bounds.items() if pair[1] not in (None, "")),
            }
        )
    columns = ("id", "rule", "status", "uses_left", "expires", "limits")
    say_rows(rows, columns, as_json, "There are no grants. Add one with `memagen grants add RULE`.")


@command.command()
@click.argument("rule")
@click.option("--uses", type=_COUNT, help="End after this many calls.")
@click.option("--expires", type=DURATION, help="End after this long: 90s, 30m, 2h, 7d.")
@click.option("--per-hour", type=_COUNT, help="At most this many calls in any hour.")
@click.option("--per-day", type=_COUNT, help="At most this many calls in any 24 hours.")
@click.option(
    "--workspace", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Only there."
)
@click.option("--kind", type=click.Choice(get_args(NeedKind)), help="Only this kind of need.")
@click.option("--max-bytes", type=click.IntRange(0), help="The most that one call may write or send.")
@click.option("--method", "methods", multiple=True, help="Only this HTTP method.")
@click.option("--network/--no-network", default=True, help="Whether it covers commands with the network.")
@click.option("--label", "labels", multiple=True, help="Only the buttons and fields that match this.")
@click.option("--host", "hosts", multiple=True, help="Only secrets that go to this host.")
@click.option("--narrow", metavar="ID", default="", help="Make it a part of that grant, which it ends with.")
@json_option
def add(
    rule: str,
    uses: int | None,
    expires: float | None,
    per_hour: int | None,
    per_day: int | None,
    workspace: Path | None,
    methods: tuple[str, ...],
    narrow: str,
    as_json: bool,
    **constraints: Any,
) -> None:
    """Grant RULE, which is TOOL or TOOL:PATTERN. Both parts are globs."""
    from memagen.catalog.granting import bound_rule
    from memagen.safety.grants import DAY, HOUR, Rate

    if per_hour and per_day:
        raise UsageError("A grant has one rate. Give --per-hour or --per-day, and --narrow it for the other.")
    rate = Rate(per_hour, HOUR) if per_hour else Rate(per_day, DAY) if per_day else None
    place = str(workspace.resolve()) if workspace else ""
    runtime = open_runtime()
    typed, warning = bound_rule(rule, runtime.catalog, runtime.scrubber)
    typed = replace(typed, workspace=place, methods=tuple(map(str.upper, methods)), **constraints)
    if warning:
        notice(warning)
    grant = runtime.grants.add(typed, uses=uses, lasts=expires, rate=rate, parent=narrow)
    if as_json:
        say_json({"id": grant.id})
    else:
        say(grant.id)
        notice(f"Granted {grant.rule}. `memagen grants revoke {grant.id}` ends it.")


@command.command()
@click.argument("grant", metavar="ID")
@json_option
def revoke(grant: str, as_json: bool) -> None:
    """End a grant for good, with those narrowed from it."""
    ended = open_runtime().grants.revoke(grant)
    if as_json:
        say_json({"id": grant, "revoked": ended})
    else:
        say(f"Revoked {', '.join(ended)}." if ended else f"{grant} was already revoked.")


def _limit(name: str, value: object) -> str:
    return f"{name}={'|'.join(value) if isinstance(value, tuple) else value}"
