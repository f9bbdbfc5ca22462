"""Reviewing changes to Memagen in the inbox."""

from urllib.parse import urljoin

import httpx2
import pytest
from playwright.sync_api import expect

from memagen.automation.selfmod.ledger import Ledger
from tests.support.calling import plant
from tests.support.repositories import commit_all, git, staged

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "npm", "git")]


def test_a_person_reads_changes_and_decides(visit, home, runtime, tmp_path):
    plant(tmp_path, {"src/memagen/a.py": "", "docs/a.md": "one\n"})
    commit_all(tmp_path)
    ledger, hunk = Ledger(home), "--- a/docs/a.md\n+++ b/docs/a.md\n@@ -1 +1 @@\n-one\n"
    good = ledger.save(staged(tmp_path, hunk + "+<b>two</b>\n", title="Wanted"))
    ledger.save(staged(tmp_path, hunk + "+three\n", title="Spare"))
    bad = ledger.save(staged(tmp_path, hunk + "+four\n", title="Harmful", status="rejected"))
    ledger.write("halt", bad.id)
    page = visit()
    token = {"Authorization": f"Bearer {(home / 'web.token').read_text().strip()}"}
    for action in (f"{good.id}/apply", "clear"):
        url = urljoin(page.url, f"/api/selfmod/{action}")
        assert "takes a person" in httpx2.post(url, headers=token, timeout=60, trust_env=False).text
    page.goto("/#/inbox")
    wanted = page.locator(".item", has_text="Wanted")
    expect(wanted).to_contain_text("+<b>two</b>")
    expect(wanted).to_contain_text("tests: 1 passed.")

    page.locator(".item", has_text="Spare").get_by_role("button", name="Reject").click()
    page.get_by_role("button", name="Clear the halt").click()
    expect(page.get_by_text("Harmful")).to_have_count(0)
    wanted.get_by_role("button", name="Apply…").click()
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert git(tmp_path, "rev-parse", "HEAD") == good.commit
    rows = [(row.actor, row.outcome) for row in runtime.audit.records(kind="selfmod")]
    assert rows == [("browser", outcome) for outcome in ("rejected", "cleared", "applying", "applied")]
