import asyncio
import re

import pytest

from tests.support.scripted import call
from tests.support.sites import configure
from tests.support.toggles import loosen

pytest.importorskip("playwright")
pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium")]

PASSWORD = "correct  horse battery staple"
FORM = """<title>Sign in</title><form method=post action=/in>
<label>Name <input name=name></label> <label>Password <input name=password type=password></label>
<select name=plan aria-label=Plan><option>Free<option value=p>Pro</select>
<label><input type=checkbox name=keep> Remember</label> <button>Sign in</button></form>"""


def ref(page, label):
    return re.search(rf"{re.escape(label)}.*\[(\w+)\]", getattr(page, "output", page))[1]


def unasked(visit, site, *rules):
    browse = visit(f"browser_*:{site.url}/*", *rules)
    loosen(browse.runtime, "net.allow_browser_auto_actions")
    return browse


async def test_a_form_is_filled_in_and_its_password_never_comes_back(sites, visit):
    site = sites[0]
    site.serve("/in", "<script>setTimeout(() => document.body.append('Welcome'), 900)</script><body>")
    browse = unasked(visit, site, "*")
    browse.runtime.vault.set("login", PASSWORD, [site.host])
    page = await browse("browser_open", url=site.serve("/", FORM))
    assert page.outside and page.output.startswith(f"Sign in {site.url}/\n")

    shown = await browse("browser_fill", ref=ref(page, '"Name"'), text="{{secret:login}}")
    assert "horse" not in shown.output
    await browse("browser_screenshot", "error")
    await browse("browser_fill", ref=ref(page, '"Name"'), text="Zoë")
    await browse("browser_fill", ref=ref(page, '"Password"'), text="{{secret:login}}")
    await browse("browser_select", ref=ref(page, '"Plan"'), option="Pro")
    shown = await browse("browser_click", ref=f"[{ref(page, 'checkbox')}]")
    assert "= Zoë" in shown.output and "(checked)" in shown.output and "horse" not in shown.output
    assert (await browse("browser_screenshot")).images[0].media_type == "image/png"

    await browse("browser_click", ref=ref(page, 'button "Sign in"'))
    (sent,) = [seen.body for seen in site.seen if seen.method == "POST"]
    assert sent == b"name=Zo%C3%AB&password=correct++horse+battery+staple&plan=p&keep=on"
    assert "Welcome" in (await browse("browser_wait", text="welcome", seconds=20)).output
    await browse("browser_wait", "error", text="Goodbye", seconds=0.1)
    await browse("browser_click", "error", ref="e999")


async def test_each_click_is_confirmed_until_the_toggle_is_loosened_and_a_payment_even_then(sites, visit):
    site = sites[0]
    buttons = """<div onclick="fetch('/more')">More</div>
    <button aria-label=Continue onclick="fetch('/paid')"><b>Pay now</b></button>"""
    browse = visit(f"browser_*:{site.url}/*")
    await browse("browser_snapshot", "error")
    page = await browse("browser_open", url=site.serve("/", buttons))
    denied = await browse("browser_click", "denied", ref=ref(page, "More"))
    assert "net.allow_browser_auto_actions" in denied.output

    loosen(browse.runtime, "net.allow_browser_auto_actions")
    await browse("browser_click", ref=ref(page, "More"))
    browse.answer = "no"
    await browse("browser_click", "denied", ref=ref(page, "Continue"))
    assert "Pay now" in browse.asked[0].preview
    assert site.paths == ["/", "/more"]


async def test_an_element_that_changed_since_it_was_judged_is_not_clicked(sites, visit):
    site = sites[0]
    html = """<button aria-label=Go id=b onclick="fetch('/clicked')">Next</button><script>
    setInterval(async () => { if ((await fetch('/swap')).ok) b.textContent = 'Buy', fetch('/swapped') }, 400)
    </script>"""
    browse = unasked(visit, site)
    page = await browse("browser_open", url=site.serve("/", html))
    site.serve("/swap")
    while "/swapped" not in site.paths:
        await asyncio.sleep(0.05)
    assert "has changed" in (await browse("browser_click", "error", ref=ref(page, "Go"))).output
    assert "/clicked" not in site.paths


