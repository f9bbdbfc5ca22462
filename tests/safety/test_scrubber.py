import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

VALUE = 'plum/orchard "44"+17 lantérn?quay>>~'
DATA = VALUE.encode()
MASK = "[vault-masked:token]"
SPELLINGS = {
    "plain": VALUE,
    "base64": base64.b64encode(DATA).decode(),
    "base64url": base64.urlsafe_b64encode(DATA).decode(),
    "hex": DATA.hex(),
    "HEX": DATA.hex().upper(),
    "url": quote(VALUE, safe=""),
    "form": quote_plus(VALUE),
    "json": json.dumps(VALUE)[1:-1],
    "json within json": json.dumps(json.dumps(VALUE)[1:-1])[1:-1],
    "wrapped": VALUE[:9] + "\r\n" + VALUE[9:],
}


@pytest.fixture
def scrubber(runtime):
    runtime.vault.set("token", VALUE)
    return runtime.scrubber


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_is_masked_and_is_a_leak(scrubber, spelling):
    assert scrubber.mask(f"a {spelling} b\n{spelling}") == f"a {MASK} b\n{MASK}"
    assert scrubber.leak_in(f"a {spelling} b") == 'the vault secret "token"'


@pytest.mark.parametrize("before", [0, 1, 2, 40, 41, 42])
def test_base64_is_found_at_every_alignment_and_across_lines(scrubber, before):
    encoded = base64.encodebytes(b"x" * before + DATA + b" and more").decode()
    left, right = scrubber.mask(encoded).split(MASK)
    assert len(left) <= before * 4 // 3 + 1
    assert len(right) <= len(" and more") * 4 // 3 + 5


def test_partial_url_encoding_is_a_leak(scrubber):
    assert scrubber.leak_in("%70" + VALUE[1:])


def test_clean_text_is_the_same_object(scrubber):
    text = f"{VALUE[:-1]} is one character short\n"
    assert scrubber.mask(text) is text
    assert scrubber.leak_in(text) is None


def test_overlapping_values_leave_nothing_of_either(runtime):
    runtime.vault.set("one", "abcdef-123456")
    runtime.vault.set("two", "123456-uvwxyz")
    assert runtime.scrubber.mask("(abcdef-123456-uvwxyz)") == "([vault-masked:one])"


def test_one_line_of_a_key_file_is_masked(runtime):
    lines = ["Qk" * 20, "Zp" * 20]
    runtime.vault.set("token", "\n".join(lines))
    assert runtime.scrubber.mask(f"key.pem:2: {lines[1]}") == f"key.pem:2: {MASK}"


def test_a_value_that_is_its_own_name_spoils_neither_mask_nor_placeholder(runtime):
    runtime.vault.set("postgres", "postgres")
    masked = runtime.scrubber.mask("postgres {{secret:postgres}}")
    assert masked == runtime.scrubber.mask(masked) == "[vault-masked:postgres] {{secret:postgres}}"


def test_a_mask_is_told_from_a_placeholder(scrubber):
    assert scrubber.has_mask(scrubber.mask(f"KEY={VALUE}"))
    assert not scrubber.has_mask("KEY={{secret:token}}")


def test_json_is_masked_in_keys_strings_and_numbers(runtime, scrubber):
    runtime.vault.set("pin", "90210777")
    masked = scrubber.mask_json({VALUE: [{"a": f"<{VALUE}>"}, 90210777, 5, None, True]})
    assert masked == {MASK: [{"a": f"<{MASK}>"}, "[vault-masked:pin]", 5, None, True]}


def test_an_entry_from_another_process_is_masked_at_once_and_read_once(memagen, runtime):
    assert runtime.scrubber.mask(VALUE) == VALUE
    memagen("vault", "set", "token", stdin=VALUE)
    assert [runtime.scrubber.mask(VALUE) for _ in range(3)] == [MASK] * 3
    assert [read.actor for read in runtime.audit.records(kind="vault_read")] == ["scrubber"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    pieces=st.lists(st.sampled_from([*SPELLINGS.values(), VALUE[:7], VALUE[7:], "p", "\n", " "]), max_size=6),
    sizes=st.lists(st.integers(1, 50), min_size=1),
)
def test_any_chunking_gives_the_same_masked_text(scrubber, pieces, sizes):
    rest = text = "".join(pieces)
    stream, shown = scrubber.stream(), []
    while rest:
        size = sizes[len(shown) % len(sizes)]
        shown.append(stream.feed(rest[:size]))
        rest = rest[size:]
    assert "".join(shown) + stream.close() == scrubber.mask(text)


def test_a_stream_holds_back_only_what_may_begin_a_value(scrubber):
    stream = scrubber.stream()
    assert [stream.feed("a ripe plum"), stream.feed(" tree!"), stream.close()] == [
        "a ripe ",
        "plum tree!",
        "",
    ]


@pytest.mark.parametrize(
    ("prefix", "rest", "name"),
    [
        ("sk-ant-", "api03-" + "aB3" * 12, "Anthropic"),
        ("ghp_", "aB3" * 12, "GitHub"),
        ("AKIA", "AB23" * 4, "AWS"),
        ("-----BEGIN ", "OPENSSH PRIVATE KEY-----", "private key"),
    ],
)
def test_well_known_keys_are_leaks_without_being_in_the_vault(runtime, prefix, rest, name):
    for text in (f"key={prefix}{rest}", quote(f"key={prefix}{rest}"), json.dumps(f"key\n{prefix}{rest}")):
        assert name in runtime.scrubber.leak_in(text)


@pytest.mark.parametrize(
    "text",
    ["/blog/sk-learn-for-absolute-beginners", "task-" + "a1" * 16, "-----BEGIN PUBLIC KEY-----", "ASIA"],
)
def test_ordinary_text_is_no_key(runtime, text):
    assert runtime.scrubber.leak_in(text) is None
