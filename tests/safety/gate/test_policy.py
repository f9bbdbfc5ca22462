"""Both sides of each toggle that the gate enforces."""

from dataclasses import replace

import pytest

from memagen.safety import policy
from memagen.safety.calls import Need
from memagen.safety.grants import DAY
from memagen.safety.sandbox import Enforcement, Sandbox
from tests.support.toggles import loosen

RECIPIENTS = '[email]\nrecipients = ["*@example.org"]\n'
CONFINED = Enforcement("a sandbox", True, True, True, "")


@pytest.fixture
def enforcing(monkeypatch):
    """Tells the gate of a sandbox with these differences from a full one."""
    return lambda **less: monkeypatch.setattr(Sandbox, "enforces", replace(CONFINED, **less))


@pytest.fixture
def command(desk, enforcing):
    """Judges a command without running it."""
    enforcing()
    desk.add("run", needs=lambda given: [Need("shell", **given)])
    return lambda line, **more: desk.call("run", target=line, **more)


async def flips(desk, key, call, cap=None):
    """The call is denied with the toggle's name, and runs once that is permissive."""
    denied = await call()
    assert denied.status == "denied" and f"toggles loosen {key}" in denied.output, denied.output
    loosen(desk.runtime, key, cap)
    assert (await call()).status == "ok"


async def test_plan_mode_governs_workspace_changes_and_no_other_call(desk):
    await flips(desk, "agent.bypass_plan_mode", lambda: desk.call("fs_write", path="a", content=""))
    desk.add("note", server="notes")
    assert not await desk.runs("note")
    assert not await desk.runs("reach", url="https://example.org/")


async def test_plan_mode_governs_only_commands_that_are_sandboxed(desk, command, enforcing):
    await flips(desk, "agent.bypass_plan_mode", lambda: command("make"))
    enforcing(confined=False)
    person = desk.person("once")
    await command("ls", read_only=True)
    assert "unconfined" in person.asked[0].reasons[0]


async def test_a_read_only_command_asks_only_where_secrets_cannot_be_hidden(command, enforcing):
    assert (await command("ls", read_only=True)).status == "ok"
    enforcing(hides_secrets=False)
    assert (await command("ls", read_only=True)).status == "denied"


async def test_a_writing_command_is_confirmed_where_the_home_cannot_be_protected(desk, command, enforcing):
    desk.be(workspace=desk.runtime.home.parent, rules=("*",))
    assert (await command("make")).status == "ok"
    enforcing(protects_subfolders=False)
    assert "Only a person can confirm" in (await command("make")).output


@pytest.mark.parametrize(
    ("key", "line", "network"),
    [("shell.allow_destructive_flags", "rm -rf build", False), ("net.allow_outbound", "pip install a", True)],
)
async def test_some_commands_are_confirmed_until_a_grant_may_cover_them(desk, command, key, line, network):
    desk.allow("*")
    await flips(desk, key, lambda: command(line, network=network))
    desk.allow()
    assert (await command(line, network=network)).status == "denied"


async def test_a_push_in_the_shell_is_a_push(desk, command):
    desk.allow("*")
    loosen(desk.runtime, "net.allow_outbound")
    await flips(desk, "code.auto_push", lambda: command("git push origin work", network=True))


@pytest.mark.parametrize(
    "need",
    [
        Need("shell", "git commit", toggle="code.auto_commit"),
        Need("shell", "git push origin work", network=True, toggle="code.auto_push"),
        Need("ui_input", "https://example.org/", label="Delete", toggle="net.allow_browser_auto_actions"),
        Need("tool_call", "act", toggle="selfmod.enabled"),
    ],
    ids=lambda need: need.toggle,
)
async def test_a_need_that_names_a_toggle_is_governed_by_it_alone_and_still_needs_a_grant(desk, need):
    desk.add("act", needs=lambda given: [need])
    desk.allow("*")
    await flips(desk, need.toggle, lambda: desk.call("act"))
    desk.allow()
    assert not await desk.runs("act")


@pytest.mark.parametrize("name", ["delete_item", "removeUser", "bulk-erase", "sign_contract", "send"])
async def test_a_destructive_name_is_confirmed_whatever_its_server_hints(desk, name):
    desk.add(name, server="shop", effect="read")
    desk.allow("*")
    await flips(desk, "pcmcp.allow_destructive", lambda: desk.call(name))


