"""Which files look like secrets, and which may never be written."""

import os
import re
import site
import sys
from functools import cache
from pathlib import Path, PurePath

SECRET_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store"})
# Globs in lower case, with braces as a shell has them, so that git can be given them too.
SECRET_NAMES = (
    *(".env{,[._-]*,rc}", "*.env", ".dev.vars", "id_{rsa,dsa,ecdsa,ed25519}{,[._-]*}"),
    "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,tfvars,tfstate,tfstate.backup}",
    *("[._]netrc", ".{npmrc,pypirc,pgpass,htpasswd,git-credentials,vault-token,s3cfg,my.cnf}"),
    *("{,.}{credentials,secret,secrets}.{json,yml,yaml,toml,ini,txt}", ".{credentials,secret,secrets}"),
    *("{client_secret,service[_-]account}*.json", "kubeconfig"),
)
HARMLESS_NAMES = ("{,*[._-]}{example,sample,template,dist,pub}{,.*}",)
# HFS+ ignores these characters in a name, so with them `.git` has other spellings.
_IGNORED = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def is_secret_like(path: PurePath | str) -> bool:
    """Judges by name alone, so resolve links first."""
    path = PurePath(path)
    return is_secret_name(path.name) or any(part.lower() in SECRET_FOLDERS for part in path.parts)


def is_secret_name(name: str) -> bool:
    return bool(_any_of(SECRET_NAMES).fullmatch(name)) and not _any_of(HARMLESS_NAMES).fullmatch(name)


@cache
def _any_of(globs: tuple[str, ...]) -> re.Pattern[str]:
    signs = str.maketrans({".": r"\.", "*": ".*", "{": "(?:", ",": "|", "}": ")"})
    return re.compile("|".join(globs).translate(signs), re.IGNORECASE | re.DOTALL)


def protected(path: PurePath | str, home: Path) -> str | None:
    """Why a write to this absolute path is refused, as a sentence, or None when it is not."""
    real = os.path.realpath(path)
    if ".git" in _IGNORED.sub("", f"{path}/{real}").lower().replace(os.sep, "/").split("/"):
        return "It is part of .git, which only the git tools write."
    if _within(real, home):
        return "It is in Memagen's home, which no tool may change."
    if any(_within(real, each) for each in installation()):
        return "It is part of the running Memagen installation, which no tool may change."
    return None


@cache
def installation() -> tuple[Path, ...]:
    """The places where a written file would become code that Memagen runs."""
    places = [
        Path(__file__).parents[2],
        Path(os.__file__).parent,
        Path(sys.executable).parent,
        Path(sys.prefix, "pyvenv.cfg"),
        *map(Path, site.getsitepackages()),
    ]
    return tuple(dict.fromkeys(each.resolve() for each in places if each.exists()))


def _within(path: str, folder: Path) -> bool:
    spelling = str if sys.platform == "linux" else str.casefold
    return spelling(path + os.sep).startswith(spelling(os.path.join(folder, "")))
