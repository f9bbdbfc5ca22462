import codecs

import pytest

from memagen.tools.fetch.charsets import decode_page
from memagen.tools.fetch.markdown import to_markdown
from memagen.tools.fetch.pacing import Pace


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("“5 €”".encode("cp1252"), "text/html; charset=ISO-8859-1", "“5 €”"),
        ("①日本".encode("cp932"), 'text/plain; charset="Shift_JIS"', "①日本"),
        ("<meta charset=gb2312>镕".encode("gbk"), "text/html", "镕"),
        (
            '<meta http-equiv=Content-Type content="text/html; charset=koi8-r">Да'.encode("koi8_r"),
            "text/html",
            "Да",
        ),
        ("<!-- <meta charset=koi8-r> --><meta charset=windows-1251>Да".encode("cp1251"), "", "Да"),
        ('<?xml version="1.0" encoding="ISO-8859-2"?>ł'.encode("iso8859_2"), "application/xml", "ł"),
        ("<meta charset=koi8-r>é".encode(), "text/html; charset=utf-8", "é"),
        (codecs.BOM_UTF8 + "é".encode(), "text/html; charset=latin1", "é"),
        ("é".encode("utf-16"), "text/html; charset=utf-8", "é"),
        ("<meta charset=utf-16>é".encode(), "text/html", "é"),
        ("é".encode(), "text/html; charset=base64", "é"),
        (b"+AGE-", "text/html; charset=utf-7", "+AGE-"),
        ("café".encode("cp1252"), "text/html", "café"),
        (b"a\xff", "text/html; charset=utf-8", "a\ufffd"),
    ],
)
def test_a_page_is_decoded_as_a_browser_would(body, content_type, text):
    assert decode_page(body, content_type).text.rpartition(">")[2] == text


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<title>T</title><p>a\n  b<p>c<br>d", "# T\n\na b\n\nc\nd"),
        ("<title>T</title><h1>T</h1>x<!-- no -->", "# T\n\nx"),
        ("a<script>no()</script><style>p{}</style><p hidden><b hidden>no</b></p>", "a"),
        ("see<a href='../b c?x=1&amp;y'> this </a>now", "see [this](http://s.test/b%20c?x=1&y) now"),
        ("<base href=/z/><a href=q><img src=i.png alt=Logo></a>", "[Logo](http://s.test/z/q)"),
        ("<a href='javascript:go()'>Go</a> <a href='http://['>on</a>", "Go on"),
        ("<b>a </b>b <code>x*y</code> 10<sup>3</sup>", "**a** b `x*y` 10^3"),
        ("<ol start=3><li>a<ul><li>b<li>c</ul><li>d</ol>", "3. a\n   - b\n   - c\n4. d"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n> \n> b"),
        ("<pre><code class=language-py>if a:\n    b\n\n\nc</code></pre>", "```py\nif a:\n    b\n\n\nc\n```"),
        ("<ul><li>run<pre>a\n b</pre></ul>", "- run\n  ```\n  a\n   b\n  ```"),
        (
            "<table><tr><th>A<th>B<th>C<tr><td rowspan=2>1<td colspan=2>x|y<tr><td>2<td><p>3<p>4</table>",
            "| A | B | C |\n| --- | --- | --- |\n| 1 | x\\|y | |\n| 1 | 2 | 3 4 |",
        ),
        (
            "<table><tr><td>menu<td><table><tr><td>a<td>b</table></table>",
            "menu\n\n| a | b |\n| --- | --- |",
        ),
        pytest.param("<ul><li>" * 30 + "</ul>" * 30 + "<div>" * 3000 + "deep", "deep", id="deep"),
        ("", ""),
    ],
)
def test_html_becomes_markdown(html, markdown):
    assert to_markdown(html, "http://s.test/a/page") == markdown


def test_a_host_gets_a_burst_and_then_a_steady_rate_of_its_own():
    pace = Pace(burst=2, gap=1)
    assert [pace.book("a", now=0) for _ in range(4)] == [0, 0, 1, 2]
    assert pace.book("b", now=0) == 0
    assert pace.book("a", now=10) == 0
