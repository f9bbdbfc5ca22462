"""Matches a rule's pattern against each kind of target: a path, a URL, a command."""

import glob
import os
import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

URL = re.compile(r"https?://[^\s<>\"`\\]+", re.IGNORECASE)
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")

_URL_PATTERN = re.compile(r"(?:([^:/]*)://)?(\[[^/]*\]|[^:/]*)(?::([^/]*))?(/.*)?", re.DOTALL)
_PORTS = {"http": 80, "https": 443}


class Url(NamedTuple):
    scheme: str
    host: str
    port: int
    rest: str
    """The path with its dot segments resolved, and the query."""

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + ("" if self.port == _PORTS[self.scheme] else f":{self.port}")


def split_url(url: str) -> Url | None:
    try:
        parts = urlsplit(url)
        port = parts.port or _PORTS[parts.scheme]
    except (KeyError, ValueError):
        return None
    if parts.scheme not in _PORTS or not parts.hostname or re.search(r"[\\*?]", parts.netloc):
        return None
    written = unquote(parts.path).replace("\\", "/")
    path = posixpath.normpath("/" + written.lstrip("/"))
    path += "/" if written.endswith("/") and path != "/" else ""
    query = f"?{unquote(parts.query)}" if parts.query else ""
    return Url(parts.scheme, _ascii_host(parts.hostname), port, path + query)


def url_matches(pattern: str, url: str) -> bool:
    """By part, so that a `*` in the host never reaches into a path or a user name."""
    wanted, target = _URL_PATTERN.fullmatch(pattern), split_url(url)
    if not wanted or not target:
        return False
    scheme, host, port, rest = wanted.groups("")
    port = port or ("*" if not scheme or host.endswith("*") else str(_PORTS[target.scheme]))
    return (
        fnmatchcase(target.scheme, scheme.lower() or "*")
        and fnmatchcase(target.host, _host_pattern(host))
        and fnmatchcase(str(target.port), _closed(port))
        and fnmatchcase(target.rest, unquote(rest) or "*")
    )


def names_host(pattern: str) -> bool:
    """Whether a URL or recipient pattern holds to one host, or to the subdomains of one."""
    wanted = _URL_PATTERN.fullmatch(pattern if "://" in pattern else pattern.rpartition("@")[2])
    return bool(wanted and re.fullmatch(r"[\w:][\w.:-]*|\*\.?[\w-]+\.[\w.-]+", _host_pattern(wanted[2])))


def path_matches(pattern: str, path: str, workspace: Path) -> bool:
    """A pattern is absolute or relative to the workspace, and a folder stands for all that is in it."""
    pattern = os.path.expanduser(pattern)
    fixed = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
    # Targets come with their links resolved. A link inside the workspace is the agent's to change.
    if os.path.isabs(fixed) and not Path(fixed).is_relative_to(workspace):
        pattern = glob.escape(os.path.realpath(fixed)) + pattern[len(fixed) :]
    whole = os.path.normpath(os.path.join(glob.escape(str(workspace)), pattern))
    forms = {whole, whole.replace("/**/", "/"), whole.rstrip("/") + "/*", pattern}
    return any(fnmatchcase(path, form) for form in forms)


def command_matches(pattern: str, command: str) -> bool:
    """`git status *` also stands for `git status` alone."""
    return fnmatchcase(command, pattern) or fnmatchcase(command, pattern.removesuffix(" *"))


def _host_pattern(host: str) -> str:
    return _ascii_host(_closed(host).removeprefix("[").removesuffix("]").lower())


def _closed(part: str) -> str:
    """In `https://example.org*` the star means "and what follows", never example.org.evil.test."""
    return re.sub(r"(?<=\w)\*$", "", part)


def _ascii_host(host: str) -> str:
    try:
        return (host if host.isascii() else host.encode("idna").decode()).rstrip(".")
    except UnicodeError:
        return host
