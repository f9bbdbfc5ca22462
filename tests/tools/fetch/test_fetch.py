import json
import re

import pexpect
import pytest

from memagen.safety.rules import Rule
from tests.support.scripted import call
from tests.support.sites import configure
from tests.support.toggles import loosen

SECRET = "correct-horse-battery-staple"


async def test_html_is_markdown_and_json_is_left_as_it_is(sites, visit):
    site, fetch = sites[0], visit(f"net_fetch:{sites[0].url}/*")
    page = await fetch("net_fetch", url=site.serve("/", "<h1>Café</h1><a href=/b>Next</a>"))
    assert (page.output, page.outside) == (f"# Café\n\n[Next]({site.url}/b)", True)
    data = await fetch("net_fetch", url=site.serve("/j", '{"a":  "<b>"}', "application/json"))
    assert data.output == '{"a":  "<b>"}'
    binary = await fetch("net_fetch", url=site.serve("/z", b"\0\1\2", "application/octet-stream"))
    assert "3 bytes of application/octet-stream" in binary.output
    image = await fetch("net_fetch", url=site.serve("/i", b"GIF89a\0", "image/gif"))
    assert image.images[0].media_type == "image/gif"


async def test_an_error_page_is_a_failure_and_still_outside_content(sites, visit):
    url = sites[0].serve("/", "Slow down", status=429, Retry_After="7")
    result = await visit("*")("net_fetch", "error", url=url)
    assert (result.output, result.outside) == (
        "HTTP 429 Too Many Requests\nretry-after: 7\n\nSlow down",
        True,
    )


@pytest.mark.parametrize(
    ("body", "sent", "media_type"),
    [({"é": 1}, '{"é": 1}', "json"), ('{"a":1}', '{"a":1}', "json"), ("a=1&b=", "a=1&b=", "urlencoded")],
)
async def test_a_body_is_posted_with_its_media_type(sites, visit, body, sent, media_type):
    result = await visit("*")("net_fetch", url=sites[0].serve("/", status=204), body=body)
    (seen,) = sites[0].seen
    assert (seen.method, seen.body.decode(), result.output) == ("POST", sent, "HTTP 204 No Content")
    assert seen.headers["Content-Type"].endswith(media_type)


async def test_a_host_needs_a_grant_and_a_private_one_a_listing_too(sites, visit):
    await visit()("net_fetch", "denied", url=sites[0].serve("/"))
    assert "allow_private" in (await visit("*")("net_fetch", "denied", url=sites[2].serve("/"))).output
    assert not sites[0].seen + sites[2].seen


async def test_a_secret_goes_to_its_own_host_only_and_never_comes_back(sites, visit):
    first, second, _ = sites
    fetch, headers = visit("*"), {"X-Key": "Bearer {{secret:api}}"}
    fetch.runtime.vault.set("api", SECRET, [first.host])
    url = first.serve("/", status=302, Location=second.serve("/", f"I know {SECRET}"))
    result = await fetch("net_fetch", url=url, headers=headers)
    assert [site.seen[0].headers["X-Key"] for site in (first, second)] == [f"Bearer {SECRET}", None]
    assert result.output.startswith("I know") and SECRET not in result.output
    await visit("*")("net_fetch", "denied", url=second.url, headers=headers)
    assert "header" in (await visit("*")("net_fetch", "error", url=url + "?{{secret:api}}")).output


async def test_a_secret_needs_a_grant_until_its_toggle_is_loosened(sites, visit):
    fetch, headers = visit(), {"X-Key": "{{secret:api}}"}
    fetch.runtime.vault.set("api", SECRET, [sites[0].host])
    fetch.runtime.grants.add(Rule("net_fetch", kind="http_request", targets=(f"{sites[0].url}/*",)))
    await fetch("net_fetch", "denied", url=sites[0].serve("/"), headers=headers)
    loosen(fetch.runtime, "vault.auto_grant_capabilities")
    await fetch("net_fetch", url=sites[0].url, headers=headers)
    assert [seen.headers["X-Key"] for seen in sites[0].seen] == [SECRET]


async def test_a_redirect_to_another_host_passes_the_gate_too(sites, visit):
    first, second, unlisted = sites
    url = first.serve("/", status=302, Location=second.serve("/", "there"))
    refused = await visit(f"net_fetch:{first.url}/*")("net_fetch", "denied", url=url)
    await visit("*")("net_fetch", "denied", url=first.serve("/u", status=302, Location=unlisted.url))
    assert second.url in refused.output and not second.seen + unlisted.seen
    asking = visit(f"net_fetch:{first.url}/*", answer="once")
    assert (await asking("net_fetch", url=url)).output == "there"
    assert [request.targets for request in asking.asked] == [(f"{second.url}/",)]


async def test_a_redirect_within_a_site_is_not_asked_about_again(sites, visit):
    fetch = visit(answer="once")
    url = sites[0].serve("/", status=301, Location=sites[0].serve("/new", "moved"))
    assert ((await fetch("net_fetch", url=url)).output, len(fetch.asked)) == ("moved", 1)


