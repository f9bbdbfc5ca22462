"""What a session has taken in from outside, and which URLs reached it without the model's help."""

import html
from urllib.parse import unquote

from memagen.safety.injection import find_orders
from memagen.safety.patterns import URL, Url, split_url


class Exposure:
    def __init__(self) -> None:
        self.exposed = False
        """Outside content has come in."""
        self.beyond_servers = False
        """Some of it came from elsewhere than the servers and sites that the person added."""
        self.orders = ""
        """The first words in it that gave the agent orders."""
        self._written: list[str] = []
        # Each URL that came whole, with the number of texts that the model had written by then.
        self._offered: dict[Url | None, int] = {}

    def heard_person(self, text: str) -> None:
        self._offered.update(dict.fromkeys(_urls(text), 0))

    def model_wrote(self, text: str) -> None:
        self._written.append(text)

    def took_in(self, text: str, origin: str = "builtin") -> None:
        """`origin` is that of the tool whose result this is."""
        self.exposed = True
        self.beyond_servers |= origin in {"builtin", ""}
        self.orders = self.orders or find_orders(text)
        for url in _urls(text):
            self._offered.setdefault(url, len(self._written))

    def was_offered(self, url: str) -> bool:
        """Whether the URL came whole from the person or from outside, and is no echo of the model's."""
        parts = split_url(url)
        if parts is None or parts not in self._offered:
            return False
        marks = (parts.host, parts.rest.rstrip("/").lower())
        earlier = (unquote(text).lower() for text in self._written[: self._offered[parts]])
        return not any(all(mark in text for mark in marks) for text in earlier)


def _urls(text: str) -> set[Url | None]:
    """Prose and markup put punctuation after a URL, so each is taken with and without it."""
    found = set(URL.findall(text)) if "://" in text else set()
    found |= {html.unescape(url) for url in found if "&amp;" in url}
    found |= {part for url in found if "](" in url for part in url.split("](")}
    endings = ("", ".,;:!?", ".,;:!?'*)]}")
    return set(map(split_url, {url.rstrip(ending) for url in found for ending in endings}))
