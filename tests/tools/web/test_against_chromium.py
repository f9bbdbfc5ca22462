"""Generated forms, tag soup among them, must send the very bytes that Chromium sends."""

import random
import shutil

import pytest

from memagen.tools.web.forms.encodings import encode, named

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium")]

NAMES = ["a", "b", "c[]", "d e", "straße", "名", 'q"x', "_charset_", "_CHARSET_", "isindex", "x&#10;y", ""]
TEXTS = [
    "",
    "x",
    " a b ",
    "é€Ł",
    "a&#13;b&#10;c",
    "~*'()!+%&amp;=",
    "שלום",
    "日本～〜−¥髙ｱ",
    "Ёж",
    "😀",
    "a@b.c , d@e.f",
]
VALUES = {
    "number": ["1", "1.50", "1e3", "+1", "1.", ".5", "-0", "x", " 1"],
    "range": ["3", "7.3", "1000", "-5", "x", "", "50.0", "2.5"],
    "color": ["#ABCDEF", "red", "#abc", "", "nonsense", "rgb(1,2,3)"],
    "date": ["2024-02-29", "2023-02-29", "2024-2-1", "0000-01-01"],
    "month": ["2024-12", "2024-13"],
    "week": ["2020-W53", "2021-W53"],
    "time": ["09:00", "09:00:00", "9:00", "23:59:59.120"],
    "datetime-local": [
        "2024-01-02 03:04",
        "2024-01-02T03:04:00",
        "2024-01-02T03:04:10.500",
        "2024-01-02T03:04:20",
    ],
}
TYPES = [*VALUES, "text", "hidden", "HIDDEN", "search", "tel", "url", "email", "password", "file", "odd"]
TYPES += ["checkbox", "radio", "radio", "radio", "reset", "button"]
SOUP = [
    *(
        "<table>",
        "<tr><td>",
        "</table>",
        "<div>",
        "</div>",
        "<p>",
        "</form>",
        "<form id=other action=/other>",
    ),
    *("<fieldset disabled>", "<fieldset>", "</fieldset>", "<legend>", "</legend>", "<div dir=rtl>"),
    *(
        "<!-- </form> -->",
        "<template><input name=t></form></template>",
        "<noscript><input name=n></noscript>",
    ),
    *(
        "<datalist><input name=l value=1></datalist>",
        "<svg><input name=s></svg>",
        "<output name=o>1</output>",
    ),
    *("<script>'</form>'</script>", "<label>", "</label>", "<object name=j></object>", "<b>", "</b>"),
]
ACTIONS = [
    "",
    " ",
    "/to",
    "to?x=é y#z",
    "../a b/é",
    "?k=1",
    "\\back\\slash",
    " /trim ",
    "/a/%2e%2e/b",
    "#top",
    "/p?a='b'|[]",
]
CHARSETS = [
    "utf-8",
    "latin1",
    "windows-1251",
    "sjis",
    "euc-jp",
    "koi8-r",
    "iso-8859-2",
    "gbk",
    "big5",
    "euc-kr",
]


def some(rng, **choices):
    """Attributes, each there by chance."""
    return "".join(
        f" {key.replace('_', '-')}='{rng.choice(values).replace(chr(39), '&#39;')}'"
        for key, (chance, values) in choices.items()
        if rng.random() < chance
    )


def control(rng):
    shared = some(rng, name=(0.95, NAMES), disabled=(0.08, [""]), form=(0.08, ["main", "other", "none"]))
    shared += some(rng, dirname=(0.15, ["way"]), dir=(0.15, ["rtl", "auto", "ltr"]), multiple=(0.2, [""]))
    kind = rng.random()
    if kind < 0.1:
        return f"<textarea{shared}>{rng.choice(['', chr(10)])}{rng.choice(TEXTS)}\n</form></textarea>"
    if kind < 0.3:
        options = [
            rng.choice(["", "", "", "<optgroup disabled>", "<optgroup>"])
            + f"<option{some(rng, value=(0.5, TEXTS), selected=(0.25, ['']), disabled=(0.2, ['']))}>"
            + f" {rng.choice(TEXTS)}\n z"
            for _ in range(rng.randrange(4))
        ]
        return f"<select{shared}{some(rng, size=(0.2, ['0', '1', '3']))}>{''.join(options)}</select>"
    kind = rng.choice(TYPES)
    shared += some(rng, value=(0.8, VALUES.get(kind, TEXTS)), checked=(0.6, [""]), readonly=(0.1, [""]))
    if kind == "range":
        shared += some(
            rng, min=(0.5, ["1", "-3", "0.5"]), max=(0.5, ["10", "0", "7"]), step=(0.5, ["2", "0.1", "any"])
        )
    return f"<input type={kind}{shared}>"


