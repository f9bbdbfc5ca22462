"""Keeps commands working while secret-like files are hidden from them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from memagen.safety.sandbox.backend import View

_MOST_COVERS = 500
# Git would take a hidden file that it tracks for a changed one, and fail on it. So it gets a copy of the
# index that calls those files unchanged, and attributes that keep their text out of diffs.
_SPARE_GIT = r"""
own=$(mktemp -d) || exit
{
  printf '%s\n' "$1" |
    LC_ALL=C sed 's/[^[:alnum:]._/-]/?/g; h; s|$|/** -diff|p; g; s/$/ -diff/' > "$own/names"
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.attributesFile GIT_CONFIG_VALUE_0="$own/names"
  cp -p "$(git rev-parse --git-path index)" "$own/index" && export GIT_INDEX_FILE="$own/index" &&
    printf '%s' "$1" | tr '\n' '\0' | xargs -0 git --literal-pathspecs ls-files -z -- |
    git update-index -z --assume-unchanged --stdin
} > /dev/null 2>&1
shift
"$@"
status=$?
rm -rf "$own"
exit $status
"""


def fewest(paths: Iterable[Path]) -> set[Path]:
    """A back end takes only so many rules, so a crowd of files is hidden by its folders."""
    covers = set(paths)
    while len(covers) > _MOST_COVERS:
        deepest = max(len(each.parts) for each in covers)
        covers = {each.parent if len(each.parts) == deepest else each for each in covers}
    return covers


def sparing_git(argv: Sequence[str], view: View) -> Sequence[str]:
    names = [str(each.relative_to(view.folder)) for each in view.hidden if view.folder in each.parents]
    if view.write or not names or not re.search(r"\bgit\b", " ".join(argv)):
        return argv
    return ["/bin/sh", "-c", _SPARE_GIT, "sh", "\n".join(names), *argv]
