"""A provider's OpenAI-compatible embedding endpoint."""

import time
from collections.abc import Sequence

import httpx2

from memagen.search.embedding import EmbeddingError

BATCH = 64
MAX_CHARS = 4000
_PAUSES = (0.5, 2.0)
_PASSING = {429, 500, 502, 503, 504}


class EndpointModel:
    """Making one sends a first request, so that a wrong address or key shows at once."""

    def __init__(self, base_url: str, model: str, key: str | None) -> None:
        self._url = base_url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._model = model
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx2.Client(headers=headers, timeout=httpx2.Timeout(30, connect=5))
        self(["ready"])

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        return [row for at in range(0, len(texts), BATCH) for row in self._batch(texts[at : at + BATCH])]

    def _batch(self, texts: Sequence[str]) -> list[list[float]]:
        # Providers refuse an empty input, and Voyage refuses OpenAI's optional fields.
        body = {"model": self._model, "input": [text.strip()[:MAX_CHARS] or "." for text in texts]}
        try:
            response = self._client.post(self._url, json=body)
            for pause in _PAUSES:
                if response.status_code in _PASSING:
                    time.sleep(pause)
                    response = self._client.post(self._url, json=body)
        except httpx2.HTTPError as error:
            # Its text may quote the key's header.
            raise self._error(f"could not be reached ({type(error).__name__})") from error
        if not response.is_success:
            raise self._error(f"answered {response.status_code} {response.reason_phrase}")
        try:
            rows = {row.get("index", at): row["embedding"] for at, row in enumerate(response.json()["data"])}
            return [rows[at] for at in range(len(texts))]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._error("did not answer with a vector for each text") from error

    def _error(self, problem: str) -> EmbeddingError:
        address = httpx2.URL(self._url).copy_with(userinfo=b"", query=None)
        return EmbeddingError(
            f"{address} {problem}. Check base_url, model and api_key_env under [embeddings] in config.toml."
        )
