import asyncio

from probe import MOST_STEPS, PROMPT, URL, add, report
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


async def main() -> None:
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=URL, api_key="unused"))
    limits = UsageLimits(request_limit=MOST_STEPS)
    await Agent(model, tools=[add]).run(PROMPT, usage_limits=limits)


asyncio.run(main())
report()
