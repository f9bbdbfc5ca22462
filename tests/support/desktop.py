"""An X server and a D-Bus session of our own, and the programs that are started in them."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

PYTHON = "/usr/bin/python3"
"""The system's, which has the toolkits' bindings."""


class Desktop(ExitStack):
    def __enter__(self):
        folder = self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self.folder = Path(folder)
        self.environ = {"XDG_RUNTIME_DIR": folder}
        screen = ("-screen", "0", "1280x960x24", "-nolisten", "tcp", "-noreset")
        self.environ["DISPLAY"] = ":" + self._serve("Xvfb", "-displayfd", "1", *screen)
        bus = ("--session", "--nofork", "--print-address", f"--address=unix:path={folder}/bus")
        self.environ["DBUS_SESSION_BUS_ADDRESS"] = self._serve("dbus-daemon", *bus)
        return self

    def start(self, *argv, output=subprocess.DEVNULL, **extra):
        plain = {"GSETTINGS_BACKEND": "memory", "GSK_RENDERER": "cairo", "GIO_USE_VFS": "local"}
        environ = {"PATH": os.defpath, "HOME": str(self.folder), "LANG": "C.UTF-8", **plain}
        process = subprocess.Popen(
            argv,
            cwd=self.folder,
            env=environ | self.environ | extra,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.callback(end, process)
        return process

    def _serve(self, *argv):
        with self.start(*argv, output=subprocess.PIPE).stdout as said:
            address = said.readline().decode().strip()
        assert address, f"{argv[0]} did not start"
        return address


def end(process):
    """With all that it started, as the session bus starts the accessibility bus."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
            os.killpg(process.pid, signal.SIGCONT)
        process.wait()
