"""The settings that choose models."""

from typing import Any, Literal, TypeAlias

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from memagen.core.config.section import Section

Kind: TypeAlias = Literal["openai_compatible", "openai_responses", "anthropic", "gemini", "ollama", "command"]
Strategy: TypeAlias = Literal["round_robin", "least_loaded", "cheapest", "fastest"]


class ProviderSettings(Section):
    """A provider of the person's own, or what they change about a built-in one."""

    kind: Kind | None = None
    base_url: str | None = None
    api_key: str | None = Field(None, repr=False)
    api_key_env: str | None = None
    headers: dict[str, str] = Field({}, repr=False)
    command: tuple[str, ...] = ()
    local: bool | None = None
    stall_seconds: PositiveFloat | None = None


class ModelFacts(Section):
    """What the person knows about one model. Prices are in US dollars for a million tokens."""

    context_window: PositiveInt | None = None
    max_output_tokens: PositiveInt | None = None
    temperature: NonNegativeFloat | None = None
    sees_images: bool | None = None
    tools: Literal["native", "text"] | None = None
    input_price: NonNegativeFloat | None = None
    output_price: NonNegativeFloat | None = None


class PoolSettings(Section):
    members: tuple[str, ...]
    strategy: Strategy = "round_robin"
    local_only: bool = False

    @field_validator("members")
    @classmethod
    def _are_models(cls, members: tuple[str, ...]) -> tuple[str, ...]:
        if not members or any(member.startswith("pool/") for member in members):
            raise ValueError("list one model or more, and no other pool")
        return members


class RoleSettings(Section):
    model: str | None = None
    temperature: NonNegativeFloat | None = None
    max_output_tokens: PositiveInt | None = None
    api_key: str | None = Field(None, repr=False)
    api_key_env: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value


class BudgetSettings(Section):
    """US dollars."""

    session: NonNegativeFloat | None = None
    daily: NonNegativeFloat | None = None


class ModelSettings(Section):
    """The top-level keys and tables of config.toml that the router reads."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    context_window: PositiveInt | None = None
    stall_seconds: PositiveFloat | None = None
    local_only: bool = False
    providers: dict[str, ProviderSettings] = {}
    models: dict[str, ModelFacts] = {}
    pools: dict[str, PoolSettings] = {}
    roles: dict[str, RoleSettings] = {}
    budget: BudgetSettings = Field(default_factory=BudgetSettings.model_construct)