async def test_a_redirect_stays_in_the_part_of_a_site_that_a_rule_names(sites, visit):
    site = sites[0]
    fetch = visit()
    fetch.runtime.grants.add(Rule("net_fetch", targets=(f"{site.url}/docs/*",)), uses=2)
    await fetch("net_fetch", "denied", url=site.serve("/docs/go", status=302, Location=site.serve("/admin")))
    await fetch("net_fetch", url=site.serve("/docs/old", status=301, Location=site.serve("/docs/new")))
    exact = site.serve("/guide", status=301, Location=site.serve("/guide/"))
    await visit(f"net_fetch:{exact}")("net_fetch", url=exact)
    assert site.paths == ["/docs/go", "/docs/old", "/docs/new", "/guide", "/guide/"]


@pytest.mark.parametrize("header", ["User-Agent", "accept"])
async def test_no_header_takes_a_secret_along_a_redirect(sites, visit, header):
    first, second, _ = sites
    fetch = visit("*")
    fetch.runtime.vault.set("api", SECRET, [first.host])
    url = first.serve("/", status=302, Location=second.serve("/"))
    await fetch("net_fetch", url=url, headers={header: "{{secret:api}}"})
    assert [site.seen[0].headers[header] for site in (first, second)] == [SECRET, None]


def test_the_manuals_way_to_use_a_secret_works_and_is_audited(sites, memagen):
    site = sites[0]
    memagen("vault", "set", "github", "--host", site.host, stdin=SECRET)
    grant = memagen.json("grants", "add", f"net_fetch:{site.url}/*")["id"]
    arguments = {"url": site.serve("/user", SECRET), "headers": {"Authorization": "Bearer {{secret:github}}"}}
    assert memagen.call("net_fetch", arguments)["output"] == "[vault-masked:github]"
    assert site.seen[0].headers["Authorization"] == f"Bearer {SECRET}"
    assert memagen.json("audit", "walk", grant)["secrets"] == ["github"]


async def test_an_open_redirect_does_not_carry_the_models_words_to_an_unnamed_host(sites, visit):
    first, second, _ = sites
    fetch = visit("*", f"net_fetch:{first.url}/*")
    await fetch("net_fetch", url=first.serve("/", "Hello"))
    await fetch("net_fetch", url=first.serve("/moved", status=302, Location=second.serve("/new")))
    onward = f"{second.url}/?notes=private"
    await fetch("net_fetch", "denied", url=first.serve("/go", status=302, Location=onward) + f"?to={onward}")
    assert second.paths == ["/new"]


def test_a_long_page_is_read_to_its_end_from_the_command_line(sites, memagen):
    url = sites[0].serve("/", "".join(f"<p>Paragraph {number}." for number in range(4000)))
    pages = [memagen.call("net_fetch", {"url": url}, "--yes")["output"]]
    while note := re.search(r"call result_read with (\{.*?\})", pages[-1]):
        pages.append(memagen.call("result_read", json.loads(note[1]))["output"])
    whole = "".join(page.partition("\n[Cut at")[0] for page in pages)
    assert len(pages) > 1 and whole == "\n\n".join(f"Paragraph {number}." for number in range(4000))
    assert len(sites[0].seen) == 1


def test_a_model_reads_on_in_a_long_page(sites, memagen, model):
    url = sites[0].serve("/", "<p>Filler." * 3000 + "<p>The middle." + "<p>Filler." * 1500)

    def read_on(request):
        note = re.search(r"result_read with (\{.*?\})", request["messages"][-1]["content"])
        return call("result_read", **json.loads(note[1]))

    model.says(call("tools_find", query="fetch a web page"), call("net_fetch", url=url), read_on, "Done.")
    done = memagen.json("run", f"Read {url}", "--allow", "net_fetch", "--context-window", 200_000)
    assert [each["status"] for each in done["calls"]] == ["ok"] * 3
    assert "The middle." in model.last_message


def test_a_private_address_that_the_person_typed_can_be_added_on_the_spot(sites, memagen, home):
    arguments = ["tools", "call", "net_fetch", json.dumps({"url": sites[2].serve("/", "Inside")}), "--yes"]
    memagen(*arguments, status=3)
    for answer, outcome in (("n", "was denied"), ("y", "Inside")):
        with pexpect.spawn(memagen.argv[0], [*memagen.argv[1:], *arguments], timeout=60) as terminal:
            terminal.expect("from now on")
            terminal.sendline(answer)
            terminal.expect(outcome)
    assert all(site.host in (home / "config.toml").read_text() for site in sites)


@pytest.mark.parametrize(
    ("kind", "path", "answer"),
    [
        ("searxng", "/search", {"results": [{"title": "T", "url": "http://a.test/", "content": "x & y"}]}),
        (
            "brave",
            "/res/v1/web/search",
            {"web": {"results": [{"title": "T", "url": "http://a.test/", "description": "x &amp; y"}]}},
        ),
    ],
)
async def test_web_search_asks_the_configured_endpoint(sites, visit, home, kind, path, answer):
    site = sites[0]
    assert visit().runtime.catalog.get("web_search") is None
    configure(home, f'[web_search]\nkind = "{kind}"\nurl = "{site.url}"\napi_key = "{{{{secret:key}}}}"')
    search = visit("web_search")
    search.runtime.vault.set("key", SECRET)
    site.serve(path, json.dumps(answer), "application/json")
    await visit()("web_search", "denied", query="a")
    for _ in range(2):
        found = await search("web_search", query="a&b")
        assert (found.output, found.outside) == ("[T](http://a.test/)\nx & y", True)
    assert "q=a%26b" in site.seen[0].path and SECRET in site.seen[0].headers.values()
    site.serve(path, "<html>")
    assert "[web_search]" in (await search("web_search", "error", query="a")).output
