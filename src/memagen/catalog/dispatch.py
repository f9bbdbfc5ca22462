"""The one door to every effect: repair, validate, gate, run, scrub and record a call."""

import asyncio
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from memagen.catalog.context import Context
from memagen.catalog.namespace import Catalog
from memagen.catalog.repair import Repaired, repair
from memagen.catalog.result_cache import ResultCache
from memagen.catalog.tool import Precedence, Tool, ToolError, ToolResult
from memagen.core.errors import MemagenError, RefusedError
from memagen.core.events import CallFinished, CallStarted, Notice, Status
from memagen.core.messages import Call, JsonObject, new_id
from memagen.parsing.signature import signature
from memagen.safety.calls import Attempt, Denial, Lease, Need
from memagen.safety.gate import Gate
from memagen.safety.kill_switch import KillSwitch
from memagen.safety.scrubber import Scrubber
from memagen.safety.toggles import Toggles
from memagen.safety.undo import Undo
from memagen.store.sessions import EventLog

_INTERRUPTED = ToolResult("The call was interrupted. It may have done part of its work.", failed=True)
_WRITTEN_HERE = (Precedence.BUILT_IN, Precedence.MACRO, Precedence.APP)
_NOT_RUN = ToolResult("The call was interrupted before it ran.", failed=True)


