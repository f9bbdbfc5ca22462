import sys
import time

import pexpect
import pytest
from sqlalchemy import select, update

from memagen.core.errors import RefusedError, UsageError
from memagen.safety.toggles import all_toggles
from memagen.store.tables.toggles import toggle_password, toggles
from tests.support.toggles import loosen, loosen_all

PASSWORD = "correct horse battery"
KEY = "code.auto_push"
PHRASE = all_toggles()[KEY].phrase


@pytest.fixture
def now(runtime):
    """The runtime's clock is `now[0]`."""
    now = [time.time()]
    runtime.clock = lambda: now[0]
    return now


def go_through(runtime, key=KEY, password=PASSWORD, **ending):
    ceremony = runtime.toggles.begin(key, "owner")
    ceremony.phrase(ceremony.toggle.phrase, pasted=False)
    ceremony.password(password)
    ceremony.finish(**ending)


def attempts(runtime):
    return [record.outcome for record in runtime.audit.records(kind="toggle")]


def at_the_phrase(memagen, *arguments):
    child = pexpect.spawn(
        sys.executable, [*memagen.argv[1:], "toggles", "loosen", *arguments], encoding="utf-8"
    )
    child.expect(r"1\. .*5\. .*> ")
    child.delaybeforesend = 0.002
    return child


def type_line(child, text):
    for key in text:
        child.send(key)
        child.expect_exact("\b \b" if key == "\x7f" else key)
    child.send("\r")


def exit_status(child):
    child.expect(pexpect.EOF)
    return child.wait()


def test_all_22_start_restrictive(memagen):
    assert [row["state"] for row in memagen.json("toggles", "list")] == ["restrictive"] * 22


def test_each_has_a_warning_and_a_phrase_of_its_own():
    rows = all_toggles().values()
    assert {len(toggle.warning) for toggle in rows} == {5}
    assert len({toggle.warning for toggle in rows}) == len({toggle.phrase for toggle in rows}) == 22
    assert {toggle.key: toggle.cooldown for toggle in rows if toggle.cooldown != 60} == {
        "email.auto_send": 120,
        "vault.auto_grant_capabilities": 600,
        "selfmod.enabled": 600,
        "selfmod.auto_apply": 900,
        "selfmod.kill_switch": 900,
    }


def test_the_whole_ceremony_in_a_terminal(memagen, runtime):
    child = at_the_phrase(memagen, "email.auto_send", "--expires", "1h 30m")
    type_line(child, "x\x7f" + all_toggles()["email.auto_send"].phrase)
    dialogue = [
        ("New password", PASSWORD),
        ("Repeat", PASSWORD),
        (r"a day \[50", "many"),
        ("whole number", "7"),
    ]
    for prompt, answer in dialogue:
        child.expect(prompt)
        assert PASSWORD not in child.before
        child.sendline(answer)
    assert exit_status(child) == 0
    setting = runtime.toggles.setting("email.auto_send")
    assert (setting.state, setting.cap) == ("permissive", 7)
    assert setting.expires == pytest.approx(time.time() + 5400, abs=120)
    assert attempts(runtime) == ["loosened"]


@pytest.mark.parametrize("paste", [PHRASE, f"\x1b[200~{PHRASE[:5]}\x1b[201~"], ids=["burst", "marked"])
def test_a_terminal_refuses_a_paste(memagen, runtime, paste):
    child = at_the_phrase(memagen, KEY)
    child.send(paste + "\r")
    assert exit_status(child) == 3
    assert attempts(runtime) == ["pasted"]


@pytest.mark.slow
def test_an_interrupted_attempt_is_audited(memagen, runtime):
    child = at_the_phrase(memagen, KEY)
    child.sendintr()
    assert exit_status(child) == 130
    assert attempts(runtime) == ["abandoned"]


def test_a_pipe_cannot_loosen(memagen, runtime):
    memagen("toggles", "loosen", KEY, stdin=f"{PHRASE}\n{PASSWORD}\n{PASSWORD}\n", status=3)
    assert not runtime.toggles.permissive(KEY)
    assert attempts(runtime) == ["no terminal"]


def test_a_wrong_phrase_ends_the_attempt(runtime):
    ceremony = runtime.toggles.begin(KEY, "owner")
    with pytest.raises(RefusedError, match="did not match"):
        ceremony.phrase(PHRASE.capitalize(), pasted=False)
    with pytest.raises(RefusedError, match="in order"):
        ceremony.password(PASSWORD)


