"""The Seatbelt back end for macOS: a profile that refuses all but what the view names."""

import subprocess
import sys
from collections.abc import Sequence

from memagen.safety.sandbox.backend import Enforcement, Launch, View

_PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem file-read-metadata)
; Named, because kern.procargs2 would show the environment of any process.
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "sysctl.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.hostname") (sysctl-name "kern.version")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel"))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd"))
"""


class Seatbelt:
    enforces = Enforcement(
        "seatbelt",
        confined=True,
        hides_secrets=True,
        protects_subfolders=True,
        sentence="Seatbelt: commands write only in the workspace, cannot change .git, "
        "and read neither your home folder, Memagen's home nor the network.",
    )

    def launch(self, argv: Sequence[str], view: View) -> Launch:
        verdicts = (
            ("allow file-read*", view.read),
            ("allow file-read* file-write*", (view.temp, *view.write)),
            ("deny file-write*", view.frozen),
            ("deny file-read* file-write*", view.hidden),
        )
        # The last rule that matches decides, so deeper paths come later.
        rules = [(path.resolve(), verdict) for verdict, paths in verdicts for path in paths]
        rules.sort(key=lambda rule: len(rule[0].parts))
        # Paths go in as parameters, so that no name can be read as part of the profile.
        lines = [f'({verdict} (subpath (param "P{index}")))\n' for index, (_, verdict) in enumerate(rules)]
        parameters = [f"-DP{index}={path}" for index, (path, _) in enumerate(rules)]
        profile = _BASE + "".join(lines) + (_NETWORK if view.network else "")
        return Launch([_PROGRAM, "-p", profile, *parameters, "--", *argv])


def probe(search_path: str) -> Seatbelt | None:
    trial = [_PROGRAM, "-p", _BASE + "(allow file-read*)" + _NETWORK, "/usr/bin/true"]
    works = sys.platform == "darwin" and subprocess.run(trial, capture_output=True).returncode == 0
    return Seatbelt() if works else None
