"""The page, in a real browser."""

import json
import shlex
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from memagen.automation.recipes.schedules import Schedules
from tests.support.scripted import Failure, call
from tests.support.toggles import loosen
from tests.support.waiting import until
from tests.tools.mcp.conftest import Odd

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "npm"), pytest.mark.timeout(400)]

MARKUP = "<img src=x onerror=alert(1)><b>bold</b><script>alert(2)</script>"


@pytest.fixture(autouse=True)
def no_embedder(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_new_home_is_set_up_and_then_chats(visit, model, monkeypatch, home, runtime):
    monkeypatch.delenv("MEMAGEN_MODEL")
    monkeypatch.delenv("MEMAGEN_BASE_URL")
    (home / "config.toml").write_text(f'base_url = "{model.url}"\n')  # So that no real server is looked for.
    page = visit()
    page.get_by_text("Your own server").click()
    page.get_by_label("Model", exact=True).and_(page.locator("input")).fill("scripted")
    page.get_by_label("API key").fill("key-for-this-test")
    model.says(Failure(400, "out of credit"), "Hello there, my good friend.", "Ready.")
    press(page, "Test and save")
    expect(page.get_by_role("alert")).to_contain_text("out of credit")
    assert runtime.vault.entries() == []

    press(page, "Test and save")
    page.get_by_role("link", name="Start chatting").click()
    say(page, "Are you there?")
    expect(page.get_by_role("log")).to_contain_text("Ready.")
    assert model.keys[-1] == "Bearer key-for-this-test"
    assert 'model = "scripted"' in (home / "config.toml").read_text()
    assert "key-for" not in (home / "config.toml").read_text()


def test_an_approval_shows_its_diff_and_outlives_a_reload(visit, model, workspace):
    (workspace / "tea.txt").write_text("green\n")
    model.says(call("fs.edit", path="tea.txt", old="green", new="black"), "It is **black** now.")
    page = visit(viewport={"width": 375, "height": 700})
    say(page, "Change the tea.")
    expect(page.get_by_role("region", name="Approve fs_edit").locator(".added")).to_have_text("+black")
    assert page.evaluate("document.querySelector('.scroller').scrollWidth") <= 375

    page.reload()
    assert (workspace / "tea.txt").read_text() == "green\n"
    expect(page.get_by_role("button", name="Allow once")).to_be_enabled()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.get_by_role("log").locator("strong")).to_have_text("black")
    expect(page.locator(".call.ok")).to_contain_text("Repaired")
    expect(page.locator(".call.ok .removed")).to_have_text("-green")
    assert (workspace / "tea.txt").read_text() == "black\n"

    press(page, "Undo")
    press(page, "Undo the changes")
    expect(page.get_by_role("status")).to_contain_text("Restored tea.txt")
    assert (workspace / "tea.txt").read_text() == "green\n"


