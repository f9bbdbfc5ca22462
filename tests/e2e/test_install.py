"""Memagen works away from its checkout, with no extras."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.command import Command
from tests.support.scripted import call

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def pip(python, *arguments):
    environ = os.environ | {"PIP_CONSTRAINT": str(ROOT / "constraints.txt")}
    subprocess.run([python, "-m", "pip", "--quiet", *map(str, arguments)], env=environ, check=True)


@pytest.mark.needs("git")
def test_a_wheel_and_a_git_url_each_give_a_working_command(tmp_path, model, workspace):
    venv.create(tmp_path / "venv", with_pip=True)
    python = tmp_path / "venv/bin/python"
    memagen = Command(workspace)
    memagen.argv = (tmp_path / "venv/bin/memagen",)
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")

    for source in ([wheel], ["--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}"]):
        pip(python, "install", *source)
        model.says(
            call("tools_find", query="git log"), call("shell_execute", command="echo $((6 * 7))"), "Done."
        )
        done = memagen("run", "Multiply.", "--allow", "shell_execute")
        assert (done.stdout, model.last_message.strip()) == ("Done.\n", "42")
        assert "semantic" in done.stderr
        assert memagen.json("toggles", "list")
        advice = memagen("run", "Hi", "--model", "embedded", status=2).stderr
        assert f'`{python} -m pip install "memagen[embedded]"`' in advice

    def extras():
        checks = memagen.json("doctor", status=None)
        return next(each["detail"] for each in checks if each["name"] == "extras")

    assert "memagen[semantic,embedded,browser,desktop,telemetry]" in extras()
    pip(python, "install", "memagen[telemetry]")
    assert "memagen[semantic,embedded,browser,desktop]" in extras()
