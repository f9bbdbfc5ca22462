import json
from pathlib import Path

import pytest

from tests.tools.web.adding import Web, pairs

PAGES = Path(__file__).parent / "pages"
SIGN_IN = """<form method=post action=/in><input type=hidden name=token value={}>
<input name=user><input type=password name=word><button>Submit</button></form>"""


@pytest.mark.parametrize("page", sorted(PAGES.glob("*.html")), ids=lambda page: page.stem)
async def test_a_form_sends_what_chromium_sent(web, page):
    case = json.loads(page.with_suffix(".json").read_text())
    tool = await web.page(page.read_bytes(), f"/pages/{page.name}", "text/html")
    seen = await web.fill(tool, case["fill"])
    assert case["expect"] == {
        "method": seen.method,
        "path": seen.path if seen.method == "POST" else seen.path.partition("?")[0],
        "content_type": seen.headers.get("Content-Type", "").partition(";")[0] or None,
        "pairs": pairs(seen, "cp1252" if page.stem == "latin1" else "utf-8"),
    }


@pytest.mark.parametrize(
    ("controls", "fill", "sent"),
    [
        ("<input name=a>", {"a": 12.5}, "a=12.5"),
        ("<select name=a><option>1<option>1.5</select>", {"a": 1.5}, "a=1.5"),
        ("<select name=a><option value=2>1<option value=1>One</select>", {"a": "one"}, "a=1"),
        ("<select name=a><option value=2>1<option value=1>One</select>", {"a": "1"}, "a=1"),
        (
            "<input name=a type=checkbox value=1>Red<input name=a type=checkbox value=2>Tan",
            {"a": ["Tan"]},
            "a=2",
        ),
        ("<input name=a type=email multiple>", {"a": "a@b.org, c@d"}, "a=a%40b.org%2Cc%40d"),
        ("<input name=a type=number value=3>", {"a": ""}, "a="),
        ("<input name=a type=number>", {"a": "007"}, "a=007"),
        ("<input name=a type=time min=09:00:00 max=17:00>", {"a": "09:00"}, "a=09%3A00"),
        ("<input name=a type=checkbox value=x>", {"a": ["x"]}, "a=x"),
        ("<input name=a type=checkbox value=x checked>", {"a": []}, ""),
        (
            "<input name=a type=checkbox value=1 checked><input name=a type=checkbox value=2>",
            {"a": [2]},
            "a=2",
        ),
        ("<input name=a value=r readonly><input name=a><input name=a value=d>", {"a": ["x"]}, "a=r&a=x&a=d"),
        ("<select name=a><option>x<option>y</select>" * 2, {"a": ["y", "x"]}, "a=y&a=x"),
        ("<input name=a type=checkbox value=x><input name=a>", {"a": ["x", "other"]}, "a=x&a=other"),
        ("<input name=a type=radio value=x checked disabled><input name=a type=radio value=y>", {}, ""),
        ("<input name=a required><button formnovalidate>Draft</button>", {}, "a="),
        ("<input type=image name=map><input name=a>", {}, "map.x=0&map.y=0&a="),
        ("<input type=submit name=go>", {}, "go=Submit"),
        ("<select name=a><button name=no></button><option>x</select><button name=go>", {}, "a=x&go="),
        ("<input name=a dirname=way dir=auto>", {"a": "\u05d0"}, "a=%D7%90&way=rtl"),
        ("<input name=a><div></form></div><input name=b>", {}, "a="),
        ("<input name=a><table><tr><td></form></table><input name=b>", {}, "a=&b="),
    ],
)
async def test_values_reach_their_controls(web, controls, fill, sent):
    tool = await web.page(f"<form method=post action=/to>{controls}")
    assert (await web.fill(tool, fill)).body.decode() == sent


@pytest.mark.parametrize(
    ("head", "form", "text", "sent"),
    [
        ("", "", "é", "windows-1252&a=%E9"),
        (f"<p>{'x' * 1100}<meta charset=utf-8>", "", "é", "windows-1252&a=%E9"),
        (f"<!--{'x' * 1100}--><meta charset=utf-8>", "", "é", "UTF-8&a=%C3%A9"),
        ("<meta charset=gb2312>", "", "€", "GBK&a=%80"),
        ("<meta charset=big5>", "", "シ", "Big5&a=%C7%B3"),
        ("<meta charset=x-sjis>", "", "髙〜", "Shift_JIS&a=%FB%FC%26%2312316%3B"),
        ("<meta http-equiv=Content-Type content='text/html; charset=cp1251'>", "", "Ж", "windows-1251&a=%C6"),
        ("<meta charset=latin1>", "accept-charset='bogus,utf-16'", "é", "UTF-8&a=%C3%A9"),
    ],
)
async def test_text_is_sent_in_the_forms_encoding(web, head, form, text, sent):
    markup = f"{head}<form method=post action=/to {form}><input type=hidden name=_charset_><input name=a>"
    tool = await web.page(markup, content_type="text/html")
    assert (await web.fill(tool, {"a": text})).body.decode() == f"_charset_={sent}"


