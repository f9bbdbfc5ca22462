"""Real GTK and Qt programs, on an X server and a D-Bus session that the tests start."""

import asyncio
import base64
import io
import os
import re
import signal
from pathlib import Path

import PIL.Image
import pytest

from tests.support.desktop import PYTHON, Desktop, end
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.needs("Xvfb", "dbus-daemon", "mousepad", PYTHON)]
both = pytest.mark.parametrize("program", ["gtk3_notes", "qt_notes"])
TEXT = "Grüße, 世界 🙂\nsecond line"


@pytest.fixture(scope="module")
def desktop():
    with Desktop() as desktop:
        yield desktop


@pytest.fixture
def start(desktop, drive, no_real_screen, monkeypatch, tmp_path):
    """Starts a program. Its `says(...)` waits until it has printed just these lines."""
    for name, value in desktop.environ.items():
        monkeypatch.setenv(name, value)
    started = []

    async def start(program, *arguments, shows="Note"):
        printed = tmp_path / f"{len(started)}.txt"
        with printed.open("wb") as output:
            script = Path(__file__).parent / "programs" / f"{program}.py"
            started.append(process := desktop.start(PYTHON, script, *arguments, output=output))

        def says(*lines):
            until(lambda: len(printed.read_text().splitlines()) >= len(lines), 20)
            assert printed.read_text().splitlines() == list(lines)

        process.says = says
        await drive("wait", label=shows, seconds=60)
        return process

    yield start
    for process in started:
        end(process)


@both
async def test_a_modal_dialog_is_filled_in(start, drive, program):
    notes = await start(program)
    await drive("click", label="Details")
    await drive("wait", label="Urgent")
    assert "behind the dialog" in await drive("click", "error", label="Save")
    await drive("type", field="Name", text="Zoë")
    await drive("type", field="city", text="Porto")
    await drive("type", field="city", text="-Évora山!", append=True)
    await drive("type", field="Password", text="hunter2")
    assert "from 0 to 10" in await drive("type", "error", field="Copies", text="11")
    await drive("type", field="Copies", text="3")
    assert "Green" in await drive("select", "error", field="Colour", option="Purple")
    await drive("select", field="Colour", option="blue")
    await drive("check", label="Urgent")
    dump = await drive("dump", window="Details")
    assert 'password "Password" = "••••"' in dump and "hunter2" not in dump and "Delete" not in dump
    await drive("click", label="OK")
    notes.says("details Zoë Porto-Évora山! hunter2 3 Blue True")


@both
async def test_separate_commands_save_a_file_and_hold_a_delete(start, drive, memagen, tmp_path, program):
    def call(verb, *flags, status=0, **arguments):
        return memagen.call(f"desktop_{verb}", arguments, "--allow", "desktop_*", *flags, status=status)

    notes, path = await start(program), tmp_path / "grüße.txt"
    call("type", field="Note", text=TEXT)
    call("click", label="File")
    call("click", label="Save As", role="menu item")
    await drive("wait", label="name", role="textbox", seconds=60)
    call("type", field="File name" if program == "qt_notes" else "Name", text=str(path))
    call("click", label="Save")
    notes.says("saved")
    assert path.read_text(encoding="utf-8") == TEXT
    assert "Only a person can confirm" in call("click", label="Delet", status=3)["output"]
    notes.says("saved")
    call("click", "--yes", label="Delet")
    notes.says("saved", "deleted")


@both
async def test_menus_duplicates_and_changed_labels(start, drive, program):
    notes = await start(program)
    assert not re.search("Hidden|Plain", await drive("dump"))
    await drive("menu", path="file > Export > Plain txt")
    await drive("click", "error", label="Hidden")
    await drive("click", "error", label="Add")
    await drive("click", label="Add", nth=2)
    await drive("click", label="Start")
    # The cached button now erases.
    assert 'button "Erase"' in await drive("click", "error", label="Start")
    await drive("click", "denied", label="Erase")
    notes.says("plain", "second")


