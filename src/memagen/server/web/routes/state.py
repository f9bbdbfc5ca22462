"""What every page shows, and the visitor's own sign-in."""

from starlette.requests import Request

from memagen.automation.recipes.runs import Runs
from memagen.core.errors import UsageError
from memagen.core.messages import JsonObject
from memagen.safety.password import Password
from memagen.server.web.api import Api
from memagen.server.web.sign_in import require_browser, visitor_of
from memagen.server.web.web import Web


def register(api: Api, web: Web) -> None:
    runtime = web.runtime
    password = Password(runtime.store, runtime.audit, runtime.clock)

    @api.get("/state")
    def state(request: Request) -> JsonObject:
        """`waiting` counts what holds work up. A proposal can wait, and so does not nag."""
        asks = sum(len(each.asks) for each in list(web.activities.by_session.values()))
        runs = sum(not run.requests for run in Runs(runtime).needing_a_person())
        return {
            "may_change": "csrf" in visitor_of(request).checks,
            "has_password": password.is_set,
            "model": runtime.config.model or "",
            "workspace": runtime.workspace,
            "stopped": runtime.kill_switch.reason() or "",
            "waiting": len(runtime.inbox.all()) + asks + runs,
            "always_listening": runtime.toggles.permissive("voice.always_listening"),
        }

    @api.post("/password")
    def set_password(request: Request, text: str) -> None:
        require_browser(request, "Setting the password")
        if not password.set(text, "browser"):
            raise UsageError("A password is set already, and it cannot be replaced from here.")

    @api.post("/sign-out")
    def sign_out(request: Request, everywhere: bool = False) -> None:
        web.sign_in.sign_out(request, everywhere=everywhere)
