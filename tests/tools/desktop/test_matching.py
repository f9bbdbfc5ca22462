"""How labels, keys, points and commands are read."""

import pytest

from memagen.catalog.tool import ToolError
from memagen.tools.desktop import keys, naming
from memagen.tools.desktop.finding import Miss, Query, find
from memagen.tools.desktop.labels import is_near, plain
from memagen.tools.desktop.node import Bounds, Node, Surface, Tree, Window
from memagen.tools.desktop.own import Own
from memagen.tools.desktop.vision import read_point


@pytest.mark.parametrize(
    "label",
    ["Save _As…", "Save &As...", "SAVE AS:", "Save\u00a0As\tCtrl+S", "Save As (Ctrl+S)", " Save As...  "],
)
def test_a_label_is_the_same_whatever_its_dress(label):
    assert plain(label) == "save as"


@pytest.mark.parametrize(
    ("asked", "label", "near"),
    [
        *[
            (*pair, True)
            for pair in (("Cancle", "Cancel"), ("SaveAs", "Save As"), ("Prefrences", "Preferences"))
        ],
        *[(*pair, False) for pair in (("Import file", "Export file"), ("Lock", "Unlock"), ("Next", "Text"))],
        *[(*pair, False) for pair in (("Tab 10", "Tab 11"), ("Plan A", "Plan B"), ("On", "OK"), ("", "+"))],
    ],
)
def test_a_slip_is_near_and_another_word_is_not(asked, label, near):
    assert is_near(asked, label) == near


def window(title, *children, states=(), app="notes"):
    return Window(app, Node("window", title, states=set(states), children=list(children)))


def test_a_loose_match_is_not_trusted_in_an_incomplete_tree():
    tree = Tree([window("Main", Node("button", "Save"))], ["mail is not responding"])
    assert find(Query("Save"), tree).node.label == "Save"
    assert find(Query("Svae"), tree).gaps == tree.gaps


def test_duplicates_are_settled_only_by_what_can_take_the_input():
    main, ask = (
        window("Main", Node("button", "Save")),
        window("Ask", Node("button", "Save"), states=["modal"]),
    )
    assert find(Query("Save"), Tree([main, ask])).window is ask
    other = window("Mail", Node("button", "Save"), app="mail")
    assert isinstance(find(Query("Save"), Tree([main, other])), Miss)
    assert find(Query("Save", window="mail"), Tree([main, other])).window is other
    assert isinstance(
        find(Query("Pasts"), Tree([window("", Node("button", "Paste"), Node("button", "Posts"))])), Miss
    )


@pytest.mark.parametrize(
    ("labels", "fields", "expected"),
    [
        ({"W": (0, 0), "px": (130, 0), "H": (200, 0)}, [(50, 0), (250, 0)], ["W", "H"]),
        ({"First": (0, 0), "Last": (200, 0)}, [(0, 25), (200, 25)], ["First", "Last"]),
        ({"From": (0, 0), "To": (0, 50)}, [(0, 25), (0, 75)], ["From", "To"]),
        ({"Street": (0, 0)}, [(50, 0), (50, 25)], ["Street", ""]),
        ({"Title": (0, 0)}, [(0, 200)], [""]),
    ],
)
def test_a_field_takes_the_label_beside_or_above_it(labels, fields, expected):
    boxes = [Node("textbox", bounds=Bounds(*at, 70, 20)) for at in fields]
    texts = [Node("label", text, bounds=Bounds(*at, 40, 20)) for text, at in labels.items()]
    naming.name_by_layout(Node("window", children=[*boxes, *texts]))
    assert [each.label for each in boxes] == expected


def test_keys_are_read_as_people_write_them():
    written = keys.parse("Control + Shift+S, Page Down ctrl++ ArrowUp Return A")
    assert list(map(str, written)) == ["ctrl+shift+s", "pagedown", "ctrl++", "up", "enter", "A"]
    for wrong in ("", "hello", "a+b", "tab " * 65):
        with pytest.raises(ToolError):
            keys.parse(wrong)


@pytest.mark.parametrize(
    ("answer", "point"),
    [
        ('```json\n{"y": 5, "x": 9}```', (9, 5)),
        ("[0.5, 0.25]", (50, 25)),
        ("(100, 5)", None),
        ("(1, 2) or (3, 4)", None),
    ],
)
def test_a_vision_model_must_give_one_point_on_the_screen(answer, point):
    assert read_point(answer, 100, 100) == point


def test_a_window_that_only_mentions_memagen_is_not_its_own(home):
    for title in ("/src/memagen/README.md - Mousepad", "About memagen users", f"{home}2/notes.txt"):
        assert not Own(home).reason(Surface("mousepad", title))
    assert Own(home).reason(Surface("xterm", "anything"))


async def test_with_no_display_each_tool_says_so(drive):
    for verb, arguments in {
        "dump": {},
        "click": {"label": "OK"},
        "keys": {"keys": "a"},
        "screenshot": {},
    }.items():
        assert "DISPLAY is not set" in await drive(verb, "error", **arguments)


async def test_only_an_application_with_files_is_launched_under_a_grant(drive, home, tmp_path, monkeypatch):
    (tmp_path / "applications").mkdir()
    (tmp_path / "applications" / "false.desktop").write_text("[Desktop Entry]\nExec=false %U\n")
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path))
    assert "ended with status 1" in await drive("launch", "error", command="false notes.txt")
    assert "outside the workspace" in await drive("launch", "denied", command="false ../notes.txt")
    for command in ("false --plugin x", "sh -c 'touch made'", "touch made"):
        assert "Only a person" in await drive("launch", "denied", command=command)
    drive.answer = "once"
    for command in ("env memagen start", f"false {home}/config.toml", "xterm"):
        assert "may not" in await drive("launch", "denied", command=command)
    assert "no program" in await drive("launch", "error", command="no-such-program")
