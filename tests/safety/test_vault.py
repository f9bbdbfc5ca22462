import json
import os
import shutil
import stat
import subprocess
import sys
import time

import pexpect
import pytest
from cryptography.fernet import Fernet
from sqlalchemy import delete, select, update

from memagen.core.errors import MemagenError, RefusedError, UsageError
from memagen.runtime import Runtime
from memagen.safety.calls import Lease, Need
from memagen.safety.keys import VaultKeyError
from memagen.safety.vault import placeholders
from memagen.store.tables.vault import vault, vault_keys

VALUE = "plum-orchard-4417-lantern-quay"
PHRASE = "a long sentence, used as a key"
KEYRING = """
import json, os, pathlib, keyring.backend

class Keyring(keyring.backend.KeyringBackend):
    priority = 1
    file = pathlib.Path(os.environ["KEYRING_FILE"])

    def get_password(self, service, account):
        return json.loads(self.file.read_text()).get(account)

    def set_password(self, service, account, password):
        self.file.write_text(json.dumps(json.loads(self.file.read_text()) | {account: password}))
"""


def stored(home, name="token", **environ):
    """The value as a new process would find it."""
    store = {"MEMAGEN_HOME": str(home), "MEMAGEN_DATABASE_URL": os.environ.get("MEMAGEN_DATABASE_URL", "")}
    runtime = Runtime(environ=store | environ)
    try:
        return runtime.vault.lookup(name, reader="test")
    finally:
        runtime.close()


def lease(name="token", host="api.example.org", lasts=60):
    return Lease(
        7, "hash", time.time() + lasts, "s1", "net_fetch", (Need("secret_use", name, host=host),), "g1"
    )


def test_a_value_is_in_no_file_and_no_output(memagen, home):
    said = [memagen("vault", "set", "token", "--host", "API.Example.org", stdin=VALUE + "\n")]
    said += [memagen("vault", "list", "--json"), memagen("audit", "export")]
    assert stored(home) == VALUE
    assert json.loads(said[1].stdout)[0]["hosts"] == ["api.example.org"]
    assert all(VALUE not in done.stdout + done.stderr for done in said)
    assert all(VALUE.encode() not in file.read_bytes() for file in home.iterdir())
    assert stat.S_IMODE((home / "vault.key").stat().st_mode) == 0o600


@pytest.mark.slow
def test_the_prompt_does_not_show_the_value(memagen, home):
    child = pexpect.spawn(sys.executable, [*memagen.argv[1:], "vault", "set", "token"], encoding="utf-8")
    child.expect("Value of token")
    child.sendline(VALUE)
    assert VALUE not in child.read()
    assert stored(home) == VALUE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.slow
def test_a_value_saved_on_windows_is_read_without_its_mark_or_line_end(memagen, home, encoding):
    subprocess.run(
        [*memagen.argv, "vault", "set", "token"], input=f"{VALUE} \r\n".encode(encoding), check=True
    )
    assert stored(home) == VALUE


@pytest.mark.parametrize("arguments", [("token", VALUE), (f"token={VALUE}",)])
def test_a_value_among_the_arguments_is_refused_and_not_repeated(memagen, arguments):
    assert VALUE not in memagen("vault", "set", *arguments, status=2).stderr


def test_a_new_value_keeps_the_hosts(memagen, runtime):
    runtime.vault.set("token", "an earlier value", ["example.org:8443"])
    memagen("vault", "set", "token", stdin=VALUE)
    assert runtime.vault.hosts("token") == ("example.org:8443",)
    assert runtime.vault.lookup("token", reader="test") == VALUE


@pytest.mark.parametrize(
    ("value", "hint"),
    [("hunter2", "…"), ("x" * 19, "…"), (VALUE, "…quay"), ("ghp_" + "a" * 32 + "wxyz", "ghp_…wxyz")],
)
def test_a_hint_is_a_known_prefix_and_four_characters_of_a_long_value(runtime, value, hint):
    runtime.vault.set("token", value)
    assert runtime.vault.entries()[0].hint == hint


