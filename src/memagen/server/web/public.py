"""The two ways to sign in, which are the only routes that need no sign-in."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from memagen.safety.password import Password, PasswordError
from memagen.server.web.api import Api, failure, reply
from memagen.server.web.web import Web


def register(api: Api, web: Web, landing: str) -> None:
    runtime = web.runtime
    stored = Password(runtime.store, runtime.audit, runtime.clock)

    @api.get("/sign-in")
    async def by_link(request: Request, code: str = "") -> Response:
        admission = web.sign_in.redeem(code) if request.method == "GET" else None
        if admission is None:
            return RedirectResponse("/#used-link", 303)
        path = f"/#csrf={admission.csrf}" + f"/{landing}" * bool(landing)
        return admission.set_on(RedirectResponse(path, 303), request)

    @api.post("/sign-in")
    def by_password(request: Request, password: str) -> Response:
        if not stored.is_set:
            return failure(
                401, "No password is set. Use the link in the terminal, then set one under Safety."
            )
        try:
            stored.check(password)
        except PasswordError as error:
            if error.wait:  # It leaves no row, so that a stranger cannot fill the audit.
                return failure(429, str(error), {"Retry-After": str(error.wait)})
            runtime.audit.append("sign_in", actor="anonymous", target="password", decision="denied")
            return failure(401, str(error))
        admission = web.sign_in.admit("password")
        return admission.set_on(reply({"csrf": admission.csrf}), request)
