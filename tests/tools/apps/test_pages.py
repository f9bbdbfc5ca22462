"""A real React app, built with esbuild and driven in Chromium."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.apps import SAMPLES
from tests.support.mcp_servers import installed
from tests.support.toggles import loosen

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "npm"), pytest.mark.timeout(400)]

PACKAGES = ("react@19.3.1", "react-dom@19.3.1", "react-router@8.5.5", "esbuild@0.28.2")
FILLING = """
fill "Item's name" Milk
click add_item
fill name "$second"
select size Large
check urgent
shop#item_s_name(text="$second", enter=true)
"""


@pytest.fixture(scope="module")
def bundle():
    install = [shutil.which("npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund", *PACKAGES]
    modules = installed("+".join(PACKAGES), lambda folder: [*install, "--prefix", folder]) / "node_modules"
    build = [modules / ".bin/esbuild", SAMPLES / "shop/src/App.jsx", "--bundle", "--jsx=automatic"]
    return subprocess.run(
        build, env=os.environ | {"NODE_PATH": str(modules)}, capture_output=True, check=True
    ).stdout


@pytest.fixture
def shop(bundle, sites, memagen):
    site = sites[0]
    site.serve("/app.js", bundle, "text/javascript")
    for path in ("/", "/items/a%20b", "/save", "/offer"):
        site.serve(path, '<meta charset="utf-8"><div id="root"></div><script src="/app.js"></script>')
    memagen("apps", "add", SAMPLES / "shop", "--url", site.url)
    return site


def test_a_script_drives_the_app_and_the_server_gets_the_result(shop, memagen):
    script = f"""{FILLING}
        click drop on-error=continue
        click drop within=Milk
        assert not Milk
        fill name Bread
        key tab
        scroll down
        click_at 600 600
        click save
        nav help
        wait "How it works"
        nav items_by_id_page id="a b"
        assert "Item a b"
        assert Absent
        look
        """
    done = memagen.json("apps", "run", "shop", script, "--set", "second=Crème 'x'", "--yes", status=1)
    assert [
        (each["step"], each["output"].partition("\n")[0][:14])
        for each in done["steps"]
        if each["status"] != "ok"
    ] == [
        ("click drop on-error=continue", "The page has 2"),
        ("assert Absent", "The page does "),
    ]
    (saved,) = [each.body for each in shop.seen if each.method == "POST"]
    assert json.loads(saved) == ["Crème 'x' (Large, urgent)"]


def test_the_gate_judges_each_click_by_the_label_on_the_page(shop, memagen, runtime):
    allow = ("--allow", f"shop_*:{shop.url}/*")
    assert "net.allow_browser_auto_actions" in memagen.call("shop#add_item", {}, *allow, status=3)["output"]
    loosen(runtime, "net.allow_browser_auto_actions")
    # Alone, a call opens the app first, and acts only if the page says no more than the source did.
    assert "(Small)" in memagen.call("shop#add_item", {}, *allow)["output"]
    assert "Nothing was done" in memagen.call("shop#offer", {}, *allow, status=1)["output"]
    script = "click offer\nfill name a\nclick add_item\nclick add_item\nclick offer on-error=continue\nlook"
    done = memagen.json("apps", "run", "shop", script, *allow, status=3)
    assert (done["steps"][-1]["line"], shop.paths.count("/offer")) == (5, 1)
    assert "payment" in done["steps"][-1]["output"]


def test_a_secret_is_typed_but_never_shown_and_a_disabled_button_is_named(shop, memagen, runtime):
    runtime.vault.set("pin", "Zq9-sëcret-77", [shop.host])
    page = """<meta charset="utf-8"><input id="name" oninput="fetch('/save', {method: 'POST', body: value})">
        <button disabled>Add item</button>"""
    shop.serve("/", page)
    script = 'fill name "{{secret:pin}}"\nlook\nclick add_item'
    done = memagen.json("apps", "run", "shop", script, "--yes", status=1)
    assert [each.body for each in shop.seen if each.method == "POST"] == ["Zq9-sëcret-77".encode()]
    assert "Zq9" not in str(done) and "is disabled" in done["steps"][-1]["output"]


def test_a_plan_is_drafted_from_the_open_screen(shop, memagen, model):
    model.says("nav help\nassert 'How it works'")
    done = memagen.json("apps", "plan", "shop", "show the help", "--allow", f"shop_*:{shop.url}/*")
    assert 'button "Look again"' in model.last_message
    assert done == {"script": "nav help\nassert 'How it works'\n", "based_on": None, "run": None}
