"""All that waits for the person, and their decisions on calls and macros."""

from typing import Literal

from starlette.requests import Request

from memagen.automation.macros.book import MacroBook
from memagen.automation.recipes.runs import Runs
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.sign_in import visitor_of
from memagen.server.web.web import Web
from memagen.tools.mcp.servers import Servers


def register(api: Api, web: Web) -> None:
    runtime, macros, servers = web.runtime, MacroBook(web.runtime), Servers(web.runtime)

    @api.get("/inbox")
    def inbox() -> JsonObject:
        activities = list(web.activities.by_session.items())
        insights = runtime.memory.cognition.insights() if runtime.memory else []
        return {
            "asks": [ask | {"session": session} for session, each in activities for ask in each.waiting],
            "approvals": runtime.inbox.all(),
            "runs": [run for run in Runs(runtime).needing_a_person() if not run.requests],
            "quarantined": [change for each in servers.all() for change in servers.changes(each.name)],
            "insights": [{"id": node.key, "text": node.text, "outside": node.outside} for node in insights],
        }

    @api.post("/approvals/{key}")
    def answer(request: Request, key: str, answer: Literal["once", "no"], note: str = "") -> None:
        note, actor = runtime.scrubber.mask(note.strip()), visitor_of(request).actor
        runtime.inbox.answer(key, approve=answer == "once", note=note, actor=actor)

    @api.get("/macros")
    def listed() -> list[JsonObject]:
        macros.mine()
        return [vars(each) | {"routine": each.routine.model_dump(mode="json")} for each in macros.all()]

    @api.post("/macros/{key}/approve")
    def approve(key: str, name: str = "", description: str = "") -> None:
        macros.approve(key, name=name.strip(), description=description.strip())

    @api.post("/macros/{key}/{decision}")
    def decide(key: str, decision: Literal["reject", "defer", "remove"]) -> None:
        {"reject": macros.reject, "defer": macros.defer, "remove": macros.remove}[decision](key)