async def test_the_markup_becomes_the_schema(web):
    tool = await web.page("""<h2>Order</h2><form action=/to><table>
        <tr><td>Code<td><input name=code pattern=[a-z]+ maxlength=5 required>
        <tr><td><label>Count <input type=number name=n min=1 max=9 value=2></label>
        <select name=size aria-label=Size><option value=s>Small<option value=l selected>Large</select>
        <input name=odd pattern='('><input name=trap style='display:none'><input name=id value=7 readonly>""")
    code, count, size, odd = tool["inputSchema"]["properties"].values()
    assert (tool["name"], tool["inputSchema"]["required"]) == ("order", ["code"])
    assert code == {"type": "string", "maxLength": 5, "pattern": "^(?:[a-z]+)$", "description": "Code"}
    assert (count["minimum"], count["maximum"], count["default"], count["description"]) == (1, 9, 2, "Count")
    assert (size["enum"], size["default"]) == (["s", "l"], "l")
    assert "pattern" not in odd


@pytest.mark.parametrize(
    ("control", "value", "said"),
    [
        ("<input name=a required>", "", "required"),
        ("<input name=a type=checkbox required>", False, "required"),
        ("<input name=a type=date>", "31/12/2024", "2025-12-31"),
        ("<input name=a type=date max=2024-01-01>", "2024-01-02", "2024-01-01"),
        ("<input name=a type=email>", "nonsense", "email address"),
        ("<input name=a type=url>", "example.org", "whole URL"),
        ("<select name=a><option value=1>X<option value=2>X</select>", "X", "not one of"),
        ("<input name=a type=number step=5>", 7, "steps of 5"),
        ("<input name=a type=number max=5>", "7", "at most 5"),
    ],
)
async def test_what_a_browser_would_refuse_is_not_sent(web, control, value, said):
    tool = await web.page(f"<form method=post action=/to>{control}")
    assert said in (await web.session(tool["name"], expect="error", a=value)).output
    assert "/to" not in web.site.paths


async def test_hidden_fields_are_fresh_and_neither_shown_nor_stored(web, home):
    tool = await web.page(SIGN_IN.format("first-token"))
    web.site.serve("/page", SIGN_IN.format("second-token"))
    seen = await web.fill(tool, {"user": "ada"})
    assert pairs(seen)[0] == ["token", "second-token"]
    assert (seen.headers["Origin"], seen.headers["Referer"]) == (web.site.url, web.site.url + "/page")
    assert "token" not in json.dumps(tool)
    assert not any(b"first-token" in file.read_bytes() for file in home.glob("memagen.db*"))


async def test_another_button_can_be_chosen(web):
    tool = await web.page((PAGES / "submit_buttons.html").read_bytes())
    seen = await web.fill(tool, {"headline": "x"}, button="Preview")
    assert seen.path == "/notices/preview?headline=x&preview=Preview&signed=The+clerk"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/in", "OTHER/in"),
        ("Submit", "Pay now"),
        ("post", "get"),
        ("=password", "=text"),
        ("/in", "'/in?_method=DELETE'"),
    ],
)
async def test_a_form_that_has_changed_since_it_was_gated_is_not_sent(web, sites, old, new):
    tool = await web.page(SIGN_IN)
    web.site.serve("/page", SIGN_IN.replace(old, new).replace("OTHER", sites[1].url))
    assert (await web.fill(tool, {"user": "ada"})).path == "/page"
    assert "memagen web refresh site" in web.result.output
    assert not sites[1].seen


async def test_a_new_path_on_the_same_site_is_put_to_the_gate(web, visit):
    await web.page(SIGN_IN)
    web.site.serve("/page", SIGN_IN.replace("/in", "/moved"))
    await visit(f"sign_in:{web.site.url}/in", f"sign_in:{web.site.url}/page")("sign_in", expect="error")
    assert web.site.paths[-1] == "/page"
    assert (await Web(web.site, visit("sign_in")).sent("sign_in", user="ada@example.org")).path == "/moved"