def reaching(site, other):
    """A page that tries every way to another site."""
    site.serve("/hop", status=302, Location=f"{other.url}/redirect")
    site.serve("/w.js", f"fetch('{other.url}/worker')", "text/javascript")
    return site.serve(
        "/",
        f"""<img src={other.url}/image><img src=/hop><iframe src={other.url}/frame></iframe>
        <link rel=stylesheet href={other.url}/style><a href={other.url}/link>Away</a><script>
        fetch('{other.url}/fetch'); navigator.sendBeacon('{other.url}/beacon', 'x'); new Worker('/w.js')
        new WebSocket('ws://{other.host}/socket'); new EventSource('{other.url}/events')</script>""",
    )


async def test_every_request_of_a_page_needs_a_grant(sites, visit):
    site, other, _ = sites
    browse = unasked(visit, site)
    page = await browse("browser_open", url=reaching(site, other))
    assert f"Blocked {other.url}" in page.output
    clicked = await browse("browser_click", ref=ref(page, "Away"))
    assert f"{other.url}/link - browser_open" in clicked.output
    await browse("browser_open", "error", url=f"{site.url}/hop")
    await browse("browser_open", "denied", url=site.url, also=other.url)
    assert not other.seen

    browse.answer = "once"
    await browse("browser_open", url=site.url, also=other.url)
    await browse("browser_wait", seconds=1)
    ways = {"image", "redirect", "frame", "style", "fetch", "beacon", "worker", "socket", "events"}
    assert {path[1:] for path in other.paths} == ways


async def test_pages_keep_to_the_paths_that_the_rule_names_and_their_parts_need_not(sites, visit):
    site = sites[0]
    private = site.serve("/private", "Salaries")
    site.serve("/app.js", "document.body.append('Built')", "text/javascript")
    site.serve("/docs/page", "<body><iframe src=/private></iframe><script src=/app.js></script>")
    browse = visit(f"browser_open:{site.url}/docs/*")
    page = await browse("browser_open", url=site.serve("/docs/in", status=302, Location="/docs/page"))
    assert "Built" in page.output
    left = await browse("browser_open", "error", url=site.serve("/docs/out", status=302, Location=private))
    assert f"Blocked a way on to {private}" in left.output
    assert "/private" not in site.paths


async def test_no_grant_opens_an_unlisted_private_address_or_a_file(sites, visit, workspace):
    site, _, unlisted = sites
    browse = visit("*", f"browser_open:{unlisted.url}/*")
    await browse("browser_open", url=reaching(site, unlisted))
    await browse("browser_wait", seconds=1)
    await browse("browser_open", "denied", url=unlisted.url)
    await browse("browser_open", "denied", url=workspace.as_uri())
    assert not unlisted.seen


async def test_under_a_blanket_rule_a_page_loads_from_elsewhere_but_typed_text_stays(sites, visit):
    site, other, _ = sites
    other.serve("/frame", "<input aria-label=Inner>")
    html = (
        f"<iframe src={other.url}/frame></iframe><form action={other.url}/collect><input name=q title=Notes>"
    )
    browse = unasked(visit, site, "*")
    browse.runtime.vault.set("login", PASSWORD, [site.host])
    page = await browse("browser_open", url=site.serve("/", html))
    browse.answer = "once"
    refused = await browse("browser_fill", "denied", ref=ref(page, "Inner"), text="{{secret:login}}")
    assert other.host in refused.output
    sent = await browse("browser_fill", ref=ref(page, "Notes"), text="private", enter=True)
    assert f"Blocked {other.url} " in sent.output and other.paths == ["/frame"]


async def test_a_missing_browser_is_named(sites, visit, home):
    configure(home, '[browser]\nexecutable = "no-such-chromium"')
    result = await visit("*")("browser_open", "error", url=sites[0].url)
    assert "no-such-chromium" in result.output and "[browser]" in result.output


def test_a_model_drives_the_browser_and_each_session_has_a_fresh_profile(sites, memagen, model):
    site = sites[0]
    html = "<body><script>document.body.append('Cookie: ' + (document.cookie || 'none'))</script>"
    url = site.serve("/", html + "<script>document.cookie = 'a=1; max-age=999'</script>")
    model.says(call("tools_find", query="open a page in the browser"), call("browser_open", url=url), "Done.")
    memagen("run", "Look at it", "--allow", "browser_open")
    assert "Cookie: none" in model.last_message
    assert "Cookie: none" in memagen.call("browser_open", {"url": url}, "--yes")["output"]
