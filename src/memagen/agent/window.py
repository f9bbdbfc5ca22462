"""Keeps a request inside the model's window, by the least drastic means that makes room."""

from collections.abc import Awaitable, Callable, Sequence

from memagen.agent.history import History
from memagen.catalog.offer import Offer
from memagen.catalog.pages import PAGE_CHARS, READER
from memagen.core.errors import UsageError
from memagen.core.events import Compacted
from memagen.core.messages import Message
from memagen.core.tokens import estimate
from memagen.models.exchange import Profile

_MOST_REPLY_TOKENS = 8_192
_RECENT_REPLIES = 2
_LEAST_SUMMARY_TOKENS = 30
_MOST_SUMMARY_TOKENS = 2_000


class Window:
    def __init__(
        self,
        history: History,
        offer: Offer,
        summarise: Callable[[Sequence[Message], int], Awaitable[str]],
        record: Callable[[Compacted], None],
    ) -> None:
        self._history = history
        self._offer = offer
        self._summarise = summarise
        self._record = record
        self._profile = Profile()
        self._system_tokens = 0
        self._error = 1.0
        """How far the provider has counted above the estimate."""

    @property
    def size(self) -> int:
        return self._profile.context_window

    @property
    def used(self) -> int:
        return self._profile.overhead_tokens + self._system_tokens + self._offer.tokens + self._history.tokens

    @property
    def room(self) -> int:
        """What the messages may take, once the prompt, the tools and the reply have theirs."""
        usable = (self.size - min(self.size // 6, _MOST_REPLY_TOKENS)) / self._error
        return int(usable) - (self.used - self._history.tokens)

    def set(self, profile: Profile, system: str) -> None:
        self._profile = profile
        self._system_tokens = estimate(system)
        self._history.scale_to(self.room)

    def learn(self, estimated: int, counted: int) -> None:
        """Digits and hashes take more tokens than prose does, and the provider's count tells."""
        if counted <= self.size:
            self._error = min(3.0, max(1.0, counted / estimated))

    async def fit(self) -> None:
        if self._history.has_cuts and READER not in self._offer:
            self._offer.add([READER], keep=True)
        self._offer.fit(self.size * 2 // 5)
        if self._history.tokens <= self.room:
            return
        self._offer.add([READER], keep=True)
        self._history.stub(_RECENT_REPLIES)
        # Making only just enough room would change the prompt's prefix at every step.
        if self._history.tokens > self.room * 2 // 3:
            await self.compact(self.room // 3)
        self._cut_to(self.room)
        if self._history.tokens > self.room:
            await self.compact(0)
        if self._history.tokens > self.room:
            raise self.too_large("The conversation", self._history.tokens)

    async def shrink(self) -> None:
        """For when the provider refuses a request that the estimate let through."""
        target = self._history.tokens // 2
        self._offer.add([READER], keep=True)
        self._history.stub(1)
        await self.compact(target // 2)
        self._cut_to(target)

    async def compact(self, recent_tokens: int) -> None:
        """Summarises all but the latest replies that fit in `recent_tokens`, and at least the last one."""
        history = self._history
        kept = max(1, history.replies_within(recent_tokens)) if recent_tokens else 0
        if history.replies > kept:
            tokens = min(self.room // 5, (self.room - history.lasting_tokens) // 3, _MOST_SUMMARY_TOKENS)
            summary = await self._summarise(history.before(kept), max(tokens, _LEAST_SUMMARY_TOKENS))
            self._offer.drop_unused()
            self._record(Compacted(summary, kept))

    def too_large(self, what: str, tokens: int) -> UsageError:
        return UsageError(
            f"{what} takes about {tokens} tokens, and the model's window of {self.size} has room for "
            f"{max(self.room, 0)}. Put long text in a file for the agent to read, or raise --context-window."
        )

    def _cut_to(self, tokens: int) -> None:
        chars = PAGE_CHARS
        while self._history.tokens > tokens and chars > 100:
            chars = chars * 2 // 3
            self._history.cut_results(chars)
        if self._history.tokens > tokens:
            self._history.stub(0)
