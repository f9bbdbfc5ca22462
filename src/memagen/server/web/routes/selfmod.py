"""The changes to Memagen that wait for review, and the person's decisions on them."""

from starlette.requests import Request

from memagen.automation.selfmod.desk import Desk
from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.sign_in import require_browser, visitor_of
from memagen.server.web.web import Web


def register(api: Api, web: Web) -> None:
    def desk(request: Request) -> Desk:
        return Desk(web.runtime, visitor_of(request).actor)

    @api.get("/selfmod")
    def waiting(request: Request) -> list[JsonObject]:
        own = desk(request)
        halted_by = own.ledger.halted_by()
        shown = [each for each in own.all() if each.status in ("staged", "trying") or each.id == halted_by]
        return [vars(each) | {"due": own.due(each)} for each in shown]

    @api.post("/selfmod/clear")
    def clear(request: Request) -> None:
        require_browser(request, "Clearing a halt")
        desk(request).clear()

    @api.post("/selfmod/{key}/apply")
    async def apply(request: Request, key: str) -> None:
        require_browser(request, "Applying a change to Memagen")
        await desk(request).apply(key)

    @api.post("/selfmod/{key}/reject")
    def reject(request: Request, key: str) -> None:
        desk(request).reject(key)