async def test_only_a_password_field_takes_a_secret_and_only_for_its_host(web):
    web.runtime.vault.set("mine", "correct horse battery", [web.site.host])
    web.runtime.vault.set("theirs", "another long phrase", ["example.org"])
    tool = await web.page(SIGN_IN)
    seen = await web.fill(tool, {"user": "{{secret:mine}}", "word": "{{secret:mine}}"})
    assert pairs(seen)[1:] == [["user", "{{secret:mine}}"], ["word", "correct horse battery"]]
    await web.session(tool["name"], expect="denied", word="{{secret:theirs}}")


async def test_a_file_comes_from_the_workspace_alone(web, workspace, tmp_path):
    (workspace / "a.txt").write_text("inside")
    (tmp_path / "b.txt").write_text("outside")
    tool = await web.page("<form method=post action=/to enctype=multipart/form-data><input type=file name=f>")
    assert (
        b'filename="a.txt"\r\nContent-Type: text/plain\r\n\r\ninside'
        in (await web.fill(tool, {"f": "a.txt"})).body
    )
    await web.session(tool["name"], expect="denied", f=str(tmp_path / "b.txt"))
    assert "does not exist" in (await web.session(tool["name"], expect="error", f="c.txt")).output


@pytest.mark.parametrize(
    ("markup", "status"),
    [
        ("<form action=/in><input name=a><button>Submit</button>", "ok"),
        (SIGN_IN, "ok"),
        (SIGN_IN.replace("Submit", "Delete my account"), "denied"),
        ("<form method=post action=/in><input name=a><button>Pay now</button>", "denied"),
        ("<form method=post action=/in><input type=hidden name=_method value=delete><button>OK", "denied"),
    ],
)
async def test_a_grant_covers_a_get_form_and_a_sign_in_but_no_payment(web, visit, markup, status):
    web.site.serve("/in", "Done")
    tool = await web.page(markup)
    await visit("*")(tool["name"], expect=status)


async def test_data_does_not_follow_a_redirect_to_another_site(web, sites):
    web.site.serve("/in", status=307, Location=sites[1].url)
    await web.fill(await web.page(SIGN_IN), {"word": "x"})
    assert "not followed" in web.result.output
    assert not sites[1].seen


async def test_a_captcha_is_reported_and_nothing_is_sent(web):
    tool = await web.page("<form method=post action=/to><input name=a><div class=g-recaptcha></div></form>")
    assert "CAPTCHA" in web.notes
    assert (await web.fill(tool, {})).path == "/page"
    assert "CAPTCHA" in web.result.output


async def test_cookies_are_sealed_outlast_the_session_and_go_with_the_site(web, visit, home):
    web.site.serve("/in", "Welcome", Set_Cookie="sid=very-private-session; Path=/")
    await web.fill(await web.page(SIGN_IN), {})
    later = Web(web.site, visit("*"))
    assert (await later.sent("navigate", url="/in")).headers["Cookie"] == "sid=very-private-session"
    assert not any(b"very-private" in file.read_bytes() for file in home.glob("memagen.db*"))
    web.sites.remove("site")
    assert web.runtime.vault.entries() == []


@pytest.mark.slow
@pytest.mark.needs("chromium")
async def test_a_form_that_a_script_builds_is_used_through_the_browser(web):
    pytest.importorskip("playwright")
    web.site.serve("/notes", "Kept it", Set_Cookie="sid=1")
    tool = await web.page("""<div id=root></div><script>
        root.innerHTML = '<input id=note placeholder=Note><input type=checkbox id=pin><button>Keep</button>';
        root.lastChild.onclick = async () => root.innerText = await (await fetch('/notes',
            {method: 'POST', body: JSON.stringify([note.value, pin.checked])})).text();
        </script>""")
    await web.fill(tool, {"note": "milk", "pin": True})
    assert [each.body for each in web.site.seen if each.method == "POST"] == [b'["milk",true]']
    assert "Kept it" in web.result.output
    assert (await web.sent("navigate")).headers["Cookie"] == "sid=1"


@pytest.mark.parametrize(("onward", "is_followed"), [("/open/thanks", True), ("/private", False)])
async def test_a_redirect_after_a_form_keeps_to_the_paths_that_the_rule_names(
    web, visit, onward, is_followed
):
    tool = await web.page("<form method=post action=/open/to><input name=a></form>", "/open/page")
    web.site.serve("/open/to", status=303, Location=web.site.serve(onward, "Here"))
    await visit(f"{tool['name']}:{web.site.url}/open/*")(tool["name"], a="x")
    assert (onward in web.site.paths) is is_followed
