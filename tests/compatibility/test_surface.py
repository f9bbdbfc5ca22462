"""The proxy's two routes are OpenAI's, and its own tests hold them with OpenAI's client."""

from tests.compatibility.surface import PINNED, surface


def test_nothing_public_is_lost_and_nothing_becomes_public_by_accident(runtime):
    pinned, present = set(PINNED.read_text().splitlines()), surface(runtime)
    assert sorted(pinned - present) == [], "Programs rely on these."
    assert sorted(present - pinned) == [], "To promise these: python -m tests.compatibility.surface"