@dataclass(frozen=True)
class Dispatcher:
    catalog: Catalog
    gate: Gate
    toggles: Toggles
    kill_switch: KillSwitch
    scrubber: Scrubber
    undo: Undo
    cache: ResultCache
    log: EventLog

    async def dispatch(
        self, call: Call, context: Context, *, confirmed: bool = False, chosen_by_person: bool = False
    ) -> CallFinished:
        """A call's failure is its result. Only a failure of the gate or the store is raised."""
        arguments = call.arguments
        record = CallFinished(call.id, new_id(), call.name, arguments, "error", "", parent=context.ref)
        context = replace(context, ref=record.ref, surveyed=None)
        try:
            repaired = repair(call, self.catalog, context)
            entry, arguments = repaired.entry, repaired.arguments
            record = replace(record, tool=entry.name, arguments=arguments, repairs=repaired.repairs)
            if entry.tier == "archived":
                raise RefusedError(f"{entry.name} is archived in config.toml.")
            if not record.parent:
                self._require_offered(repaired, context)
            if entry.tool.survey and not (repaired.problem or self.kill_switch.reason()):
                context = replace(context, surveyed=await _survey(entry.tool, arguments, context))
            attempt = replace(
                self.attempt(repaired, context), confirmed=confirmed, chosen_by_person=chosen_by_person
            )
        except ToolError as error:
            return self._record(record, ToolResult(str(error), failed=True), "error", context)
        except RefusedError as error:
            self.gate.refuse(record.tool, context.caller, "the tool is archived, held or off limits here")
            return self._record(record, ToolResult(str(error), failed=True), "denied", context)
        except asyncio.CancelledError:
            self._record(record, _NOT_RUN, "error", context)
            raise

        only_reads = all(need.read_only for need in attempt.needs)
        record = replace(record, origin=attempt.origin, effect="read" if only_reads else attempt.effect)
        verdict = None
        try:
            verdict = await self.gate.admit(attempt, context.caller)
            if isinstance(verdict, Denial):
                advice = entry.tool.advice(arguments, context) if entry.tool.advice else ""
                details = {"request": verdict.request} if verdict.request else {}
                denial = ToolResult(f"{advice} {verdict.message}".strip(), failed=True, details=details)
                return self._record(record, denial, "denied", context)
            shown = self.scrubber.mask_json(arguments)
            context.emit(CallStarted(call.id, entry.name, shown, record.parent))
            result = await self._run(repaired, verdict, replace(context, lease=verdict))
        except asyncio.CancelledError:
            self._record(record, _INTERRUPTED if verdict else _NOT_RUN, "error", context)
            raise
        return self._record(
            record, result, "denied" if result.refused else "error" if result.failed else "ok", context
        )

    def attempt(self, repaired: Repaired, context: Context) -> Attempt:
        """The call as the gate will see it. This has no effect."""
        entry, tool, arguments = repaired.entry, repaired.entry.tool, repaired.arguments
        if repaired.problem:
            raise ToolError(repaired.problem + self.catalog.namesakes(entry))
        try:
            needs = tuple(tool.needs(arguments, context)) if tool.needs else ()
        except (ToolError, RefusedError):
            raise
        except Exception as error:
            raise ToolError(_describe(error)) from error

        def preview() -> str:
            if tool.preview:
                return tool.preview(arguments, context)
            return json.dumps(arguments, indent=2, ensure_ascii=False)

        return Attempt(
            tool=entry.name,
            identity=entry.identity,
            origin=entry.source.origin,
            effect=entry.effect,
            arguments=arguments,
            needs=needs or (Need("tool_call", entry.name),),
            preview=preview,
            built_in=entry.built_in,
            unasked=tool.unasked and entry.source.precedence in _WRITTEN_HERE,
            effect_is_set=entry.set_effect is not None,
        )

    def _require_offered(self, repaired: Repaired, context: Context) -> None:
        name, key = repaired.entry.name, "tools.bypass_catalog_gate"
        if context.offer is None:
            return
        was_offered = name in context.offer.sent
        if not was_offered:
            context.offer.add([name])
        context.offer.used(name)
        if was_offered or (
            self.toggles.permissive(key) and any(fnmatchcase(name, glob) for glob in self.toggles.cap(key))
        ):
            return
        self.gate.refuse(name, context.caller, "not offered")
        spec = repaired.entry.offered
        raise ToolError(
            f"{name} was not run, since it had not been offered. It is offered now, so call it again:\n"
            f"{signature(spec)}\n{spec.description}"
        )

    async def _run(self, repaired: Repaired, lease: Lease, context: Context) -> ToolResult:
        entry, arguments = repaired.entry, repaired.arguments
        outcome, checkpoint = "interrupted", None
        try:
            if _may_change_files(lease.needs):
                place = (context.workspace, context.caller.session, context.turn)
                checkpoint = await asyncio.to_thread(self.undo.before, *place, lease.needs)
            running = self.cache.through(
                entry, arguments, context, lambda: entry.tool.run(arguments, context)
            )
            result = await self.kill_switch.watch(running)
            outcome = "error" if result.failed else "ok"
        except Exception as error:
            result = ToolResult(_describe(error), failed=True, refused=isinstance(error, RefusedError))
            outcome = "error"
        finally:
            self.gate.settle(lease, outcome)
            if checkpoint and (warning := await asyncio.shield(asyncio.to_thread(checkpoint.finish))):
                context.emit(Notice(warning))
        return result

    def _record(
        self, record: CallFinished, result: ToolResult, status: Status, context: Context
    ) -> CallFinished:
        parts: list[Any] = [record.tool, record.arguments, result.text, result.details]
        tool, arguments, output, details = self.scrubber.mask_json(parts)
        record = replace(
            record,
            tool=tool,
            arguments=arguments,
            status=status,
            output=output,
            details=details,
            images=result.images,
            outside=result.outside,
            origin=result.relays or record.origin,
        )
        if record.outside:
            context.caller.exposure.took_in(output, record.origin)
        self.log.append(context.caller.session, record)
        context.earlier.append(record)
        context.emit(record)
        return record


async def _survey(tool: Tool, arguments: JsonObject, context: Context) -> object:
    try:
        return tool.survey and await tool.survey(arguments, context)
    except (ToolError, RefusedError):
        raise
    except Exception as error:
        raise ToolError(_describe(error)) from error


def _may_change_files(needs: Sequence[Need]) -> bool:
    return any(need.kind == "file_write" or (need.kind == "shell" and not need.read_only) for need in needs)


def _describe(error: Exception) -> str:
    if isinstance(error, MemagenError):
        return str(error)
    logging.getLogger("memagen").debug("A tool raised %s", type(error).__name__)
    return f"{type(error).__name__}: {error}"
