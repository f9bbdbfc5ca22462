"""Makes the commit that a patch stands for, and judges that commit again as git sees it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from memagen.automation.selfmod import patch, paths, policy
from memagen.automation.selfmod.git import Checkout, GitError
from memagen.automation.selfmod.ledger import Change
from memagen.automation.selfmod.patch import FileDiff
from memagen.core.errors import MemagenError, RefusedError

_WHOLE_FILES = "--unified=1000000"


class DoesNotApply(MemagenError):
    """The patch does not fit the base."""


def commit(checkout: Checkout, change: Change, files: Sequence[FileDiff]) -> Change:
    """The change, made on the checkout's HEAD. No branch and no file is touched."""
    base = checkout.commit_of()
    present = checkout.files(base)
    files = [_created_if_absent(file, present) for file in files]
    message = f"{change.title}\n\nSelfmod-Change: {change.id}\n"
    # Git takes a hunk that ends without context to be at the file's end, unless it is told otherwise.
    for options in ((), ("--unidiff-zero",)):
        try:
            made = checkout.commit_patch(base, patch.write(files), message, *options)
            break
        except GitError as error:
            failure = error
    else:
        raise DoesNotApply(f"The patch does not fit {change.branch} at {base[:12]}. {failure}")
    changed = checkout.changed(base, made)
    if not changed:
        raise DoesNotApply("The patch changes nothing.")
    judged = {path for file in files for path in file.paths}
    found = [f"{path}: The patch does not name it." for path in changed if path not in judged]
    found += _case_clashes(present, checkout.files(made))
    found += map(str, policy.objections(patch.read(checkout.diff(base, made, "-M100%", _WHOLE_FILES))))
    # A file that was only moved shows none of its lines above, and may now be a test.
    for file in patch.read(checkout.diff(base, made, "--no-renames")):
        if file.old is None and paths.is_test(file.new or ""):
            found += map(str, policy.objections([file]))
    if found:
        raise RefusedError("\n".join(dict.fromkeys(found)))
    return replace(change, base=base, commit=made, paths=tuple(changed), diff=checkout.diff(base, made, "-M"))


def _created_if_absent(file: FileDiff, present: Sequence[str]) -> FileDiff:
    """Some programs name a new file on both sides."""
    is_new = file.old == file.new and file.old not in present and [h.old_start for h in file.hunks] == [0]
    return replace(file, old=None) if is_new and not file.side(" -") else file


def _case_clashes(before: Sequence[str], after: Sequence[str]) -> list[str]:
    spellings: dict[str, str] = {}
    clashes = []
    old = set(before)
    for path in sorted(after, key=lambda each: each not in old):
        for part in map(str, (path, *PurePosixPath(path).parents)):
            if (first := spellings.setdefault(paths.folded(part), part)) != part and path not in old:
                clashes.append(f"{path}: Where letter case is ignored, {part} is {first}.")
    return clashes
