"""The mail tools. The gate holds the list of recipients, the confirmation and the daily cap."""

import asyncio
from typing import TYPE_CHECKING

from memagen.catalog.context import Context
from memagen.catalog.tool import Supplier, Tool, ToolResult, built_in
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.tools import Services

if TYPE_CHECKING:
    from memagen.tools.mail.letter import Letter

_ADDRESSES = {"type": "array", "items": {"type": "string"}}
_PARAMETERS: JsonObject = {
    "type": "object",
    "properties": {
        "to": _ADDRESSES,
        "subject": {"type": "string"},
        "body": {"type": "string"},
        "cc": _ADDRESSES,
        "bcc": _ADDRESSES,
    },
    "required": ["to", "subject", "body"],
    "additionalProperties": False,
}
_OTHER_NAMES = {"recipient": "to", "recipients": "to", "text": "body", "content": "body", "message": "body"}
_IN_THE_CLEAR = (
    "The mail password is in config.toml as plain text. "
    'Store it with `memagen vault set smtp`, and write password = "{{secret:smtp}}".'
)


def supplier(services: Services) -> Supplier:
    def letter(arguments: JsonObject) -> "Letter":
        from memagen.tools.mail.letter import Letter

        settings = services.config.email
        return Letter.of(arguments, settings.sender or settings.user or "")

    def needs(arguments: JsonObject, context: Context) -> list[Need]:
        from memagen.tools.mail.smtp import require_account

        mail = letter(arguments)
        if services.config.email.recipients:  # Without any, the gate's refusal says more.
            require_account(services.config.email)
        return [Need("email_send", each, size=len(mail.body.encode())) for each in mail.recipients]

    async def draft(arguments: JsonObject, context: Context) -> ToolResult:
        return ToolResult(f"A draft, not sent. email_send takes the same arguments.\n\n{letter(arguments)}")

    async def send(arguments: JsonObject, context: Context) -> ToolResult:
        from memagen.tools.mail.smtp import deliver

        settings = services.config.email
        password = services.vault.fill(settings.password or "", reader="email")
        if password == settings.password:
            services.warn(_IN_THE_CLEAR)
        return await asyncio.to_thread(deliver, letter(arguments), settings, password)

    email_draft = Tool(
        "email_draft",
        "Draft an email: check it and show it as it would go out, without sending it.",
        _PARAMETERS,
        draft,
        effect="read",
        repeatable=True,
        unasked=True,
        parameter_aliases=_OTHER_NAMES,
    )
    email_send = Tool(
        "email_send",
        "Send an email message to up to ten recipients.",
        _PARAMETERS,
        send,
        effect="outward",
        needs=needs,
        preview=lambda arguments, _: str(letter(arguments)),
        aliases=("send_email", "send_mail"),
        parameter_aliases=_OTHER_NAMES,
    )
    return built_in("mail", email_draft, email_send)