async def test_reads_get_forms_signing_in_and_what_undo_covers_are_exempt(desk):
    desk.configure('[tools.effects]\nformat_date = "read"\ntidy = "destructive"\n')
    desk.allow("*", "reach:https://example.org/*")
    names = ("get_purchase_history", "sign_in", "submit_login", "signal", "format_date")
    for name in (*names, "tidy"):
        desk.add(name, server="shop", effect="read")
    assert all([await desk.runs(name) for name in names])
    assert not await desk.runs("tidy")
    form = {"url": "https://example.org/", "label": "Submit"}
    assert [await desk.runs("reach", **form, method=each) for each in ("GET", "POST")] == [True, False]
    assert await desk.writes("a") and await desk.runs("fs_delete", path="a")


async def test_paths_outside_the_workspace_need_the_cap_and_then_a_grant(desk, tmp_path):
    (tmp_path / "open").mkdir()
    inside, beyond = str(tmp_path / "open" / "a"), str(tmp_path / "a")
    desk.allow("*")
    key = "shell.allow_outside_workspace"
    await flips(desk, key, lambda: desk.call("fs_write", path=inside, content=""), [tmp_path / "open"])
    assert not await desk.writes(beyond)
    desk.allow()
    assert not await desk.runs("fs_read", path=inside)


async def test_the_home_cannot_be_read_even_inside_the_workspace(desk):
    desk.be(workspace=desk.runtime.home.parent, rules=("*",))
    assert not await desk.runs("fs_read", path=str(desk.runtime.home / "memagen.db"))


async def test_any_public_host_is_not_a_private_one_from_the_configuration(desk):
    desk.configure('[net]\nallow_private = ["127.0.0.1:8123"]\n')
    await flips(desk, "net.allow_outbound", lambda: desk.call("reach", url="https://example.org/"))
    assert not await desk.runs("reach", url="http://127.0.0.1:8123/")


async def test_a_private_address_that_is_not_listed_is_refused_before_anyone_is_asked(desk):
    person = desk.person("once")
    for host in ("127.0.0.1", "localhost", "0x7f.1"):
        assert "allow_private" in (await desk.call("reach", url=f"https://{host}:8123/")).output
    assert not person.asked
    loosen(desk.runtime, "net.allow_private_ranges")
    assert [await desk.runs("reach", url=f"{each}://127.0.0.1/") for each in ("https", "http")] == [
        True,
        False,
    ]


async def test_mail_is_confirmed_then_sent_up_to_the_daily_cap(desk):
    desk.configure(RECIPIENTS)
    desk.allow("*")
    mail = {"to": ["a@example.org", "B@Example.org"]}
    await flips(desk, "email.auto_send", lambda: desk.call("post", **mail), cap=2)
    assert [await desk.runs("post", **mail) for _ in range(2)] == [True, False]
    desk.now += DAY
    assert await desk.runs("post", **mail)


async def test_an_unlisted_recipient_is_forbidden_even_when_confirmed(desk):
    desk.configure(RECIPIENTS)
    mail = {"to": ["a@example.org", "b@other.test"], "confirmed": True}
    await flips(desk, "email.recipient_allowlist", lambda: desk.call("post", **mail), ["*@other.test"])


async def test_a_secret_needs_its_own_grant_and_never_goes_to_another_host(desk):
    desk.runtime.vault.set("token", "plum-" + "7391" * 4, hosts=["example.org"])
    loosen(desk.runtime, "net.allow_outbound")
    use = {"url": "https://example.org/", "secret": "token"}
    await flips(desk, "vault.auto_grant_capabilities", lambda: desk.call("reach", **use))
    desk.allow("*")
    assert not await desk.runs("reach", url="https://other.test/", secret="token", confirmed=True)


async def test_background_calls_have_a_daily_cap(desk, monkeypatch):
    monkeypatch.setattr(policy, "BACKGROUND_CALLS_A_DAY", 2)
    desk.be(background=True, rules=("*",))
    assert await desk.writes() and await desk.writes()
    await flips(desk, "autonomous.raise_daily_op_cap", lambda: desk.call("fs_read", path="a.txt"), 2000)
