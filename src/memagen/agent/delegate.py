"""The `delegate` tool: a subagent does a task in a fresh context, with no more leave than its parent."""

from contextlib import aclosing
from dataclasses import replace

from memagen.agent.conversation import Conversation
from memagen.agent.loop import Steps
from memagen.agent.parts import Parts
from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Supplier, ToolError, ToolResult, built_in
from memagen.core.events import CallFinished, CallStarted, Event, Notice
from memagen.models.exchange import ModelError
from memagen.safety.calls import Caller
from memagen.store.sessions import new_session_id

DEEPEST = 2


def supplier(parts: Parts) -> Supplier:
    # It is unasked since it has no effect of its own: each call that the subagent makes passes the gate.
    @tool(unasked=True, aliases=("subagent", "spawn_agent"))
    async def delegate(
        task: str, context: Context, role: str = "executor", tools: list[str] | None = None
    ) -> ToolResult:
        """Hand a task to a subagent with a fresh context, and get its answer.

        Args:
            task: All that it must know, as it sees nothing else.
            role: A configured model role, such as expert.security.
            tools: Globs of the only tools that it may call.
        """
        if _depth(context.caller) >= DEEPEST:
            raise ToolError(f"Subagents go only {DEEPEST} deep. Do this task yourself.")
        parent = context.resources.find(Conversation)
        inherits = parent is not None and not parts.router.has_role(role)
        model = parent.session.model if parent and inherits else await parts.router.role(role)
        only = (*tools, "tools_find", "result_read") if tools else ("*",)
        caller = replace(context.caller, session=new_session_id(), parent=context.caller, only=only)
        outside = False

        def forward(event: Event) -> None:
            nonlocal outside
            outside |= isinstance(event, CallFinished) and event.outside
            if isinstance(event, CallStarted | CallFinished):
                context.emit(replace(event, parent=event.parent or context.ref))
            elif isinstance(event, Notice):
                context.emit(event)

        async with aclosing(await Conversation.open(parts, caller, model, forward)) as child:
            child.session.context = replace(child.session.context, turn=context.turn)
            steps = parent.steps if parent else Steps(parts.config.max_steps)
            try:
                result = await child.send(task, steps=steps)
            except ModelError:  # What it spent, read and stored until then still counts.
                result = child.result
        if parent:
            parent.spend(result.usage)
        text = "\n".join(filter(None, [result.answer, result.reason])) or "The subagent gave no answer."
        return ToolResult(text, result.ending != "answered", {"session": result.session}, outside=outside)

    return built_in("subagents", delegate)


def _depth(caller: Caller) -> int:
    return 1 + _depth(caller.parent) if caller.parent else 0
