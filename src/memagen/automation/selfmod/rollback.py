"""Reverts an applied change with a commit. It needs no configuration, store, toggle or sandbox.

It runs while the rest of Memagen may be broken, so it imports only what no patch can change.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from memagen.automation.selfmod.git import Checkout, GitError
from memagen.automation.selfmod.ledger import Change, Ledger
from memagen.core.errors import MemagenError


def roll_back(ledger: Ledger, key: str, *, force: bool = False) -> list[Change]:
    """Gives what was reverted: the change, after any later ones that it could not be parted from."""
    with ledger.lock("checkout"):
        change = ledger.get(key) if key else _latest(ledger)
        checkout = Checkout(Path(change.checkout))
        # A staged one may have been merged by hand, or by a process that died before it could say so.
        if change.status != "applied" and not (
            change.status == "staged" and checkout.contains(change.commit)
        ):
            raise MemagenError(f"{change.id} is {change.status}, so there is nothing to roll back.")
        checkout.require_branch(change.branch)
        reverted = _revert(checkout, [change]) or _revert(checkout, [*_built_on(change, ledger), change])
        if not reverted and not force:
            raise MemagenError(
                f"Later commits changed the same lines as {change.id}, so nothing was changed. "
                f"With --force, a commit puts {', '.join(change.paths[:5])} back as before the change, "
                "and those commits stay in the history."
            )
        reverted = reverted or _revert(checkout, [change], whole_files=True)
        checkout.advance(reverted[-1].revert)
        return [ledger.save(each) for each in reverted]


def _latest(ledger: Ledger) -> Change:
    if applied := [change for change in ledger.all() if change.status == "applied"]:
        return max(applied, key=lambda change: change.applied)
    raise MemagenError("No change is applied, so there is nothing to roll back.")


def _built_on(change: Change, ledger: Ledger) -> list[Change]:
    """The later changes to its files, and to theirs, the latest first."""
    paths = set(change.paths)
    later: list[Change] = []
    for each in sorted(ledger.all(), key=lambda each: each.applied):
        same_place = (each.checkout, each.branch) == (change.checkout, change.branch)
        if (
            each.status == "applied"
            and same_place
            and each.applied > change.applied
            and paths & {*each.paths}
        ):
            later.insert(0, each)
            paths.update(each.paths)
    return later


def _revert(checkout: Checkout, changes: Sequence[Change], *, whole_files: bool = False) -> list[Change]:
    """Makes the commits in a worktree of its own. Gives nothing on a conflict."""
    reverted = []
    with (
        TemporaryDirectory(prefix="memagen-") as folder,
        checkout.worktree("HEAD", Path(folder).resolve() / "tree") as tree,
    ):
        for change in changes:
            if whole_files:
                present = {*tree.files("HEAD"), *tree.files(change.base)}
                paths = [path for path in change.paths if path in present]
                tree.git("restore", "--staged", "--worktree", f"--source={change.base}", "--", *paths)
            else:
                try:
                    tree.git("revert", "--no-commit", change.commit)
                except GitError:
                    if tree.git("ls-files", "--unmerged"):
                        return []
                    raise
            message = f'Revert "{change.title}"\n\nThis reverts commit {change.commit}, change {change.id}.\n'
            tree.git("commit", "--quiet", "--allow-empty", "--file=-", stdin=message)
            reverted.append(replace(change, status="reverted", reason="", revert=tree.commit_of()))
    return reverted
