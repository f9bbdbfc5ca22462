"""What every back end must do, and what the tools do above any of them. Linux is in test_linux.py."""

import json
import os
import sys
from functools import partial

import PIL.ImageGrab
import pytest

from memagen.tools.desktop import desk, health, looking, pace
from memagen.tools.desktop.backend import open_backend
from tests.tools.desktop import fakes

everywhere = pytest.mark.parametrize(
    "app", ["win32", "darwin", pytest.param("android", marks=pytest.mark.slow)], indirect=True
)


@pytest.fixture
def app(request, drive, monkeypatch, tmp_path):
    platform, app = getattr(request, "param", "win32"), fakes.Application()
    # A fake takes no time to draw.
    monkeypatch.setattr(desk.Desk, "expect", lambda self, seconds: None)
    monkeypatch.setattr(desk, "_PATIENCE", 0)
    monkeypatch.setattr(looking, "_DRAWING_SECONDS", 0)
    if platform == "android":
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        drive.always = {"device": "android"}
        with fakes.adb_in(tmp_path, app):
            yield app
        return
    for name, module in (fakes.windows_modules if platform == "win32" else fakes.macos_modules)(app).items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(desk, "open_backend", partial(open_backend, platform=platform))
    monkeypatch.setattr(PIL.ImageGrab, "grab", fakes.picture)
    yield app


@everywhere
async def test_a_dump_is_neutral_and_hides_passwords_and_closed_menus(app, drive):
    dump = await drive("dump")
    for line in ('textbox "City:" = "old"', 'password "Password"', 'checkbox "Urgent"', '"Print" [disabled]'):
        assert line in dump
    assert 'combobox "Colour" = "Red"' in dump
    assert "hunter2" not in dump + json.dumps(drive.result.details) and "Export" not in dump
    assert drive.result.outside and drive.result.details["complete"]
    assert "Save" not in await drive("dump", role="check box")


@everywhere
async def test_a_form_is_filled_in_by_its_labels(app, drive):
    text = "it's 100%sure; $(reboot) & more"
    await drive("type", field="city", text=text)
    await drive("check", label="Urgent")
    assert "already" in await drive("check", label="Urgent")
    await drive("select", field="Colour", option="green")
    await drive("menu", path="File > Export")
    await drive("click", label="Svae")
    assert (app["field"].value, app["checkbox"].checked, app["dropdown"].value) == (text, True, "Green")
    assert app.events == ["Export…", "Save"]


@everywhere
async def test_an_unclear_target_gives_candidates_and_is_never_guessed(app, drive):
    ambiguous = await drive("click", "error", label="Add")
    assert ambiguous.count('button "Add"') == 2 and "The tree is complete." in ambiguous
    assert 'button "Save"' in await drive("click", "error", label="Save everything")
    assert "disabled" in await drive("click", "error", label="Print")
    assert not app.events
    await drive("click", label="Add", nth=2)
    assert app.events == ["Add@450"]


@everywhere
async def test_the_gate_judges_the_label_that_was_matched(app, drive, runtime):
    assert '"delete"' in await drive("click", "denied", label="Delet")
    assert '"delete"' in await drive("click_at", "denied", x=20, y=360)
    assert not app.events
    rows = [each.details for each in runtime.audit.records() if each.details.get("asked")]
    assert [(each["asked"], each["matched"]) for each in rows] == [("Delet", "Delete")]
    drive.answer = "once"
    await drive("click", label="Delet")
    assert app.events == ["Delete"] and 'button "Delete"' in drive.asked[0].preview


@everywhere
async def test_a_canvas_takes_points_and_keys_within_bounds(app, drive):
    assert "800×900" in await drive("screenshot")
    assert drive.result.images[0].media_type == "image/png"
    await drive("click_at", x=700, y=800)
    await drive("scroll", direction="down")
    await drive("keys", keys="Ctrl+S")
    assert "not on the screen" in await drive("click_at", "error", x=800, y=1)
    assert "4,096" in await drive("type_text", "error", text="x" * 4097)
    await drive("click", label="City")
    await drive("type_text", text=" town")
    assert app.events == [(700, 800), "down", "ctrl", "s"] and app["field"].value == "old town"


@everywhere
async def test_waiting_tells_what_is_there_and_what_is_gone(app, drive):
    await drive("wait", label="urgent", role="checkbox")
    await drive("wait", label="Spinner", gone=True)
    assert "did not appear" in await drive("wait", "error", label="hunter2", seconds=0)


async def test_a_label_that_changes_while_the_person_is_asked_is_not_clicked(app, drive, monkeypatch):
    monkeypatch.setattr("memagen.tools.desktop.controls.FRESH_SECONDS", 0)
    drive.rules, drive.answer = (), "once"
    drive.while_asked = lambda: setattr(app["button"], "label", "Saved")
    assert "has changed" in await drive("click", "error", label="Save")
    assert not app.events


