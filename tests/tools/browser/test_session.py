import asyncio
import socket
from contextlib import aclosing

import pytest

from memagen.core.errors import RefusedError
from memagen.tools.browser.session import Browser

pytest.importorskip("playwright")
pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium")]


@pytest.fixture
def judged():
    return []


@pytest.fixture
async def browser(sites, runtime, judged):
    """It may reach only the first site."""

    async def judge(request):
        judged.append(request.url)
        if not request.url.startswith(f"{sites[0].url}/"):
            raise RefusedError(request.url)

    async with aclosing(Browser(runtime.config.browser, runtime.http, judge, runtime.warn)) as made:
        yield made


async def test_nothing_leaves_unjudged_and_the_browser_asks_for_nothing_of_its_own(sites, browser, judged):
    site, other, _ = sites
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        site.serve(
            "/w.js", f"new WebSocket('ws://{other.host}/').onerror = () => fetch('/tried')", "text/javascript"
        )
        html = f"""<link rel=prefetch href={other.url}/early><script>new Worker('/w.js')
        const urls = 'stun:127.0.0.1:{udp.getsockname()[1]}'
        const peer = new RTCPeerConnection({{iceServers: [{{urls}}]}})
        peer.createDataChannel('x'); peer.setLocalDescription()</script>"""
        await browser.open(site.serve("/", html))
        while "/tried" not in site.paths:
            await asyncio.sleep(0.05)
        await asyncio.sleep(1)
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert not other.seen
    assert [url for url in judged if not url.startswith((site.url, other.url))] == []


async def test_a_dialog_is_accepted_a_new_tab_is_followed_and_a_closed_browser_restarts(sites, browser):
    site = sites[0]
    site.serve("/next", "<h1>Second</h1>")
    url = site.serve("/", """<button onclick="confirm('Sure?') && window.open('/next')">Go</button>""")
    await browser.open(url)
    (ref,) = (await browser.snapshot()).elements
    await (await browser.locate(ref)).click()
    await browser.settle()
    assert 'heading "Second"' in (await browser.snapshot()).lines
    assert browser.notes() == ["A dialog was accepted: Sure?"]
    await (await browser.page()).context.browser.close()
    assert await browser.open(url) == 200
