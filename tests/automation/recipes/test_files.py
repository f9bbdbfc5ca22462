import pytest

from memagen.automation.recipes.book import Book
from memagen.automation.recipes.checking import checked_values, read_recipe
from memagen.core.errors import UsageError

STEP = "steps:\n  - {tool: note}\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (STEP + "  - {tool: fs_raed}", 4, "nearest names are: fs_read"),
        (STEP + "  - tool: fs_read\n    args:\n      paht: a", 6, 'Did you mean "path"?'),
        (STEP + "  - {tool: fs_write, args: {path: a}}", 4, 'needs the argument "content"'),
        (STEP + "  - {tool: note, args: {number: many}}", 4, "number"),
        (STEP + "  - tool: note\n    retrys: 2", 5, 'Did you mean "retries"?'),
        (STEP + "  - {tool: note, retries: -1}", 4, '"retries"'),
        (STEP + "  - {tool: note, prompt: Hi}", 4, "exactly one of"),
        (STEP + "  - {prompt: Hi, tools: [fs_raed]}", 4, "fs_read"),
        (STEP + "  - fs_read", 4, "keys with their values"),
        (STEP + "  - {tool: trial}", 4, "cannot call itself"),
        (STEP + "  - prompt: {{ week }}", 4, "needs quotes"),
        (STEP + "  - prompt: 'a\u2028 b\x85 c'\n  - prompt: {{ week }} ends", 5, "needs quotes"),
        (STEP + "  - prompt: 'a\u2028 b\x85 c'\n  - {tool: fs_raed}", 5, "fs_read"),
        (STEP + "  - prompt: '{{ a b }}'", 4, "Cannot fill in"),
        (STEP + "  - prompt: '{{ today | uper }}'", 4, "uper"),
        (STEP + "  - {tool: shell_execute, args: {command: 'echo `{{ today }}`'}}", 4, "backticks"),
        (STEP + "\t- {tool: note}", 4, "not tabs"),
        (STEP + "steps: []", 4, "given twice"),
        (STEP + "output: !!python/name:os.getcwd a", 4, "no tags"),
        ("parameters: {week: {}}\nsteps:\n  - prompt: '{{ weak }}'", 4, 'Did you mean "week"?'),
        ("parameters: {week: {type: integer, default: soon}}\n" + STEP, 2, "of type integer"),
        ("parameters: {steps: {}}\n" + STEP, 2, "another word"),
        ("steps:\n  - {id: a, tool: note}\n  - {id: a, tool: note}", 4, "Two steps"),
        ("steps:\n  - {id: notes, tool: note}\n  - prompt: '{{ steps.note.output }}'", 4, '"notes"?'),
        ("steps:\n  - {id: a, tool: note}\n  - prompt: '{{ steps.a.outptu }}'", 4, '"output"?'),
        (
            "steps:\n  - parallel:\n    - {id: a, tool: note}\n    - {tool: note, when: steps.a.ok}",
            5,
            "No earlier",
        ),
        ("steps: &a [*a]", 1, "holds itself"),
        ("steps: []", 2, "at least one"),
        ("description: none", 1, '"steps" is missing'),
    ],
)
def test_a_fault_is_named_with_its_line(kitchen, text, line, words):
    with pytest.raises(UsageError) as caught:
        kitchen.read(text)
    assert f"recipe.yaml, line {line}: " in str(caught.value)
    assert words in str(caught.value)


def test_a_plain_value_is_what_was_written(kitchen):
    texts = ["no", "007", "12:30", "1.10", "2026-03-01"]
    routine = kitchen.read(f"steps:\n  - {{tool: note, for_each: [{', '.join(texts)}, 7, true]}}")
    assert routine.steps[0].for_each == [*texts, 7, True]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_alike(kitchen, tmp_path, encoding):
    text = "name: trial\nsteps:\n  - prompt: |\n      Résumé\n      again\n"
    (tmp_path / "saved.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_recipe(tmp_path / "saved.yaml", kitchen.runtime.catalog) == kitchen.read(text)


def test_a_pasted_recipe_reads_alike(kitchen, tmp_path):
    text = "name: trial\nsteps:\n  - tool: note\n"
    (tmp_path / "pasted.yaml").write_text(f"```yaml\n{text}```\n".replace(" ", "\xa0"), "utf-8")
    assert read_recipe(tmp_path / "pasted.yaml", kitchen.runtime.catalog) == kitchen.read(text)


def test_values_take_their_declared_types(kitchen):
    declared = "{n: {type: integer}, on: {type: boolean}, all: {type: array}, s: {}, d: {default: ''}}"
    routine = kitchen.read(f"parameters: {declared}\n{STEP}")
    given = {"n": "7", "on": "false", "all": '["a", 2]', "s": "007"}
    assert checked_values(routine, given) == {"n": 7, "on": False, "all": ["a", 2], "s": "007", "d": ""}
    for wrong, words in [({"n": "x"}, "of type integer"), ({"al": "1"}, '"all"?'), ({"n": None}, "--set n=")]:
        with pytest.raises(UsageError, match=words):
            checked_values(routine, given | wrong)


def test_only_a_change_makes_a_version_and_none_is_used_twice(kitchen):
    changed = STEP + "description: Other."
    assert [kitchen.add(text).version for text in (STEP, STEP, changed)] == [1, 1, 2]
    assert kitchen.runtime.catalog.get("trial").tool.description == "Other."
    Book(kitchen.runtime).remove("trial")
    kitchen.runtime.catalog.refresh()
    assert kitchen.runtime.catalog.get("trial") is None
    assert kitchen.add(STEP).version == 3


async def test_a_vault_value_is_stored_in_no_recipe_and_no_run(kitchen):
    kitchen.runtime.vault.set("token", "plum-orchard-4417")
    with pytest.raises(UsageError, match="holds a key"):
        kitchen.add(STEP + "description: plum-orchard-4417")
    with pytest.raises(UsageError, match="holds a key"):
        await kitchen.run("parameters: {a: {}}\n" + STEP, a="plum-orchard-4417")