async def test_a_menu_that_fills_as_it_opens_is_not_matched_loosely(app, drive):
    assert '"Erase"' in await drive("menu", "error", path="File > Erse")
    assert app.events == ["escape"]


async def test_keys_are_judged_by_what_they_may_press(app, drive):
    app.focused = app.widgets[7]
    for keys in ("enter", "space", "alt+d"):
        assert '"delete"' in await drive("keys", "denied", keys=keys)
    app.focused = app["field"]
    await drive("keys", "denied", keys="tab tab space")
    await drive("type_text", "denied", text="x\t\t ")
    await drive("type", "denied", field="City", text="x", enter=True)
    assert not app.events and app["field"].value == "old"


async def test_a_grant_names_its_application_and_nothing_is_read_without_one(app, drive):
    drive.rules = ("desktop_click:mail",)
    for label in ("Save", "No such thing"):
        assert "Urgent" not in await drive("click", "denied", label=label)
    await drive("dump", "denied")
    drive.rules = ("desktop_click:notes",)
    await drive("click", label="Save")
    assert app.events == ["Save"]


@pytest.mark.parametrize(
    "title", ["(1) Approvals · Memagen - Chromium", "bash - Terminal", "{home}/config.toml"]
)
async def test_not_even_the_person_can_let_it_operate_memagen(app, drive, home, title):
    app.title, drive.answer = title.format(home=home), "once"
    assert "Save" not in await drive("dump")
    calls = {
        "click": {"label": "Save"},
        "type": {"field": "City", "text": "x"},
        "menu": {"path": "File > Export"},
        "keys": {"keys": "ctrl+s"},
        "click_at": {"x": 20, "y": 310},
        "type_text": {"text": "y"},
        "scroll": {"direction": "down"},
        "focus": {"window": app.title},
    }
    for verb, arguments in calls.items():
        assert "may not operate" in await drive(verb, "denied", **arguments)
    assert not (app.events or drive.asked)


async def test_the_kill_switch_ends_typing_that_has_begun(app, drive, runtime, home):
    app.focused = app["field"]
    sys.modules["uiautomation"].SendUnicodeChar = lambda text: (
        app.events.append(text),
        (home / "STOP").touch(),
    )
    assert "kill switch" in await drive("type_text", "denied", text="x" * 4096)
    assert 0 < len(app.events) < 4096
    assert "kill switch" in await drive("click", "denied", label="Save")
    assert "Save" not in app.events


async def test_all_input_draws_on_one_rate_limit(app, drive, home):
    await drive("click", label="Save")
    before = (home / "desktop.pace").read_bytes()
    await drive("dump")
    assert (home / "desktop.pace").read_bytes() == before
    await drive("click_at", x=700, y=800)
    assert (home / "desktop.pace").read_bytes() != before


def test_the_rate_limit_is_shared_between_processes(tmp_path):
    now = 1000.0
    (tmp_path / "desktop.pace").write_text("damaged")
    delays = [pace.Pace(tmp_path, lambda: now).book() for _ in range(pace.BURST + 2)]
    assert delays == pytest.approx([0] * pace.BURST + [pace.GAP, 2 * pace.GAP], abs=1e-6)
    now -= 3600
    assert pace.Pace(tmp_path, lambda: now).book() == 0


@pytest.fixture
def vision(home, model):
    (home / "config.toml").write_text(
        f'[providers.eyes]\nkind = "openai_compatible"\nbase_url = "{model.url}"\n'
        '[roles]\nvision = "eyes/scripted"\n[models."eyes/scripted"]\nsees_images = true\n'
    )
    return model


async def test_a_vision_model_is_asked_for_what_the_tree_lacks_and_its_point_is_judged(vision, app, drive):
    vision.says('{"x": 700, "y": 800}', "It is at (20, 360).", "none")
    await drive("click", label="Red circle")
    assert "image_url" in json.dumps(vision.requests[0])
    assert '"delete"' in await drive("click", "denied", label="Bin icon")
    assert "Candidates" in await drive("click", "error", label="Blue circle")
    await drive("click", "error", label="Add")
    assert app.events == [(700, 800)] and len(vision.requests) == 3


@pytest.mark.parametrize("app", ["android"], indirect=True)
async def test_android_knows_ids_and_packages_and_keeps_text_it_cannot_replace(app, drive):
    await drive("click", label="keep")
    await drive("launch", command=fakes.APP)
    assert "No activities" in await drive("launch", "error", command="com.example.other")
    assert "ASCII" in await drive("type", "error", field="City", text="Zürich")
    assert "not a device" in await drive("dump", "error", device="-H")
    assert app.events == ["Save", "launched"] and app["field"].value == "old"


@pytest.mark.parametrize("app", ["darwin"], indirect=True)
async def test_macos_explains_its_permission(app, drive):
    app.trusted = False
    assert "Privacy & Security > Accessibility" in await drive("dump", "error")
    said = (await health.examine({}, "darwin"))["desktop"]
    assert "Privacy & Security" in said and "experimental: it has not been run on a real system" in said
