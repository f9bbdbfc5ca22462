"""Settings copied from a page or a chat mean the same, in every kind of file."""

import io

import pytest

from memagen.automation.recipes.document import Document, DocumentError
from memagen.core.config.file import load_config
from memagen.core.decoding import read_standard_input
from memagen.core.errors import UsageError
from memagen.memory.json_lines import read_lines
from memagen.tools.mcp.importing.files import read_document
from memagen.tools.web.openapi.loading import load

TOML = '[providers.a]\nbase_url = "http://a.test"\nheaders = {X-Name = "a\xa0b"}\n'
YAML = 'providers:\n  a:\n    base_url: "http://a.test"\n    headers:\n      X-Name: a\xa0b\n'
JSON = '{\n  "providers": {"a": {"base_url":"http://a.test","headers":{"X-Name":"a\xa0b"}}}\n}\n'
MEANT = {"providers": {"a": {"base_url": "http://a.test", "headers": {"X-Name": "a\xa0b"}}}}
READERS = {
    "config.toml": (TOML, lambda path: load_config(path.parent).model_dump(exclude_unset=True)),
    "mcp.toml": (TOML, read_document),
    "mcp.yaml": (YAML, read_document),
    "mcp.json": (JSON, read_document),
    "api.yaml": (YAML, lambda path: load(path.read_text(), path.name)),
    "api.json": (JSON, lambda path: load(path.read_text(), path.name)),
    "notes.jsonl": (JSON, lambda path: read_lines(path)[0].value),
    "recipe.yaml": (YAML, lambda path: Document.read(path.read_text()).data),
}
PASTES = {
    "fenced": lambda text: f"\n```text \n{text}```\n",
    "no-break spaces after keys": lambda text: text.replace(": ", ":\xa0").replace("l = ", "l\xa0=\xa0"),
    "no-break indents": lambda text: "\xa0\xa0" + text.replace("\n", "\n\xa0\xa0").replace("  ", "\xa0\xa0"),
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("name", READERS)
def test_a_pasted_file_means_the_same(home, name, paste):
    text, read = READERS[name]
    (home / name).write_text(PASTES[paste](text))
    assert read(home / name) == MEANT


@pytest.mark.parametrize("outer", ["", "```\n"])
def test_a_fence_inside_a_value_stays(home, outer):
    (home / "a.toml").write_text(f'{outer}note = """\n```sh\nmake\n```\n"""\n{outer}')
    assert read_document(home / "a.toml") == {"note": "```sh\nmake\n```\n"}


@pytest.mark.parametrize("name", ["mcp.json", "api.json", "notes.jsonl"])
def test_json_may_have_comments_and_trailing_commas(home, name):
    (home / name).write_text('// Mine\n{"a":\xa0"//b,]", /* "c": 1 */ "d": [1,],}')
    assert READERS[name][1](home / name) == {"a": "//b,]", "d": [1]}


def test_no_break_indents_are_not_taken_for_part_of_a_key():
    assert load("paths:\n\xa0\xa0/a: 1\n", "api.yaml") == {"paths": {"/a": 1}}


def test_a_no_break_space_in_a_descriptions_prose_stays():
    assert load("note: |\n  \xa0one\n  two\n", "api.yaml") == {"note": "\xa0one\ntwo\n"}


def test_a_mistake_in_a_fence_is_named_with_its_own_line(home):
    (home / "config.toml").write_text('```toml\nmodle = "a"\n```')
    with pytest.raises(UsageError, match='line 2: unknown key "modle"'):
        load_config(home)


@pytest.mark.parametrize("escape", ["99999999", "00110000"])
@pytest.mark.parametrize("name", ["mcp.yaml", "api.yaml", "recipe.yaml"])
def test_an_escape_that_names_no_character_is_refused(home, name, escape):
    (home / name).write_text(f'a: "\\U{escape}"')
    with pytest.raises((UsageError, DocumentError), match=r"not valid YAML|names no character"):
        READERS[name][1](home / name)


def test_standard_input_is_read_as_a_file_is(monkeypatch):
    def piped(data):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return read_standard_input()

    assert piped("é\r\nb\rc\u2028d".encode("utf-16")) == "é\nb\nc\u2028d"
    with pytest.raises(UsageError, match="Standard input is not text"):
        piped(bytes(range(256)))


def test_a_recipe_of_too_many_values_is_refused_with_the_line():
    with pytest.raises(DocumentError) as raised:
        Document.read("name: a\nsteps: [" + "1," * 100_000 + "]")
    assert (raised.value.line, raised.value.problem) == (2, "It has more than 100,000 values.")


def test_tabs_in_a_description_are_named():
    with pytest.raises(UsageError, match=r"line 2.*not tabs"):
        load("paths:\n\t/a: {}", "api.yaml")
