import re
from contextlib import closing
from pathlib import Path

import pytest

from memagen.memory.nodes import LAYERS
from memagen.timeline.lines import Checkpoint, NodeAdded, ScenarioStart, Thought, written
from memagen.timeline.reading import read
from memagen.timeline.writing import whole_file
from tests.support.waiting import until

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "npm")]

RECORDINGS = sorted((Path(__file__).parents[2] / "examples/recordings").glob("*.ndjson"))
NO_WEBGL = """{
  const real = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind) {
    return kind.startsWith("webgl") ? null : real.apply(this, arguments);
  };
}"""
# Keeps the number of instances of each draw call of the latest frame.
COUNT_DRAWS = """{
  const gl = WebGL2RenderingContext.prototype;
  for (const name of Object.keys(gl).filter((name) => /^(clear$|draw(Arrays|Elements))/.test(name))) {
    const real = gl[name];
    gl[name] = function (...given) {
      if (name === "clear") window.draws = [];
      else window.draws.push(name.endsWith("Instanced") ? given.at(-1) : 1);
      return real.apply(this, given);
    };
  }
}"""
# All within the page, since a busy machine would click on Pause too late.
PLAY_SIX_SECONDS = """async () => {
  document.querySelector("[aria-label=Play]").click();
  do await new Promise((resolve) => setTimeout(resolve, 10));
  while (document.querySelector("[type=range]").value < 6);
  document.querySelector("[aria-label=Pause]").click();
}"""


def opened(page, path):
    page.goto("/#/timeline")
    if (back := page.get_by_label("All timelines")).count():
        back.click()
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Open a recording").click()
    choosing.value.set_files(path)
    expect(page.get_by_label("Time", exact=True)).to_be_visible()


def visit_with(visit, script, **options):
    page = visit(**options)
    page.add_init_script(script)
    page.reload()
    return page


def on_show(page):
    return [page.locator(part).inner_text() for part in (".timeline-graph", ".timeline-moments")]


def coloured_point(page, png):
    """A point of the picture that has a fact's colour, if there is one."""
    return page.evaluate(
        """async (bytes) => {
          const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
          const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
          pen.drawImage(image, 0, 0);
          const { data } = pen.getImageData(0, 0, image.width, image.height);
          const isTeal = (red, at) => at % 4 === 0 && red < 60 && data[at + 1] > 160;
          const at = data.findIndex(isTeal) / 4;
          return at < 0 ? null : [at % image.width, Math.floor(at / image.width)];
        }""",
        list(png),
    )


def test_seeking_gives_the_same_state_as_playing(visit, tmp_path):
    """What is played has no checkpoints, so the two states are reached in different ways."""
    page = visit_with(visit, NO_WEBGL)
    slider = page.get_by_label("Time", exact=True)
    for path in RECORDINGS:
        lines = read(path).lines
        plain = tmp_path / "plain.ndjson"
        plain.write_text("".join(written(line) for line in lines if not isinstance(line, Checkpoint)))
        opened(page, plain)
        expect(page.get_by_text("scripted model")).to_be_visible()
        page.get_by_label("Speed").select_option("4")
        page.evaluate(PLAY_SIX_SECONDS)
        expect(page.get_by_label("Play", exact=True)).to_be_visible()
        time, played = slider.input_value(), on_show(page)

        opened(page, path)
        expect(page.get_by_text("No WebGL here")).to_be_visible()
        assert on_show(page) != played
        slider.fill("0")
        page.get_by_label("Next checkpoint").click()
        expect(slider).not_to_have_value("0")
        assert float(slider.input_value()) < float(time)
        slider.fill(time)
        until(lambda played=played: on_show(page) == played)


def test_twenty_thousand_nodes_draw_in_one_call(visit, tmp_path):
    path = tmp_path / "large.ndjson"
    path.write_text(whole_file(NodeAdded(str(at), "fact", LAYERS[at % 6]) for at in range(20_000)))
    page = visit_with(visit, COUNT_DRAWS, reduced_motion="reduce", viewport={"width": 500, "height": 500})
    opened(page, path)
    page.wait_for_function("() => window.draws?.length")
    draws = page.evaluate("window.draws")
    assert max(draws) == 20_000 and len(draws) <= 3  # The others are the lines and the particles.


def test_a_live_session_grows_on_the_page_and_its_markup_stays_text(visit, model, memagen):
    model.says("<img src=x onerror=alert(1)>", "Noted.")
    session = memagen.json("run", "I live in Porto.")["session"]
    page = visit()
    page.goto(f"/#/timeline/session/{session}")
    page.get_by_role("button", name="List").click()
    nodes = page.get_by_role("region", name="Nodes")
    expect(nodes).to_contain_text("<img src=x onerror=alert(1)>")
    memagen("run", "I moved to Oslo.", "--session", session)
    nodes.get_by_role("button", name="fact, revoked").click()
    expect(page.get_by_role("region", name="Node", exact=True)).to_contain_text("Porto")
    assert page.locator(".timeline img").count() == 0


def test_view_follows_a_file_and_a_click_in_space_shows_a_node(chromium, memagen, workspace):
    path = workspace / "run.ndjson"
    path.write_text(whole_file([ScenarioStart(title="One fact"), NodeAdded("a", "fact", "knowledge", "Tea")]))
    context = chromium.new_context(reduced_motion="reduce")
    with memagen.start("timeline", "view", path) as server, closing(context):
        try:
            page = context.new_page()
            page.goto(next(filter(None, (re.search(r"http\S+code=\w+", row) for row in server.stderr)))[0])
            expect(page.locator(".timeline-space canvas")).to_have_count(2)
            with path.open("a") as file:
                file.write(written(Thought("reply", "Still going", t=1)))
            expect(page.get_by_text("Still going")).to_be_visible()
            space = page.locator(".timeline-space")
            x, y = until(lambda: coloured_point(page, space.screenshot()))
            space.click(position={"x": x, "y": y})
            expect(page.get_by_role("region", name="Node", exact=True)).to_contain_text("Tea")
        finally:
            server.terminate()
