import pytest

from memagen.automation.ui_scripts.checking import ScriptError, steps_of
from memagen.tools.apps.app import App, Program
from memagen.tools.apps.scanning import scan
from tests.support.apps import SAMPLES


@pytest.fixture(scope="module")
def apps():
    return {
        "shop": App("shop", "react", "", scan(SAMPLES / "shop").elements, url="http://example.org/"),
        "notes": App("notes", "click", "", scan(SAMPLES / "notes").elements, {"cli": Program(["notes"])}),
    }


@pytest.mark.parametrize(
    ("line", "tool", "arguments"),
    [
        ('click "Add item"  # by its label', "shop_add_item", {}),
        ("CLICK shop#drop within=“Oat milk” nth=2", "shop_drop", {"within": "Oat milk", "nth": 2}),
        (
            r'fill name "a \"b\"\n$who, ${who}s, $$5, $5"',
            "shop_item_s_name",
            {"text": 'a "b"\nx" y, x" ys, $5, $5'},
        ),
        ("fill name '$who a=b'", "shop_item_s_name", {"text": "$who a=b"}),
        ("fill name O'Neil", "shop_item_s_name", {"text": "O'Neil"}),
        ("fill name 007", "shop_item_s_name", {"text": "007"}),
        ("fill name #tag", "shop_item_s_name", {"text": "#tag"}),
        ('fill name ""', "shop_item_s_name", {"text": ""}),
        ('shop#size(option = "a, b")', "shop_size", {"option": "a, b"}),
        ("uncheck urgent", "shop_urgent", {"checked": False}),
        ("nav /items/3?a=b", "shop_open", {"path": "/items/3?a=b"}),
        ("nav items_by_id_page 3", "shop_items_by_id_page", {"id": "3"}),
        ("key tab enter", "shop_key", {"keys": "tab enter"}),
        ("assert not Milk", "shop_wait", {"text": "Milk", "gone": True, "seconds": 0}),
        ('wait "2"', "shop_wait", {"text": "2"}),
        ("click_at 3 4", "shop_click_at", {"x": 3, "y": 4}),
        ("run add a '-b' times=2", "notes_add", {"words": ["a", "-b"], "times": 2}),
        ("run add -t 2 --quiet --tag=home", "notes_add", {"times": 2, "loud": False, "tag": ["home"]}),
    ],
)
def test_a_line_becomes_one_call(apps, line, tool, arguments):
    step = steps_of(f"set who 'x\" y'\n{line}", apps[tool.partition("_")[0]], {})[1]
    assert (step.line, step.action.tool, step.arguments({"who": 'x" y'})) == (2, tool, arguments)


@pytest.mark.parametrize(
    ("app", "line", "problem"),
    [
        ("shop", "clik save", 'Did you mean "click"?'),
        ("shop", "click saev", 'Did you mean "save"?'),
        ("shop", "fill save x", '"save" takes click, not fill'),
        ("shop", "fill name", '"text" is a required property'),
        ("shop", "fill name two words", 'no place for "words"'),
        ("shop", 'fill name "open', "the quote in column 11 is never closed"),
        ("shop", "fill name $absent", "$absent has no value"),
        ("shop", "click save on-error=ignore", "on-error takes"),
        ("shop", "scroll sideways", "sideways"),
        ("shop", "wait 5000", "For milliseconds"),
        ("notes", "click add", "no verb for notes"),
        ("notes", "run add times=often", "often"),
        ("notes", "run add --time 2", 'Did you mean "--times"?'),
        ("notes", "assert a", "no command has run"),
    ],
)
def test_each_wrong_line_is_named_by_its_number(apps, app, line, problem):
    with pytest.raises(ScriptError) as raised:
        steps_of(f"# a comment\n\n{line}\nwait 1\n{line}", apps[app], {})
    assert [each.partition(":")[0] for each in raised.value.problems] == ["line 3", "line 5"]
    assert problem in raised.value.problems[0]


def test_a_misspelt_variable_is_not_passed_over(apps):
    with pytest.raises(ScriptError, match=r'no line uses \$nmae. Did you mean "name"'):
        steps_of("set name a\nrun add $name", apps["notes"], {"nmae": "b"})


def test_a_script_may_be_pasted_with_its_code_fence(apps):
    (step,) = steps_of("```text\nclick save\n```\n", apps["shop"], {})
    assert (step.line, step.text) == (2, "click save")
