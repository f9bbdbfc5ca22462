import csv
import io
import json
import subprocess
import sys
import time

import pexpect
import pytest

from memagen.core.errors import MemagenError, UsageError

DAY = 86_400
DAMAGE = {
    "edit": (["UPDATE audit SET target = 'other' WHERE seq = 3"], 3, "edited"),
    "bytes": pytest.param(
        ["UPDATE audit SET details = x'ff', time = 'noon' WHERE seq = 3"],
        3,
        "edited",
        marks=pytest.mark.sqlite,
    ),
    "deletion": (["DELETE FROM audit WHERE seq = 3"], 3, "Row 3 is missing"),
    "cut start": (["DELETE FROM audit WHERE seq < 3"], 1, "Rows 1 to 2 are missing"),
    "cut tail": (["DELETE FROM audit WHERE seq > 4"], 5, "Rows 5 to 6 are missing"),
    "emptied": (["DELETE FROM audit"], 1, "Rows 1 to 6 are missing"),
    "swap": (
        [f"UPDATE audit SET seq = {b} WHERE seq = {a}" for a, b in ((2, 99), (4, 2), (99, 4))],
        2,
        "moved",
    ),
}


def call(audit, **columns):
    return audit.append("call", **{"actor": "owner", "tool": "fs_read", "decision": "allowed"} | columns)


def alter(runtime, *statements):
    with runtime.store.write() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


@pytest.fixture
def days_ago(runtime):
    """Set `days_ago[0]` to move the runtime's clock back."""
    days = [0]
    runtime.clock = lambda: time.time() - days[0] * DAY
    return days


@pytest.fixture
def chain(runtime):
    for number in range(6):
        call(runtime.audit, target=f"file{number}")
    return runtime.audit


def test_a_new_home_verifies(memagen):
    assert memagen.json("audit", "verify") == {"ok": True, "rows": 0, "faults": [], "accepted": []}


