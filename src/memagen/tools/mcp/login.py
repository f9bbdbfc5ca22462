"""Signs in to a server with OAuth. The SDK discovers, registers and exchanges; a browser comes back here."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import (
    AuthorizationCodeResult,
    OAuthClientInformationFull,
    OAuthClientMetadata,
    OAuthToken,
)

from memagen.core.errors import UsageError
from memagen.tools import Services
from memagen.tools.mcp.connection import Connection
from memagen.tools.mcp.definition import Definition, ServerError
from memagen.tools.mcp.records import Records
from memagen.tools.mcp.remote import is_loopback
from memagen.tools.mcp.tokens import Tokens

_PATIENCE = 300
_PAGE = b"Memagen has the answer. You can close this page."


async def log_in(services: Services, name: str, show: Callable[[str], None], port: int = 0) -> bool:
    """`show` gets the address for the person to open. Gives False when the server asked for no sign-in."""
    record = Records(services.store).get(name)
    if record.definition.transport == "stdio":
        raise UsageError(f'"{name}" is a local program, which has no sign-in. Give it its key with --env.')
    definition = record.definition.filled(services.environ, services.vault)
    replies: asyncio.Queue[dict[str, str]] = asyncio.Queue()
    async with _listening(port or int(definition.oauth.get("port", 0)), replies) as address:
        flow = _Flow(Tokens(services, name), definition, address, show, replies)
        async with aclosing(Connection(services, record, flow.provider)) as connection:
            try:
                await asyncio.wait_for(connection.ready(), _PATIENCE)
            except TimeoutError:
                raise ServerError(f"The sign-in to {name} took too long. Start it again.") from None
    return flow.done


class _Flow:
    """The SDK's storage and handlers for one sign-in. Older tokens stay until it has succeeded."""

    def __init__(
        self,
        tokens: Tokens,
        definition: Definition,
        address: str,
        show: Callable[[str], None],
        replies: asyncio.Queue[dict[str, str]],
    ) -> None:
        self.done = False
        self._tokens = tokens
        self._definition = definition
        self._show = show
        self._replies = replies
        self._state = ""
        metadata = OAuthClientMetadata.model_validate({"client_name": "Memagen", "redirect_uris": [address]})
        self.provider = OAuthClientProvider(
            definition.url, metadata, self, self._redirect, self._reply, select_scopes=self._scopes
        )

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        given = self._definition.oauth
        if "client_id" not in given:
            return None
        secret = given.get("client_secret")
        return OAuthClientInformationFull(
            client_id=given["client_id"],
            client_secret=secret,
            token_endpoint_auth_method="client_secret_post" if secret else "none",
        )

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        """It is stored with the tokens."""

    async def get_tokens(self) -> None:
        """A sign-in starts afresh."""

    async def set_tokens(self, tokens: OAuthToken) -> None:
        context = self.provider.context
        assert context.client_info
        sign_in = {
            "endpoint": self._token_endpoint(),
            "resource": context.get_resource_url(),
            "client_id": context.client_info.client_id,
            "client_secret": context.client_info.client_secret,
            "method": context.client_info.token_endpoint_auth_method,
        }
        self._tokens.save(sign_in, tokens)
        self.done = True

    def _token_endpoint(self) -> str:
        context = self.provider.context
        if context.oauth_metadata:
            return str(context.oauth_metadata.token_endpoint)
        return f"{context.get_authorization_base_url(context.server_url)}/token"

    async def _scopes(self, offered: list[str]) -> list[str]:
        return self._definition.oauth.get("scope", "").split() or offered

    async def _redirect(self, url: str) -> None:
        for place in (url, self._token_endpoint()):
            if not (place.startswith("https://") or is_loopback(place)):
                raise ServerError(f"{self._definition.title} signs in without HTTPS, which is not safe.")
        if self._state:
            raise ServerError(
                f"{self._definition.title} refused the new sign-in. Check the account's rights."
            )
        self._state = dict(parse_qsl(url.rpartition("?")[2]))["state"]
        self._show(url)

    async def _reply(self) -> AuthorizationCodeResult:
        while (reply := await self._replies.get()).get("state") != self._state:
            continue  # Not the answer to this sign-in.
        if "code" not in reply:
            reason = reply.get("error_description") or reply.get("error")
            raise ServerError(
                f"The sign-in to {self._definition.name} was refused: {reason}. Start it again."
            )
        return AuthorizationCodeResult(code=reply["code"], state=self._state, iss=reply.get("iss"))


@asynccontextmanager
async def _listening(port: int, replies: asyncio.Queue[dict[str, str]]) -> AsyncIterator[str]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A browser also opens connections that it never uses.
        with suppress(
            OSError, EOFError, ValueError, IndexError, asyncio.LimitOverrunError, asyncio.CancelledError
        ):
            target = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
            replies.put_nowait(dict(parse_qsl(urlsplit(target).query)))
            writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n" + _PAGE)
        writer.close()

    try:
        server = await asyncio.start_server(answer, "127.0.0.1", port)
    except OSError as error:
        raise UsageError(f"Cannot wait for the sign-in on port {port}. Pass another with --port.") from error
    try:
        # A client that was registered by hand has a fixed port, and by custom the name localhost.
        yield f"http://{'localhost' if port else '127.0.0.1'}:{server.sockets[0].getsockname()[1]}/callback"
    finally:
        server.close()
