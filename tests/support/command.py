"""Runs the real `memagen` command."""

import json
import os
import subprocess
import sys


class Command:
    argv = (sys.executable, "-m", "memagen")

    def __init__(self, cwd):
        self.cwd = cwd

    def __call__(self, *arguments, status=0, stdin="", env=None):
        """Runs to the end, and checks the exit status unless that is None."""
        done = subprocess.run(
            [*self.argv, *map(str, arguments)],
            cwd=self.cwd,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
        )
        assert "Traceback (most recent" not in done.stderr or "--verbose" in arguments, done.stderr
        assert status is None or done.returncode == status, (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def call(self, tool, arguments, *flags, status=0):
        return self.json("tools", "call", tool, json.dumps(arguments), *flags, status=status)

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*self.argv, *map(str, arguments)], cwd=self.cwd, stdin=subprocess.DEVNULL, text=True, **pipes
        )
