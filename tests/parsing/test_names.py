import pytest

from memagen.core.messages import ToolSpec
from memagen.parsing.names import nearest_names, resolve_name

PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
NAMES = "widget_create delete_file get_user json_to_csv search list_file list_files"
TOOLS = [
    *(ToolSpec(name, "", PATH) for name in NAMES.split()),
    ToolSpec("fs_read", "", PATH, aliases=("read_file",)),
    ToolSpec("send_payment", "", PATH, destructive=True),
]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("functions.fs_read:0", "fs_read"),
        ("FsRead", "fs_read"),
        ("fs.read", "fs_read"),
        ("ReadFile", "fs_read"),
        ("mcp__home__get_user", "get_user"),
        ("create_widget", "widget_create"),
        ("create_markdown_widget", "widget_create"),
        ("widget_craete", "widget_create"),
        ("Delete-File", "delete_file"),
    ],
)
def test_a_name_that_fits_one_tool_resolves(written, meant):
    assert resolve_name(written, TOOLS, {"path": "a"}) == meant


@pytest.mark.parametrize(
    "written",
    [
        *("widget", "web_search", "undelete_file", ""),  # A mere substring.
        *("delete_fiel", "file_delete", "delete_old_file", "send_paymnet"),  # Towards destruction.
        *("set_user", "csv_to_json", "undo_widget_create"),  # Another meaning.
        "list_filez",  # Two fit.
    ],
)
def test_a_gamble_is_refused(written):
    assert resolve_name(written, TOOLS, {"path": "a"}) is None


def test_only_an_exact_name_resolves_with_arguments_that_do_not_fit():
    assert resolve_name("create_widget", TOOLS, {}) is None
    assert resolve_name("widget_create", TOOLS, {}) == "widget_create"


def test_the_nearest_names_come_best_first():
    assert nearest_names("delete_fiel", NAMES.split())[0] == "delete_file"
    assert nearest_names("zzz", NAMES.split()) == []
