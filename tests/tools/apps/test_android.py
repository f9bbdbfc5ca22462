import os

import pytest

from memagen.tools.apps.scanning import scan
from tests.support.apps import SAMPLES, add

SCREEN = """<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">
<node class="android.widget.FrameLayout" package="org.example.phone" enabled="true" bounds="[0,0][400,800]">
<node class="android.widget.Button" package="org.example.phone" resource-id="org.example.phone:id/go"
 text="{}" clickable="true" enabled="true" bounds="[100,200][300,260]" /></node></hierarchy>"""


def test_views_are_named_by_their_string_resources():
    found = scan(SAMPLES / "phone")
    assert (found.framework, found.package) == ("android", "org.example.phone")
    assert [(each.kind, each.type, each.id, each.label) for each in found.elements] == [
        ("text", "", "title", "Café notes"),
        ("input", "text", "user", "User name"),
        ("text", "", "", "Password"),
        ("input", "password", "secret", "Password"),
        ("input", "select", "region", "region"),
        ("input", "checkbox", "remember", "Don't ask again"),
        ("button", "", "go", "Go on"),
        ("button", "", "close", "Cancel"),
        ("button", "", "about", "About"),
    ]
    assert found.elements[4].choices == ["North", "South"]


def test_one_layout_brings_its_strings_and_what_it_includes():
    found = scan(SAMPLES / "phone/app/src/main/res/layout/login.xml")
    assert [each.label for each in found.elements[:2]] == ["Café notes", "User name"]
    assert found.package == "org.example.phone"


def test_a_broken_layout_is_read_as_far_as_it_goes(scanned):
    found = scanned({"layout/a.xml": '<Row>\n<Button android:text="R&D" />\n<Button </Row>'})
    assert [each.label for each in found.elements] == ["R&D"]
    assert "as far as line 3" in found.notes[0]


@pytest.fixture
def adb(tmp_path, monkeypatch):
    """A program in adb's place, which shows `screen.xml` and logs what else it is asked."""
    (tmp_path / "adb").write_text(
        f"""#!/bin/sh
        case "$*" in
            *uiautomator*) cat {tmp_path}/screen.xml ;;
            *"wm size"*) echo "Physical size: 400x800" ;;
            *) echo "$*" >> {tmp_path}/asked ;;
        esac"""
    )
    (tmp_path / "adb").chmod(0o755)
    (tmp_path / "asked").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


async def test_a_view_is_tapped_through_adb_and_judged_by_what_it_shows(adb, runtime, call):
    add(runtime, "phone", device="R5")
    call.rules = ("phone_*",)
    (adb / "screen.xml").write_text(SCREEN.format("Weiter"))
    await call("phone#go")
    await call("phone#wait", text="Weiter", seconds=0)
    assert "Weiter" in (await call("phone#look")).output
    (adb / "screen.xml").write_text(SCREEN.format("Delete account"))
    await call("phone#go", expect="denied")
    await call("phone#close", expect="error")
    await call("phone#open")
    tap, launch = (adb / "asked").read_text().splitlines()
    assert tap == "-s R5 shell input tap 200 230"
    assert "monkey -p org.example.phone" in launch
