"""Real git repositories in temporary folders."""

import secrets
import subprocess

from memagen.automation.selfmod import candidate, patch
from memagen.automation.selfmod.git import Checkout
from memagen.automation.selfmod.ledger import Change, Evidence


def git(top, *arguments):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
    done = subprocess.run(["git", "-C", top, *identity, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit_all(top, message="Work"):
    if not (top / ".git").exists():
        git(top, "init", "--quiet", "--initial-branch=main")
    git(top, "add", "--all")
    git(top, "commit", "--quiet", "--message", message)
    return git(top, "rev-parse", "HEAD")


def staged(top, text, title="A change", status="staged", now=1.0):
    """A patch as a passed trial leaves it. tests/e2e/test_selfmod.py goes the whole way there."""
    passed = (Evidence("tests", True, "1 passed."),)
    change = Change(secrets.token_hex(4), title, status, now, str(top), "main", evidence=passed, staged=now)
    change = candidate.commit(Checkout(top), change, patch.read(text))
    git(top, "branch", change.staging_branch, change.commit)
    return change
