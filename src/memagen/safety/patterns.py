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
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}".removesuffix(f":{_PORTS[self.scheme]}")


def split_url(url: str) -> Url | None:
    try:
        parts = urlsplit(url)
        host, port = _one_spelling(parts.hostname or ""), parts.port or _PORTS[parts.scheme]
    except (KeyError, ValueError):
        return None
    if parts.scheme not in _PORTS or "\\" in parts.netloc:
        return None
    written = unquote(parts.path).replace("\\", "/")
    path = posixpath.normpath("/" + written.lstrip("/"))
    path += "/" if written.endswith("/") and path != "/" else ""
    query = f"?{unquote(parts.query)}" if parts.query else ""
    return Url(parts.scheme, host, port, path + query)


def url_matches(pattern: str, url: str) -> bool:
    """By part, so that a `*` in the host never reaches into a path or a user name."""
    target = split_url(url)
    if not target:
        return False
    scheme, host, port, rest = _parts(pattern)
    port = port or ("*" if not scheme or host.endswith("*") else str(_PORTS[target.scheme]))
    return (
        fnmatchcase(target.scheme, scheme.lower() or "*")
        and fnmatchcase(target.host, _host_pattern(host))
        and fnmatchcase(str(target.port), _closed(port))
        and fnmatchcase(target.rest, unquote(rest) or "*")
    )


def names_host(pattern: str) -> bool:
    """Whether a URL or recipient pattern holds to one host, or to the subdomains of one."""
    host = _parts(pattern if "://" in pattern else pattern.rpartition("@")[2])[1]
    return bool(re.fullmatch(r"[\w:][\w.:-]*|\*\.?[\w-]+\.[\w.-]+", _host_pattern(host)))


def within(path: str, folder: Path) -> bool:
    """For resolved paths, and many times quicker than `Path.is_relative_to`."""
    inner, outer = (os.path.normcase(os.path.normpath(each)).rstrip(os.sep) for each in (path, folder))
    return (inner + os.sep).startswith(outer + os.sep)


def path_matches(pattern: str, path: str, workspace: Path) -> bool:
    """A pattern is absolute or relative to the workspace, and a folder stands for all that is in it."""
    pattern = os.path.expanduser(pattern)
    fixed = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
    # Targets come with their links resolved. A link inside the workspace is the agent's to change.
    if os.path.isabs(fixed) and not within(fixed, workspace):
        pattern = glob.escape(os.path.realpath(fixed)) + pattern[len(fixed) :]
    whole = os.path.normpath(os.path.join(glob.escape(str(workspace)), pattern))
    forms = {whole, whole.replace("/**/", "/"), whole.rstrip("/") + "/*", pattern}
    return any(fnmatchcase(path, form) for form in forms)


def command_matches(pattern: str, command: str) -> bool:
    """`git status *` also stands for `git status` alone."""
    return fnmatchcase(command, pattern) or fnmatchcase(command, pattern.removesuffix(" *"))


def _parts(pattern: str) -> tuple[str, ...]:
    """A URL pattern's scheme, host, port and rest. `https*` is a scheme, with any host."""
    parts = _URL_PATTERN.fullmatch(re.sub(r"^(https?):?\*$", r"\1*://*", pattern))
    assert parts, "every part is optional"
    return parts.groups("")


def _host_pattern(host: str) -> str:
    star, name = re.split(r"^(\*\.)?", _closed(host), maxsplit=1)[1:]
    try:
        return (star or "") + _one_spelling(name)
    except ValueError:  # It holds other wildcards.
        return _closed(host).lower()


def _closed(part: str) -> str:
    """In `https://example.org*` the star means "and what follows", never example.org.evil.test."""
    return re.sub(r"(?<=\w)\*$", "", part)


def _one_spelling(host: str) -> str:
    """As the guarded client spells it, so that a rule names the host that is reached."""
    from memagen.safety.http.addresses import normalise_host

    return normalise_host(host)