def generated(seed):
    rng = random.Random(seed)
    methods, enctypes = (
        ["get", "POST", "post", "put"],
        ["multipart/form-data", "MULTIPART/form-data", "other"],
    )
    charset = rng.choice(CHARSETS)
    form = some(rng, action=(0.8, ACTIONS), method=(0.8, methods), enctype=(0.5, enctypes))
    form += some(rng, accept_charset=(0.2, [*CHARSETS, "bogus utf-8", "utf-16"]))
    button = some(
        rng, name=(0.7, NAMES[:6]), value=(0.6, TEXTS), formaction=(0.2, ACTIONS), dirname=(0.1, ["way"])
    )
    button += some(rng, formmethod=(0.2, methods), formenctype=(0.2, enctypes))
    button = rng.choice(
        [f"<button id=go form=main{button}>Go</button>", f"<input type=submit id=go form=main{button}>"]
    )
    body = [rng.choice(SOUP) if rng.random() < 0.25 else control(rng) for _ in range(14)]
    start = (
        f"<meta charset={charset}>"
        + rng.choice(["", "", "<base href=/base/x>"])
        + rng.choice(["", "<table>", "<div>"])
    )
    return encode(f"{start}<form id=main novalidate{form}>{button}{''.join(body)}", named(charset))


def on_the_wire(seen):
    content_type, boundary = seen.headers.get("Content-Type", ""), seen.headers.get_boundary() or "\0"
    body = seen.body.replace(boundary.encode(), b"BOUNDARY")
    return seen.method, seen.path.removesuffix("?"), content_type.partition(";")[0], body


@pytest.fixture
async def tab():
    playwright = pytest.importorskip("playwright.async_api")
    async with playwright.async_playwright() as started:
        browser = await started.chromium.launch(executable_path=shutil.which("chromium"))
        yield await browser.new_page()
        await browser.close()


async def by_chromium(tab, site, url, script=""):
    await tab.goto(url)
    site.seen.clear()
    async with tab.expect_navigation():
        await tab.evaluate(f"{script}; document.getElementById('go').click()")
    return on_the_wire(next(each for each in site.seen if each.path != "/favicon.ico"))


async def test_generated_forms_are_sent_as_chromium_sends_them(web, tab):
    differences = []
    for seed in range(40):
        url = web.site.serve("/dir/page", generated(seed), "text/html") + "?old=1"
        expected = await by_chromium(tab, web.site, url)
        name = next(iter(await web.add(url)))
        if (sent := on_the_wire(await web.sent(name))) != expected:
            differences.append((seed, sent, expected))
    assert not differences, "\n".join(f"{seed}\n{sent}\n{expected}" for seed, sent, expected in differences)


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<textarea name=f></textarea>", "one\rtwo\r\nthree\n"),
        (
            "<textarea name=f wrap=hard cols=10></textarea>",
            "some words that wrap around\nand stop",
        ),
        ("<input name=f dirname=way dir=auto>", "1 مرحبا\nx"),
        ("<input name=f type=email>", " a@example.org "),
        ("<input name=f type=number step=any>", "0.50"),
        ("<input name=f type=range min=1 max=9 step=2>", "4"),
        ("<input name=f type=color>", "#AABBCC"),
        ("<input name=f type=datetime-local>", "2024-05-06T07:08:00"),
    ],
)
async def test_entered_values_are_sent_as_chromium_sends_them(web, tab, markup, value):
    tool = await web.page(
        f"<form method=post action=/to enctype=text/plain>{markup}<button id=go>Go</button>"
    )
    expected = await by_chromium(
        tab, web.site, web.site.url + "/page", f"document.forms[0].f.value = {value!r}"
    )
    assert on_the_wire(await web.fill(tool, {"f": value})) == expected
