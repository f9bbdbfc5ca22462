"""What every page shows: the model, the kill switch and what waits for the person."""

from starlette.requests import Request

from memagen.core.messages import JsonObject
from memagen.server.web.api import Api
from memagen.server.web.sign_in import visitor_of
from memagen.server.web.web import Web


def register(api: Api, web: Web) -> None:
    runtime = web.runtime

    @api.get("/state")
    def state(request: Request) -> JsonObject:
        return {
            "may_change": "csrf" in visitor_of(request).checks,
            "model": runtime.config.model or "",
            "workspace": runtime.workspace,
            "stopped": runtime.kill_switch.reason() or "",
            "waiting": len(runtime.inbox.all()),
            "always_listening": runtime.toggles.permissive("voice.always_listening"),
        }

    @api.post("/sign-out")
    def sign_out(request: Request, everywhere: bool = False) -> None:
        web.sign_in.sign_out(request, everywhere=everywhere)
