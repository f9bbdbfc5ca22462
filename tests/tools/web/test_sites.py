import json
import sys

import pytest

from memagen.core.errors import MemagenError
from memagen.safety.rules import Rule

API = json.dumps({"openapi": "3.0.0", "paths": {"/notes": {"post": {"operationId": "add_note"}}}})
FORM = "<h1>Guest book</h1><form method=post action=/sign><input name=a><button>Save</button></form>"


@pytest.mark.parametrize(
    ("page", "others"),
    [
        ("<link rel=service-desc href=spec>", {}),
        ("<redoc spec-url='/d/spec'></redoc>", {}),
        ("<script>SwaggerUIBundle({url: '/d/spec'})</script>", {}),
        (
            "<script src=/js/swagger-initializer.js></script>",
            {
                "/js/swagger-initializer.js": 'SwaggerUIBundle({configUrl: "c"})',
                "/d/c": '{"configUrl": "c", "url": "spec"}',
            },
        ),
        ("<p>Hello", {"/v3/api-docs": API, "/openapi.json": "<p>A page for every path"}),
    ],
)
async def test_a_description_is_found_from_a_page(web, page, others):
    for path, text in {"/d/spec": API, **others}.items():
        web.site.serve(path, text, "text/plain")
    assert list(await web.add(web.site.serve("/d/page", page))) == ["add_note", "navigate"]


async def test_operations_come_first_then_what_they_do_not_cover(web):
    web.site.serve("/openapi.json", API, "application/json")
    web.site.serve("/.well-known/mcp.json", '{"transport": {"endpoint": "/mcp"}}', "application/json")
    page = f"<form method=post action=/notes><input name=a></form>{FORM}<input type=search name=words>"
    tools = await web.add(web.site.serve("/page", page))
    assert [each["kind"] for each in tools.values()] == ["operation", "form", "search", "navigate"]
    assert (await web.sent("search", words="a b")).path == "/page?words=a+b"
    assert f"memagen mcp add site-mcp --url {web.site.url}/mcp" in web.notes


async def test_navigate_gives_text_tables_and_links_of_its_own_site_alone(web, sites):
    await web.page("<p>Prices<table><tr><th>Tea<th>Cake<tr><td>3<td>4</table><a href=/more>More</a>")
    output = (await web.session("navigate", url="/page")).output
    assert "| Tea |" in output and f"[More]({web.site.url}/more)" in output
    await web.session("navigate", expect="error", url=sites[1].url)
    assert not sites[1].seen


async def test_without_the_browser_a_scripted_page_says_what_it_needs(web, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    await web.page("<div id=root></div><script src=app.js></script>")
    assert '"browser" extra' in web.notes


async def test_the_agent_cannot_have_a_file_read(web):
    assert "http(s)://" in (await web.session("web_add", expect="error", url=f" {web.site.url}/../a")).output


async def test_a_page_that_fails_gives_its_status(web):
    with pytest.raises(MemagenError, match="HTTP 404"):
        await web.add(web.site.url + "/absent")


async def test_a_site_is_outside_content_and_the_same_objects_until_it_changes(web):
    await web.page(FORM)
    catalog = web.runtime.catalog
    source = catalog.get("guest_book").source
    catalog.refresh()
    assert source.outside and catalog.get("guest_book").source is source


async def test_pages_join_a_site_and_a_new_site_takes_no_name_in_use(web):
    await web.page(FORM, "/one")
    assert list(await web.add(web.site.serve("/two", FORM))) == ["guest_book_2", "navigate"]
    assert list(await web.add(web.site.url + "/two", "early")) == ["early_guest_book", "early_navigate"]
    assert [(each.name, each.tools) for each in web.sites.all()] == [("early", 2), ("site", 3)]


async def test_grants_end_when_a_site_comes_to_send_elsewhere(web, sites):
    await web.page(FORM)
    web.runtime.grants.add(Rule(identity="web/site/*"))
    await web.page(FORM.replace("name=a", "name=b"))
    assert web.runtime.grants.all()
    await web.page(FORM.replace("/sign", sites[1].url))
    assert not web.runtime.grants.all()


@pytest.mark.parametrize(("answer", "status"), [(None, "error"), ("no", "error"), ("always", "ok")])
async def test_the_agent_adds_a_site_only_when_the_person_has_seen_and_approved_it(
    web, visit, answer, status
):
    session = visit("*", answer=answer)
    await session("web_add", expect=status, url=web.site.serve("/page", FORM))
    assert bool(web.sites.all()) == (status == "ok")
    assert [("guest_book" in each.preview, each.rule) for each in session.asked] == [(True, "")] * bool(
        answer
    )


async def test_looking_for_tools_keeps_to_the_paths_that_the_rules_name(web, sites, visit):
    other = sites[1]
    other.serve("/openapi.json", API, "application/json")
    url = web.site.serve("/page", status=302, Location=other.serve("/docs/form", FORM))
    session = visit(f"web_add:{web.site.url}/*", f"web_add:{other.url}/docs/*", answer="no")
    await session("web_add", expect="error", url=url)
    assert other.paths == ["/docs/form"]
    assert ["guest_book" in each.preview for each in session.asked] == [True]

    other.serve("/docs/form", status=302, Location=other.serve("/private", FORM))
    await session("web_add", expect="error", url=url)
    assert "/private" in session.asked[-1].preview and "/private" not in other.paths