@pytest.mark.parametrize(
    ("name", "value", "host"),
    [
        ("two words", VALUE, "a.org"),
        ("token", " \n", "a.org"),
        ("token", "a\0b", "a.org"),
        *(("token", VALUE, host) for host in ("https://a.org", "a.org/x", "a.org:x", "me@a.org", "*", "")),
    ],
)
def test_a_bad_entry_is_refused_and_the_old_one_stays(runtime, name, value, host):
    runtime.vault.set("token", "the earlier value")
    with pytest.raises(UsageError):
        runtime.vault.set(name, value, [host])
    assert runtime.vault.lookup("token", reader="test") == "the earlier value"


@pytest.mark.parametrize(
    ("bound", "host", "covered"),
    [
        ("example.org", "EXAMPLE.org.:8443", True),
        ("example.org", "api.example.org", False),
        ("example.org", "example.org.other.test", False),
        ("example.org:8443", "example.org:8444", False),
        ("example.org:8443", "example.org", False),
        ("example.org:443", "example.org", True),
        ("*.example.org", "api.example.org", True),
        ("*.example.org", "badexample.org", False),
        ("bücher.example", "xn--bcher-kva.example", True),
        ("::1", "[::1]:80", True),
    ],
)
def test_a_binding_covers_only_its_host(runtime, bound, host, covered):
    runtime.vault.set("token", VALUE, [bound])
    assert runtime.vault.is_bound("token", host) is covered


def test_a_use_under_a_lease_is_audited_with_its_grant_and_a_fingerprint(runtime):
    runtime.vault.set("token", VALUE, ["api.example.org"])
    assert runtime.vault.use("token", lease=lease(), host="api.example.org") == VALUE
    [read] = runtime.audit.records(kind="vault_read")
    assert (read.actor, read.target, read.grant, read.ref) == ("tool:net_fetch", "token", "g1", 7)
    assert read.details == {"fingerprint": runtime.audit.fingerprint(VALUE)}


@pytest.mark.parametrize(
    ("terms", "host"),
    [
        ({"name": "other"}, "api.example.org"),
        ({}, "second.example.org"),
        ({"host": "unbound.example.org"}, "unbound.example.org"),
        ({"lasts": -1}, "api.example.org"),
    ],
)
def test_any_other_use_is_refused_and_audited(runtime, terms, host):
    runtime.vault.set("token", VALUE, ["api.example.org", "second.example.org"])
    with pytest.raises(RefusedError):
        runtime.vault.use("token", lease=lease(**terms), host=host)
    assert [read.decision for read in runtime.audit.records(kind="vault_read")] == ["denied"]


def test_filling_is_one_pass_and_names_a_missing_entry(runtime):
    runtime.vault.set("outer", r"\1 {{secret:inner}}")
    assert runtime.vault.fill("<{{secret:outer}}>", reader="test") == r"<\1 {{secret:inner}}>"
    assert placeholders("{{secret:a}} {{ secret:b }} {{secret:a}} {{c}}") == ["a", "b"]
    with pytest.raises(UsageError, match=r'no entry "outr"\. Did you mean "outer"'):
        runtime.vault.fill("{{secret:outr}}", reader="test")


def test_looking_into_an_empty_vault_writes_nothing(runtime, home):
    assert runtime.vault.lookup("token", reader="test") is None
    assert runtime.vault.entries() == runtime.audit.records() == []
    assert not (home / "vault.key").exists()


def test_a_removed_entry_is_gone(memagen, runtime):
    runtime.vault.set("token", VALUE)
    memagen("vault", "remove", "token")
    assert runtime.vault.entries() == []
    assert 'no entry "token"' in memagen("vault", "remove", "token", status=2).stderr


def test_a_damaged_entry_is_named_and_stops_a_rotation(runtime, home):
    runtime.vault.set("token", VALUE)
    runtime.vault.set("worn", VALUE)
    with runtime.store.write() as connection:
        connection.execute(update(vault).where(vault.c.name == "worn").values(sealed="x"))
    with pytest.raises(MemagenError, match='"worn" is damaged'):
        runtime.vault.rotate()
    assert stored(home) == VALUE