def test_no_step_can_be_skipped_or_left_waiting(now, runtime):
    skipping, waiting = (runtime.toggles.begin(KEY, "owner") for _ in range(2))
    skipping.phrase(PHRASE, pasted=False)
    with pytest.raises(RefusedError, match="in order"):
        skipping.finish()
    now[0] += 601
    with pytest.raises(RefusedError, match="too long"):
        waiting.phrase(PHRASE, pasted=False)


def test_phrase_and_password_are_stored_only_as_hashes(runtime, home):
    go_through(runtime)
    with runtime.store.read() as connection:
        assert connection.scalar(select(toggle_password.c.hash)).startswith("$argon2id$")
    stored = b"".join(file.read_bytes() for file in home.glob("memagen.db*"))
    assert PHRASE.encode() not in stored
    assert PASSWORD.encode() not in stored
    assert runtime.audit.records(kind="toggle")[0].details["phrase_hash"] == runtime.audit.fingerprint(PHRASE)


def test_the_cooldown_is_each_toggles_own_and_outlasts_a_reset(now, runtime):
    go_through(runtime)
    runtime.toggles.reset("owner")
    now[0] += 59
    with pytest.raises(RefusedError, match="again in 1 s"):
        go_through(runtime)
    go_through(runtime, "code.auto_commit")
    now[0] += 1
    go_through(runtime)
    assert attempts(runtime) == ["loosened", "tightened", "cooldown", "loosened", "loosened"]


def test_wrong_passwords_are_throttled(now, runtime):
    with pytest.raises(RefusedError, match="8 characters"):
        go_through(runtime, password="short")
    go_through(runtime, "code.auto_commit")
    for _ in range(3):
        with pytest.raises(RefusedError, match="password is wrong"):
            go_through(runtime, password="a guess at it")
    with pytest.raises(RefusedError, match="again in 30 s"):
        go_through(runtime)
    now[0] += 30
    go_through(runtime)
    assert runtime.toggles.permissive(KEY)


def test_a_loosening_expires_and_its_cap_with_it(now, runtime):
    key = "autonomous.raise_daily_op_cap"
    go_through(runtime, key, cap=5000, lasts=100)
    assert runtime.toggles.cap(key) == 5000
    now[0] += 100
    assert (runtime.toggles.permissive(key), runtime.toggles.cap(key)) == (False, 1000)


@pytest.mark.parametrize(
    ("key", "cap"),
    [
        (KEY, 3),
        ("email.auto_send", 0),
        ("email.auto_send", True),
        ("tools.bypass_catalog_gate", None),
        ("shell.allow_outside_workspace", ["relative"]),
    ],
)
def test_a_bad_cap_loosens_nothing(runtime, key, cap):
    with pytest.raises(UsageError):
        go_through(runtime, key, cap=cap)
    assert not runtime.toggles.permissive(key)


def test_a_typed_cap_is_read_as_it_was_meant(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    caps = {key: toggle.cap for key, toggle in all_toggles().items()}
    assert caps["shell.allow_outside_workspace"].read([" ~/my notes"]) == [
        str(tmp_path.resolve() / "my notes")
    ]
    assert caps["email.recipient_allowlist"].read(["a@b.org, *@c.org"]) == ["a@b.org", "*@c.org"]
    assert [caps["email.auto_send"].read([typed]) for typed in ("", "2,000")] == [50, 2000]


@pytest.mark.parametrize("damage", [{"state": "yes"}, {"cap": "{"}, {"cap": '"all"'}])
def test_unreadable_state_is_restrictive(runtime, damage):
    loosen(runtime, "email.auto_send", 500)
    with runtime.store.write() as connection:
        connection.execute(update(toggles).values(damage))
    assert (runtime.toggles.permissive("email.auto_send"), runtime.toggles.cap("email.auto_send")) == (
        False,
        50,
    )


def test_tightening_is_one_step_and_reaches_a_running_process(memagen, runtime):
    loosen_all(runtime)
    memagen("toggles", "tighten", KEY)
    assert [setting.key for setting in runtime.toggles.settings() if setting.state == "restrictive"] == [KEY]
    memagen("toggles", "reset")
    assert not any(map(runtime.toggles.permissive, all_toggles()))


def test_a_misspelled_key_gets_a_suggestion(memagen):
    assert f'Did you mean "{KEY}"' in memagen("toggles", "tighten", "code.autopush", status=2).stderr
