"""Prices, what was spent, and the budgets that stop a run."""

import time

from sqlalchemy import ColumnElement, func, insert, select, update

from memagen.core.config.models import BudgetSettings, ModelFacts
from memagen.core.messages import Usage
from memagen.core.seams import Clock
from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ModelError
from memagen.models.providers import PROVIDERS
from memagen.store.database import Store
from memagen.store.tables.models import spend


class BudgetError(ModelError):
    """A budget is used up."""


def cost_of(endpoint: Endpoint, facts: ModelFacts, usage: Usage, cache_writes: int = 0) -> float | None:
    """US dollars, or None when the model has a price that is not known."""
    if facts.input_price is not None or facts.output_price is not None:
        read, written = facts.input_price or 0, facts.output_price or 0
        return (usage.input_tokens * read + usage.output_tokens * written) / 1e6
    if usage.cost:
        return usage.cost
    row = PROVIDERS.get(endpoint.provider)
    if not (row and row.priced_as):
        return 0.0 if endpoint.local else None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=cache_writes,
    )
    try:
        return float(genai_prices.calc_price(counts, endpoint.model, provider_id=row.priced_as).total_price)
    except (LookupError, ValueError):
        return None


class Spend:
    """US dollars. A day is the machine's local day."""

    def __init__(self, budget: BudgetSettings, store: Store, clock: Clock) -> None:
        self.limited = budget.session is not None or budget.daily is not None
        self._budget = budget
        self._store = store
        self._clock = clock

    def session(self, session: str) -> float:
        return self._total(spend.c.session == session)

    def today(self) -> float:
        return self._total(spend.c.day == self._day())

    def check(self, session: str) -> None:
        budget = self._budget
        if session and budget.session is not None:
            _hold("session", self.session(session), budget.session, "Start a new session")
        if budget.daily is not None:
            _hold("daily", self.today(), budget.daily, "Wait until tomorrow")

    def add(self, session: str, cost: float) -> None:
        day = self._day()
        row = (spend.c.day == day) & (spend.c.session == session)
        with self._store.write() as connection:
            if not connection.execute(update(spend).where(row).values(cost=spend.c.cost + cost)).rowcount:
                connection.execute(insert(spend).values(day=day, session=session, cost=cost))

    def _total(self, where: ColumnElement[bool]) -> float:
        with self._store.read() as connection:
            return connection.scalar(select(func.sum(spend.c.cost)).where(where)) or 0.0

    def _day(self) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self._clock()))


def _hold(key: str, spent: float, limit: float, remedy: str) -> None:
    if spent and spent >= limit:
        raise BudgetError(
            f"The {key} budget of ${limit:g} is used up: ${spent:.4f} was spent. "
            f'{remedy}, or raise "{key}" under [budget] in config.toml.'
        )
