"""`memagen worker`: fire schedules and carry queued runs."""

import os
import plistlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from memagen.cli.checks import Check
from memagen.cli.opening import open_runtime, run_async
from memagen.cli.options import model_options
from memagen.cli.output import iso_time, notice, one_line, say
from memagen.cli.times import DURATION

if TYPE_CHECKING:
    from memagen.automation.recipes.runs import Run
    from memagen.runtime import Runtime

_UNIT = """\
# Save this as ~/.config/systemd/user/memagen-worker.service, then run:
#   systemctl --user enable --now memagen-worker
#   loginctl enable-linger    (so that it runs while you are signed out)
[Unit]
Description=Memagen worker

[Service]
ExecStart={command}
Environment={environment}
# For MEMAGEN_DATABASE_URL, MEMAGEN_VAULT_KEY and providers' keys. Make it mode 0600.
EnvironmentFile=-{secrets}
Restart=always
RestartSec=5
SuccessExitStatus=130
# The worker lets its steps end first.
KillMode=mixed

[Install]
WantedBy=default.target"""


@click.command("worker")
@click.option("--concurrency", type=click.IntRange(1, 64), default=4, show_default=True, help="Runs at once.")
@click.option(
    "--dead-after",
    type=DURATION,
    default="30s",
    show_default=True,
    help="How long a silence makes other machines take over this worker's runs.",
)
@click.option("--until-idle", is_flag=True, help="End when no run is queued or running.")
@click.option("--service", is_flag=True, help="Print a user service file for systemd or launchd, and end.")
@model_options
def command(concurrency: int, dead_after: float, until_idle: bool, service: bool, **options: Any) -> None:
    """Fire schedules, carry queued runs, and take over those of a dead worker."""
    runtime = open_runtime(**options)
    if service:
        flags = options | {"concurrency": concurrency, "dead_after": f"{dead_after:g}s"}
        words = [f"--{key.replace('_', '-')}={value}" for key, value in flags.items() if value]
        say(_service_file(runtime, [sys.executable, "-m", "memagen", "worker", *words]))
        return
    from memagen.automation.recipes.worker import work

    def report(run: "Run") -> None:
        notice(
            f"{iso_time(run.updated)} {run.id} {run.recipe} {run.status} {one_line(run.reason, 300)}".rstrip()
        )

    runtime.keys.place()  # A wrong key would fail every run that this worker took.
    notice(f"Working on {runtime.store.name}. Ctrl-C ends it.")
    working = work(runtime, report, at_once=concurrency, dead_after=dead_after, until_idle=until_idle)
    run_async(runtime, working)


def checks(runtime: "Runtime") -> Iterator[Check]:
    from memagen.automation.recipes.carriers import workers
    from memagen.automation.recipes.runs import Runs
    from memagen.automation.recipes.schedules import Schedules

    if hosts := workers(runtime).values():
        yield Check("workers", True, f"{len(hosts)} running, on {', '.join(sorted(set(hosts)))}.")
    elif Schedules(runtime).all() or Runs(runtime).having("queued"):
        yield Check(
            "workers", False, "None is running, so schedules and queued runs wait. Run `memagen worker`."
        )


def _service_file(runtime: "Runtime", command: Sequence[str]) -> str:
    """It holds no key, and no URL with a password."""
    kept = ("PATH", "MEMAGEN_MODEL", "MEMAGEN_LITE_MODE")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment["MEMAGEN_HOME"] = str(runtime.home.resolve())
    if left := [name for name in os.environ if name.startswith("MEMAGEN_") and name not in environment]:
        notice(f"Not copied into the file, so give them to the service yourself: {', '.join(sorted(left))}.")
    if sys.platform == "darwin":
        notice("Save it as ~/Library/LaunchAgents/memagen.worker.plist, and give that to `launchctl load`.")
        return _property_list(command, environment)
    return _UNIT.format(
        command=" ".join(_quoted(word).replace("$", "$$") for word in command),
        environment=" ".join(_quoted(f"{name}={value}") for name, value in environment.items()),
        secrets=str(runtime.home.resolve() / "worker.env").replace("%", "%%"),
    )


def _property_list(command: Sequence[str], environment: Mapping[str, str]) -> str:
    job = {"Label": "memagen.worker", "ProgramArguments": command, "EnvironmentVariables": environment}
    return plistlib.dumps(job | {"KeepAlive": True}).decode()


def _quoted(word: str) -> str:
    return '"{}"'.format(word.translate(str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "%": "%%"})))