def test_a_copy_of_the_home_works(runtime, home, tmp_path):
    runtime.vault.set("token", VALUE)
    assert stored(shutil.copytree(home, tmp_path / "copy")) == VALUE


def test_a_wrong_or_missing_key_is_an_error_and_never_a_fresh_vault(memagen, runtime, home):
    runtime.vault.set("token", VALUE)
    assert "is wrong" in memagen("vault", "list", env={"MEMAGEN_VAULT_KEY": PHRASE}, status=2).stderr
    key = (home / "vault.key").read_text()
    (home / "vault.key").unlink()
    assert "is missing" in memagen("vault", "set", "other", stdin=VALUE, status=2).stderr
    assert not (home / "vault.key").exists()
    assert stored(home, MEMAGEN_VAULT_KEY=key) == VALUE


def test_a_store_that_lost_its_keys_gets_no_new_ones(runtime, home):
    runtime.vault.set("token", VALUE)
    with runtime.store.write() as connection:
        connection.execute(delete(vault_keys))
    with pytest.raises(VaultKeyError, match="lost the keys"):
        stored(home)


@pytest.mark.parametrize("key", [PHRASE, Fernet.generate_key().decode()], ids=["phrase", "fernet"])
def test_the_variable_takes_the_place_of_the_file(runtime, home, monkeypatch, key):
    monkeypatch.setenv("MEMAGEN_VAULT_KEY", key)
    runtime.vault.set("token", VALUE)
    runtime.vault.rotate()
    assert stored(home, MEMAGEN_VAULT_KEY=key) == VALUE
    with pytest.raises(VaultKeyError, match="sealed with a key from MEMAGEN_VAULT_KEY"):
        stored(home)


def test_a_weak_key_is_refused(runtime, monkeypatch):
    monkeypatch.setenv("MEMAGEN_VAULT_KEY", "1234")
    with pytest.raises(VaultKeyError, match="at least 12"):
        runtime.vault.set("token", VALUE)


@pytest.mark.slow
def test_rotation_moves_to_the_next_variable(memagen, runtime, home, monkeypatch):
    monkeypatch.setenv("MEMAGEN_VAULT_KEY", PHRASE)
    runtime.vault.set("token", VALUE)
    memagen("vault", "rotate", env={"MEMAGEN_NEW_VAULT_KEY": PHRASE[::-1]})
    assert stored(home, MEMAGEN_VAULT_KEY=PHRASE[::-1]) == VALUE
    with pytest.raises(VaultKeyError):
        stored(home, MEMAGEN_VAULT_KEY=PHRASE)


@pytest.mark.slow
def test_the_keyring_comes_before_the_file(memagen, home, tmp_path):
    (tmp_path / "json_keyring.py").write_text(KEYRING)
    (ring := tmp_path / "ring.json").write_text("{}")
    env = {
        "PYTHON_KEYRING_BACKEND": "json_keyring.Keyring",
        "PYTHONPATH": str(tmp_path),
        "KEYRING_FILE": str(ring),
    }
    memagen("vault", "set", "token", stdin=VALUE, env=env)
    assert "OS keyring" in memagen("vault", "rotate", env=env).stderr
    assert not (home / "vault.key").exists()
    assert stored(home, MEMAGEN_VAULT_KEY=list(json.loads(ring.read_text()).values())[-1]) == VALUE
    assert "from the OS keyring" in memagen("vault", "list", status=2).stderr


def test_rotation_replaces_key_and_ciphertext_under_a_running_process(memagen, runtime, home):
    def sealed():
        with runtime.store.read() as connection:
            return connection.scalar(select(vault.c.sealed))

    runtime.vault.set("token", VALUE)
    old_key, old_sealed = (home / "vault.key").read_text(), sealed()
    memagen("vault", "rotate")
    assert sealed() != old_sealed
    assert old_key not in (home / "vault.key").read_text()
    assert runtime.vault.lookup("token", reader="test") == VALUE
    assert runtime.audit.verify().ok
    with pytest.raises(VaultKeyError):
        stored(home, MEMAGEN_VAULT_KEY=old_key)
