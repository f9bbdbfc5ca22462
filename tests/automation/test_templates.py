import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memagen.automation.steps.quoting import render_command
from memagen.automation.steps.templates import TemplateError, literal, render

SCOPE = {"n": 3, "names": ["a", "b"], "row": {"items": [1], "ok": True}, "text": "42", "trap": "{{ n }}"}
AWKWARD = 'it\'s "$(echo ran)" `echo ran` $HOME * ; a=b,c \\ \n #'


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ n }}", 3),
        ("{{ text }}", "42"),
        ("{{ n }}{{ n }}", "33"),
        ("{{ n }}\n", "3\n"),
        ("{{ names | map('upper') }}", ["A", "B"]),
        ("{{ row.items }}", [1]),
        ("is {{ row }}", 'is {"items": [1], "ok": true}'),
        ({"deep": ["{{ n + 1 }}"]}, {"deep": [4]}),
        ("{{ trap }}", "{{ n }}"),
        ("Bearer {{secret:token}} {{ n }}", "Bearer {{secret:token}} 3"),
        ("${#list} {{ n }}", "${#list} 3"),
    ],
)
def test_a_template_keeps_types(template, value):
    assert render(template, SCOPE) == value


@pytest.mark.parametrize(
    "template",
    [
        "{{ text.__class__.__mro__ }}",
        "a {{ cycler.__init__.__globals__ }}",
        "{{ names.append(1) }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ text * 10 ** 10 }}",
        "{% include 'recipe.yaml' %}",
        "{{ missing }}",
        "a {{ [missing] }}",
        "{{ text.upper }}",
    ],
)
def test_a_template_reaches_nothing_but_its_values(template):
    with pytest.raises(TemplateError):
        render(template, SCOPE)


@given(st.lists(st.sampled_from(["{", "}", "%", "#", "\r\n", " n ", '"', "{{secret:a}}"])).map("".join))
def test_any_text_can_be_written_as_a_literal(text):
    assert render(literal(text), SCOPE) == text


@pytest.mark.parametrize(
    "word", ["{{ x }}", '"{{ x }}"', "'{{ x }}'", '"$(printf %s {{ x }})"', "\"$(printf %s '{{ x }}')\""]
)
def test_a_value_in_a_command_stays_text_in_any_quotes(word):
    line = render_command(f"printf %s é{word}", {"x": AWKWARD})
    assert subprocess.check_output(["bash", "-c", line]).decode() == f"é{AWKWARD}"


def test_a_list_is_several_words_and_raw_is_not_quoted():
    assert render_command("{{ a | raw }} {{ b }}", {"a": "ls -l", "b": ["x y", "z"]}) == "ls -l 'x y' z"


@pytest.mark.parametrize(
    "line",
    [
        "cat <<END\n{{ x }}\nEND",
        "echo `echo {{ x }}`",
        "echo $(( {{ x }} ))",
        "(( {{ x }} ))",
        "[[ {{ x }} -eq 1 ]]",
        "echo ${{ x }}",
        "echo \\{{ x }}",
        "echo $'{{ x }}'",
        "echo ${a:-{{ x }}}",
        "true # {{ x }}",
        "echo '{{ x }}",
    ],
)
def test_a_value_is_refused_where_quotes_would_not_hold(line):
    with pytest.raises(TemplateError, match="cannot be quoted"):
        render_command(line, {"x": "a"})