@contextmanager
def pausing_model(*parts):
    """Gives its address, and the semaphore that lets each part of its reply go."""
    go_on = threading.Semaphore(0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if self.path != "/v1/chat/completions":
                self.send_error(404)
                return
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            for delta in parts:
                go_on.acquire()
                choice = {"index": 0, "delta": delta, "finish_reason": "stop" if delta is parts[-1] else None}
                self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
            self.wfile.write(b"data: [DONE]\n\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", go_on
        server.shutdown()


def test_a_reload_in_mid_stream_loses_and_repeats_nothing(visit):
    words = ({"content": text} for text in ("First of all, ", "and next, ", "and last."))
    with pausing_model({"reasoning_content": "Let me think. "}, *words) as (url, go_on):
        page = visit("--model", "pausing", "--base-url", url)
        reply = page.get_by_role("log").locator(".markdown")
        say(page, "Count.")
        go_on.release(2)
        expect(reply).to_have_text("First of all,")
        page.reload()
        expect(reply).to_have_text("First of all,")
        go_on.release()
        expect(reply).to_have_text("First of all, and next,")
        go_on.release()
        expect(page.locator(".reply")).to_have_text("First of all, and next, and last.")
    expect(reply).to_have_count(1)
    expect(page.get_by_text("Let me think.")).to_be_hidden()
    page.get_by_text("Reasoning").click()
    expect(page.get_by_text("Let me think.")).to_be_visible()


def test_loosening_refuses_a_paste_and_takes_typing(visit, runtime):
    key = "email.auto_send"
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/#/safety")
    press(page, f"Loosen {key}")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_count(5)
    phrase = page.locator("dialog q").text_content()
    page.evaluate("text => navigator.clipboard.writeText(text)", phrase)
    page.keyboard.press("ControlOrMeta+v")
    expect(page.get_by_role("alert")).to_contain_text("The phrase was pasted")
    page.keyboard.press("Escape")

    press(page, f"Loosen {key}")
    page.get_by_label("Type this phrase").press_sequentially(phrase)
    page.keyboard.press("Enter")
    page.get_by_label("New password").fill("open sesame please")
    page.get_by_label("The same again").fill("open sesame please")
    page.keyboard.press("Enter")
    page.locator("dialog [name=cap]").fill("7")
    press(page, "Loosen")
    expect(page.get_by_role("region", name="Loosened")).to_contain_text("Cap: 7")
    assert runtime.toggles.cap(key) == 7 and runtime.toggles.setting(key).expires

    press(page, f"Tighten {key}")
    expect(page.get_by_role("region", name="Loosened")).to_be_hidden()
    assert [row.outcome for row in runtime.audit.records(kind="toggle")] == [
        "pasted",
        "loosened",
        "tightened",
    ]

    press(page, "Sign out")
    page.get_by_label("Password").fill("open sesame please")
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Safety")).to_be_visible()


def test_a_form_widget_asks_before_its_call_runs(visit, model, workspace):
    props = {"label": "Save", "tool": "fs_write", "arguments": {"path": "note.txt"}, "fields": ["content"]}
    model.says(
        call("tools_find", query="widget_create"),
        call("widget_create", name="Note", spec={"kind": "form", "props": props}),
        call("widget_create", name="Sales", type="bar", data={"May": 3, "June": 6}),
        "There.",
    )
    page = visit()
    say(page, "Make me a form and a chart.")
    bars = page.get_by_role("region", name="Sales").locator("rect")
    expect(bars).to_have_count(2)
    may, june = (float(bar.get_attribute("height")) for bar in bars.all())
    assert june == pytest.approx(2 * may)

    page.get_by_role("link", name="Widgets").click()
    page.locator(".dashboard").get_by_label("content").fill("Buy tea.")
    press(page, "Save")
    expect(page.get_by_role("region", name="Approve fs_write")).to_contain_text("Buy tea.")
    assert not (workspace / "note.txt").exists()
    press(page, "Allow once")
    expect(page.locator(".call.ok")).to_be_visible()
    assert (workspace / "note.txt").read_text() == "Buy tea."


def test_a_server_asks_a_question_and_the_inbox_settles_a_change_and_a_macro(
    visit, model, runtime, workspace, tmp_path
):
    odd = Odd(tmp_path, None)
    tools = [
        {"name": name, "description": "Does it.", "inputSchema": {"type": "object"}}
        for name in ("ask", "echo")
    ]
    odd.plan(tools=tools)
    page = visit()
    page.goto("/#/tools/servers")
    press(page, "Add a server")
    page.get_by_label("Name", exact=True).fill("odd")
    page.get_by_label("Command or URL").fill(shlex.join(odd.command))
    page.get_by_label("What runs without asking").select_option("all")
    press(page, "Add and connect")
    expect(page.locator(".item")).to_contain_text("2 tools")

    for number in range(3):
        (workspace / f"{number}.txt").write_text("Hello.")
        model.says(call("fs_read", path=f"{number}.txt"), call("echo", word=f"word {number}"))
    model.says(call("ask"), "Noted.")
    page.get_by_role("link", name="New chat").click()
    say(page, "Go.")
    page.get_by_label("colour").fill("teal")
    press(page, "Answer")
    expect(page.locator(".reply")).to_have_text("Noted.")
    assert "teal" in model.last_message

    page.get_by_role("link", name="Inbox").click()
    page.get_by_role("button", name="Approve…").first.click()
    page.get_by_label("Name", exact=True).fill("read_and_echo")
    press(page, "Approve")
    until(lambda: runtime.catalog.refresh() or runtime.catalog.get("read_and_echo"))

    odd.plan(tools=[tools[0], tools[1] | {"description": "Does more."}])
    page.goto("/#/tools/servers")
    press(page, "Check odd")
    page.get_by_role("link", name="Review 1 change").click()
    expect(page.locator(".added")).to_contain_text("Does more.")
    press(page, "Accept the change")
    expect(page.get_by_role("region", name="Quarantined tools")).to_be_hidden()


def test_a_schedule_and_a_grant_are_made_on_a_phone(visit, runtime, tmp_path):
    recipe = tmp_path / "note.yaml"
    recipe.write_text(
        "name: note\nparameters: {zone: {}}\n"
        "steps: [{tool: fs_write, args: {path: n, content: '{{ zone }}'}}]"
    )
    page = visit(viewport={"width": 375, "height": 700}, timezone_id="Europe/Lisbon")
    page.goto("/#/recipes")
    with page.expect_file_chooser() as choosing:
        press(page, "Add a recipe file")
    choosing.value.set_files(recipe)
    schedules = page.get_by_role("region", name="Schedules")
    for rules, told in (("", "To add rules"), ("fs_write:n", "runs unasked")):
        press(page, "Schedule…")
        page.get_by_label("When").select_option("Monday to Friday")
        page.get_by_label("At", exact=True).fill("07:05")
        page.get_by_label("zone", exact=True).fill("garden")
        page.get_by_label("What its runs may do unasked").fill(rules)
        press(page, "Schedule")
        expect(schedules).to_contain_text(told)
    [stored] = Schedules(runtime).all()
    assert (stored.cron, stored.zone) == ("5 7 * * mon-fri", "Europe/Lisbon")
    assert stored.job.values == {"zone": "garden"}

    page.goto("/#/safety/grants")
    press(page, "Add a grant")
    page.get_by_label("Rule").fill("shell_execute:pytest *")
    page.get_by_label("Most uses").fill("3")
    press(page, "Grant")
    expect(page.locator(".item").first).to_contain_text("3 uses left")

    page.get_by_role("link", name="Audit").click()
    expect(page.locator(".audit")).to_contain_text("shell_execute:pytest *")
    assert page.locator(".audit").bounding_box()["width"] < 375


def test_long_labels_and_numbers_stay_readable(visit, model):
    files = {f"quarterly_report_{number}.csv": number for number in range(1, 9)}
    model.says(
        call("tools_find", query="widget_create"),
        call("widget_create", name="Sizes", type="bar", data=files),
        call("widget_create", name="Total", type="metric", value="12345678901234567890.12345"),
        call("widget_create", name="Year", type="metric", value=2026),
        "There.",
    )
    page = visit(viewport={"width": 375, "height": 700})
    say(page, "Chart the files.")
    expect(page.locator(".chart svg > text")).to_have_text(list(files))
    expect(page.locator(".metric-widget strong")).to_have_text(["12 345 678 901 234 567 890.12345", "2026"])


def test_markup_stays_text_in_a_reply_a_result_and_a_memory(visit, model, workspace, runtime):
    (workspace / "page.html").write_text(MARKUP)
    runtime.memory.note(MARKUP)
    links = "![a pixel](http://127.0.0.1:1/p.png) [run](javascript:alert(3)) [fine](https://example.org/)"
    reply = f"Inline {MARKUP}\n\n{MARKUP}\n\n{links} &lt;i&gt;\n\n```html\n{MARKUP}\n```"
    model.says(call("fs_read", path="page.html"), reply)
    page = visit()
    elements = page.locator("main").locator("img, b, i, script")
    say(page, MARKUP)
    expect(page.locator(".reply")).to_contain_text(f"Inline {MARKUP}")
    expect(page.locator(".reply")).to_contain_text("fine <i>")
    expect(page.locator(".reply .hljs-name").first).to_have_text("img")
    expect(page.locator(".reply pre")).to_have_text(MARKUP)
    page.locator(".call summary").click()
    expect(page.locator(".call")).to_contain_text(MARKUP)
    targets = [link.get_attribute("href") for link in page.locator(".reply a").all()]
    assert (targets, elements.count()) == (["http://127.0.0.1:1/p.png", "https://example.org/"], 0)

    page.get_by_role("link", name="Memory").click()
    expect(page.locator(".remembered").first).to_have_text(MARKUP)
    assert elements.count() == 0


@pytest.mark.parametrize("stays", [False, True], ids=["push to talk", "always listening"])
def test_dictation_listens_only_while_held_unless_the_toggle_is_loosened(visit, runtime, stays):
    if stays:
        loosen(runtime, "voice.always_listening")
    page = visit()
    # A headless browser has no microphone.
    page.add_init_script("""window.SpeechRecognition = class {
        start() {
            window.listening = true;
            this.onresult({resultIndex: 0, results: [[{transcript: "hello"}]]});
        }
        stop() { window.listening = false; this.onend(); }
    }""")
    page.reload()
    button = page.get_by_role("button", name="dictate")
    button.hover()
    page.mouse.down()
    if not stays:
        expect(page.get_by_label("Message", exact=True)).to_have_value("hello")
    page.mouse.up()
    expect(page.get_by_label("Message", exact=True)).to_have_value("hello")
    expect(button).to_have_attribute("aria-pressed", str(stays).lower())
    until(lambda: page.evaluate("window.listening") is stays)