@pytest.mark.parametrize(("statements", "seq", "words"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_found_at_its_place_and_later_rows_do_not_hide_it(runtime, chain, statements, seq, words):
    assert chain.verify().ok
    alter(runtime, *statements)
    for _ in range(4):
        fault = chain.verify().faults[0]
        assert (fault.seq, words in fault.message) == (seq, True)
        call(chain)


@pytest.mark.parametrize(
    "column", ["kind", "actor", "session", "tool", "decision", "outcome", "grant", "ref", "mac"]
)
def test_every_column_of_the_last_row_is_signed(runtime, chain, column):
    alter(runtime, f"UPDATE audit SET \"{column}\" = '1' WHERE seq = 6")
    assert [fault.seq for fault in chain.verify().faults] == [6]


@pytest.mark.sqlite  # On PostgreSQL, a home with no head is one that has just joined.
@pytest.mark.parametrize("kept", [0, 4])
@pytest.mark.parametrize("forged", [False, True])
def test_removing_or_forging_the_head_does_not_hide_a_cut(runtime, chain, home, kept, forged):
    head, mac = home / "audit.head", chain.records()[3].mac
    alter(runtime, f"DELETE FROM audit WHERE seq > {kept}")
    head.write_text(f"{kept:020d} {mac} {mac}\n") if forged else head.unlink()
    for _ in range(2):
        assert "head file" in chain.verify().faults[0].message
        call(chain)


def test_a_head_that_lags_is_no_damage(chain, home):
    [head] = home.glob("*.head")
    earlier = head.read_bytes()
    call(chain)
    head.write_bytes(earlier)
    assert call(chain) == 8
    assert chain.verify().ok


@pytest.mark.parametrize("earlier", [0, 2])
def test_a_row_is_rolled_back_with_its_transaction_and_the_head_does_not_lead(memagen, runtime, earlier):
    for _ in range(earlier):
        call(runtime.audit)
    with pytest.raises(ZeroDivisionError), runtime.store.write():
        call(runtime.audit)
        call(runtime.audit, ref=1 // 0)
    assert runtime.audit.verify().ok
    assert call(runtime.audit) == earlier + 1
    assert memagen.json("audit", "verify")["rows"] == earlier + 1


@pytest.mark.slow
def test_processes_that_race_on_a_new_home_make_one_chain(runtime, home):
    script = """
from memagen.runtime import Runtime
audit = Runtime().audit
for _ in range(150):
    audit.append("call", actor="owner")
"""
    racers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(4)]
    while any(racer.poll() is None for racer in racers):
        assert runtime.audit.verify().ok
        time.sleep(0.02)
    verdict = runtime.audit.verify()
    assert (verdict.ok, verdict.rows) == (True, 600)
    assert int(next(home.glob("*.head")).read_text().split()[0]) == 600


@pytest.mark.slow
def test_accepted_damage_is_still_shown_and_new_damage_fails(memagen, runtime, chain):
    alter(runtime, "DELETE FROM audit WHERE seq = 6", "UPDATE audit SET tool = 'a' WHERE seq = 2")
    assert "Row 6 is missing" in memagen("audit", "verify", status=1).stdout
    memagen("audit", "accept", "--yes")
    assert "Accepted earlier: Row 6 is missing" in memagen("audit", "verify").stdout
    alter(runtime, "UPDATE audit SET tool = 'b' WHERE seq IN (2, 7)")
    assert [fault.seq for fault in chain.verify().faults] == [2, 6]


@pytest.mark.slow
def test_verify_draws_a_progress_bar_in_a_terminal(memagen, chain, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    shown = pexpect.spawn(sys.executable, [*memagen.argv[1:], "audit", "verify"], encoding="utf-8").read()
    assert "100%" in shown
    assert "intact: 6 rows" in shown


def test_any_text_can_be_audited(runtime):
    call(runtime.audit, target="a\0b\ud800" + "c" * 5000, details={"note": "\udfff"})
    assert runtime.audit.records()[0].target.startswith(r"a\x00b\ud800c")
    assert runtime.audit.verify().ok


def test_list_joins_each_outcome_to_its_call(memagen, runtime):
    first = call(runtime.audit)
    call(runtime.audit)
    call(runtime.audit, decision="denied")
    runtime.audit.append("outcome", actor="owner", outcome="error", ref=first)
    rows = memagen.json("audit", "list", "--tool", "fs.read", "--since", "30d")
    assert [(row["seq"], row["outcome"]) for row in rows] == [(1, "error"), (2, "unknown"), (3, "")]
    assert {"seq", "time", "kind", "tool", "decision", "outcome", "grant"} <= rows[0].keys()


def test_filters(days_ago, runtime):
    days_ago[0] = 40
    call(runtime.audit, session="s1", target="/a/100%.txt")
    days_ago[0] = 0
    call(runtime.audit, tool="fs_write", decision="denied", target="/a/1000.txt")
    call(runtime.audit, tool="fsXread", session="s1")

    def found(**filters):
        return [record.seq for record in runtime.audit.records(**filters)]

    assert found(tool="fs_read") == found(target="100%") == found(until=time.time() - DAY) == [1]
    assert found(tool="fs_*") == found(target="/A/*.txt") == found(before=3) == [1, 2]
    assert found(since=time.time() - 30 * DAY) == found(limit=2) == [2, 3]
    assert (found(decision="denied"), found(session="s1")) == ([2], [1, 3])
    assert [record.seq for record in runtime.audit.since(1, 1, ["call"])] == [2]


def test_a_bad_time_is_a_usage_error(memagen):
    assert "such as 30d" in memagen("audit", "list", "--since", "lately", status=2).stderr


def test_walk_tells_the_story_of_one_grant(memagen, runtime):
    audit = runtime.audit
    audit.append("grant", actor="ada", grant="g1")
    own = call(audit, grant="g1")
    shared = call(audit, grant="g2")
    audit.append("use", actor="owner", grant="g1", ref=shared)
    audit.append("vault_read", actor="tool:x", target="token", decision="allowed", grant="g2", ref=shared)
    audit.append("vault_read", actor="tool:x", target="refused", decision="denied", grant="g1", ref=own)
    call(audit, grant="g2")
    revoked = audit.append("revoke", actor="ada", grant="g1")
    story = memagen.json("audit", "walk", "g1")
    assert (story["owner"], story["secrets"], story["revocation"]["seq"]) == ("ada", ["token"], revoked)
    assert [use["seq"] for use in story["uses"]] == [own, shared]
    assert "Secrets: token" in memagen("audit", "walk", "g1").stdout
    with pytest.raises(UsageError, match="no grant"):
        audit.walk("g3")


def test_exports_keep_text_as_text(memagen, runtime, workspace):
    targets = ["=1+1", "+1", "-1", "@a", "\t=1", 'a,"b"\nc', "\x1b[2J"]
    for target in targets:
        call(runtime.audit, target=target)
    assert [json.loads(line)["target"] for line in memagen("audit", "export").stdout.splitlines()] == targets
    memagen("audit", "export", "-o", "audit.csv")
    cells = [row["target"] for row in csv.DictReader(io.StringIO((workspace / "audit.csv").read_text()))]
    assert cells == [*(f"'{target}" for target in targets[:5]), targets[5], r"\x1b[2J"]


def test_pruning_keeps_recent_rows_and_a_verifiable_chain(days_ago, memagen, runtime):
    for days_ago[0] in (200, 100, 40, 29, 0):
        call(runtime.audit)
    assert memagen.json("audit", "prune") == {"deleted": 2}
    assert [runtime.audit.prune(30 * DAY, "owner") for _ in range(2)] == [1, 0]
    assert [record.seq for record in runtime.audit.records(kind="call")] == [4, 5]
    assert runtime.audit.verify().ok
    alter(runtime, "DELETE FROM audit WHERE seq = 4")
    assert runtime.audit.verify().faults[0].seq == 4


def test_pruning_every_row_leaves_a_verifiable_chain(days_ago, runtime, chain):
    days_ago[0] = -100
    assert chain.prune(30 * DAY, "owner") == 6
    assert chain.verify().ok


def test_pruning_refuses_under_30_days_and_a_damaged_chain(runtime, chain):
    with pytest.raises(UsageError, match="at least 30 days"):
        chain.prune(29 * DAY, "owner")
    alter(runtime, "UPDATE audit SET time = 0")
    with pytest.raises(MemagenError, match="nothing was deleted"):
        chain.prune(30 * DAY, "owner")
    assert len(chain.records()) == 6
