"""Keeps commands working while secret-like files are hidden from them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from memagen.safety.paths import HARMLESS_NAMES, SECRET_FOLDERS, SECRET_NAMES
from memagen.safety.sandbox.backend import View

_MOST_COVERS = 500
# Git would take a hidden file that it tracks for a changed one, and fail on it. So it gets a copy of the
# index that calls those files unchanged, and attributes that keep their text out of diffs.
_SPARE_GIT = r"""
given=$PATH PATH=$PATH:/usr/bin:/bin
own=$(mktemp -d) && printf '%s\n' "$2" > "$own/names" || exit
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.attributesFile GIT_CONFIG_VALUE_0="$own/names"
[ "$1" ] && {
  printf '%s\n' "$1" |
    LC_ALL=C sed 's/[^[:alnum:]._/-]/?/g; h; s|$|/** -diff|p; g; s/$/ -diff/' >> "$own/names"
  cp -p "$(git rev-parse --git-path index)" "$own/index" && export GIT_INDEX_FILE="$own/index" &&
    printf '%s' "$1" | tr '\n' '\0' | xargs -0 git --literal-pathspecs ls-files -z -- |
    git update-index -z --assume-unchanged --stdin
} > /dev/null 2>&1
shift 2
PATH=$given "$@"
status=$?
rm -rf "$own"
exit $status
"""
# An object id does not tell which file it is of. This is one line, so that errors keep their line numbers.
_NO_BLOBS = """
git() { for word in "$@"; do for end in "${word%%..*}" "${word##*..}"; do
  case $end in
    -*|*:*) ;;
    *[[:xdigit:]][[:xdigit:]][[:xdigit:]][[:xdigit:]]*)
      if [ "$(command git cat-file -t "$end" 2> /dev/null)" = blob ]; then
        echo "$end may be a secret-like file. Name it as COMMIT:PATH." >&2; return 1;
      fi ;;
  esac;
done; done; command git "$@"; };
""".replace("\n", " ")


def fewest(paths: Iterable[Path]) -> set[Path]:
    """A back end takes only so many rules, so a crowd of files is hidden by its folders."""
    covers = set(paths)
    while len(covers) > _MOST_COVERS:
        deepest = max(len(each.parts) for each in covers)
        covers = {each.parent if len(each.parts) == deepest else each for each in covers}
    return covers


def without_blobs(line: str) -> str:
    """A line that only looks, with a git that shows no file by its object id."""
    return f"{_NO_BLOBS} {line}" if "git" in re.sub(r"[\\'\"]", "", line) else line


def sparing_git(argv: Sequence[str], view: View) -> Sequence[str]:
    if view.write or not re.search(r"\bgit\b", " ".join(argv)):
        return argv
    names = [str(each.relative_to(view.folder)) for each in view.hidden if view.folder in each.parents]
    return ["/bin/sh", "-c", _SPARE_GIT, "sh", "\n".join(names), "\n".join(_attributes()), *argv]


def _attributes() -> Iterator[str]:
    """For the secret-like files that only the history still holds. Of two lines, the later decides."""
    folders = [f"**/{each}/**" for each in SECRET_FOLDERS]
    for globs, setting in ((SECRET_NAMES, "-diff"), (HARMLESS_NAMES, "!diff"), (folders, "-diff")):
        for glob in globs:
            any_case = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", glob)
            choices = (part.split(",") for part in re.split("[{}]", any_case))
            yield from (f"{''.join(parts)} {setting}" for parts in product(*choices))