@pytest.mark.parametrize("program", ["gtk3_stock", "qt_stock"])
async def test_a_row_is_scrolled_to_and_a_yes_is_judged_by_its_question(start, drive, program):
    stock = await start(program, shows="Finish")
    dump = await drive("dump")
    assert '"Part 2"' in dump and '"Part 50"' not in dump
    await drive("click", label="Part 50")
    await drive("click", label="Part 1")
    await drive("click", label="Finish")
    assert 'says "delete"' in await drive("click", "denied", label="Yes")
    await drive("keys", "denied", keys="alt+y")
    await drive("click", label="No")
    stock.says("Part 50", "Part 1", "no")


async def test_a_field_in_an_expander_is_filled_once_that_is_open(start, drive):
    stock = await start("gtk3_stock", shows="Finish")
    await drive("click", label="Advanced")
    await drive("type", field="Serial", text="é1")
    stock.says("é1")


async def test_a_date_is_set(start, drive):
    stock = await start("qt_stock", shows="Finish")
    await drive("type", field="Due", text="2027-03-04")
    stock.says("2027-03-04")


async def test_a_program_that_offers_no_tree_is_named(start, drive, desktop):
    await start("qt_stock", shows="Finish")
    assert "No tree" not in await drive("dump")
    silent = desktop.start(PYTHON, Path(__file__).parent / "programs/gtk3_notes.py", NO_AT_BRIDGE="1")
    try:
        while "No tree comes from gtk3_notes" not in await drive("dump"):
            await asyncio.sleep(0.1)
        assert "started again" in await drive("click", "error", label="Save")
    finally:
        end(silent)


async def test_gtk4_is_driven_by_position_where_it_has_no_action(start, drive):
    form = await start("gtk4_form", shows="Urgent")
    for field, text in {"Name": "Zoë", "City": "Porto", "Password": "hunter2", "Colour": "Blue"}.items():
        await drive("type", field=field, text=text)
    await drive("check", label="Urgent")
    assert not re.search("Gtk|Hidden|hunter2", await drive("dump"))
    await drive("click", label="OK")
    form.says("details Zoë Porto hunter2 Blue True")


async def test_a_hung_program_makes_the_tree_incomplete_and_stops_no_other(start, drive):
    hung, notes = await start("gtk4_form", shows="Urgent"), await start("gtk3_notes")
    hung.send_signal(signal.SIGSTOP)
    assert "incomplete: form is not responding" in await drive("click", "error", label="Urgent")
    await drive("click", label="Save")
    notes.says("toolbar")
    hung.send_signal(signal.SIGCONT)
    await drive("wait", label="Urgent", seconds=30)


async def test_the_pointer_reaches_a_canvas_but_not_memagen(start, drive):
    notes = await start("gtk3_notes")
    await drive("screenshot")
    shot = PIL.Image.open(io.BytesIO(base64.b64decode(drive.result.images[0].base64)))
    assert shot.size == (1280, 960) and shot.getpixel((20, 20)) != shot.getpixel((1200, 900))
    await drive("click_at", x=20, y=20)
    own = await start("gtk3_notes", "Approvals · Memagen")
    while "off limits" not in await drive("dump"):
        await asyncio.sleep(0.1)
    await drive("click_at", "denied", x=20, y=20)
    await drive("click", "denied", label="Save", window="Approvals")
    await drive("click", label="Save")
    await drive("focus", window="Notes")
    await drive("click_at", x=20, y=20)
    notes.says("canvas", "toolbar", "canvas")
    own.says()


async def test_an_installed_editor_is_launched_and_saves_by_its_shortcut(
    start, drive, workspace, monkeypatch
):
    monkeypatch.setenv("HOME", str(workspace))
    (path := workspace / "list.txt").write_text("old")
    pid = int(re.search(r"process (\d+)", await drive("launch", command="mousepad list.txt"))[1])
    try:
        await drive("wait", label="old", role="textbox", seconds=60)
        await drive("type", field="text", text=TEXT)
        await drive("keys", keys="ctrl+s", window="mousepad")
        until(lambda: path.read_text(encoding="utf-8").strip() == TEXT, 20)
    finally:
        os.kill(pid, signal.SIGTERM)


async def test_doctor_reports_the_desktop_and_what_is_experimental(start, memagen):
    await start("gtk3_notes")
    found = {each["name"]: each["detail"] for each in memagen.json("doctor", status=None)}
    assert "Windows with a tree: 1" in found["desktop"]
    assert all(
        "experimental" in found[name] and "real system" in found[name] for name in ("desktop", "android")
    )
