"""Hands a letter to the person's mail server, and only over verified TLS."""

import base64
import smtplib
import ssl
from contextlib import closing, suppress

from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.config.tools import EmailSettings
from memagen.tools.mail.letter import Letter, addresses

_TIMEOUT_SECONDS = 30
_SETTINGS = "under [email] in config.toml"


def require_account(settings: EmailSettings) -> None:
    if not settings.host:
        raise ToolError(f"Mail is not set up. The person sets host, user and password {_SETTINGS}.")
    try:
        next(addresses(settings.sender or settings.user or ""))
    except (ToolError, StopIteration):
        raise ToolError(
            f"The mail has no address to come from. The person sets sender {_SETTINGS}."
        ) from None


def deliver(letter: Letter, settings: EmailSettings, password: str) -> ToolResult:
    """It blocks. Either every recipient is accepted, or the mail goes to nobody."""
    require_account(settings)
    host, _, written = (settings.host or "").partition(":")
    port = settings.port or (
        int(written) if written.isdecimal() else 465 if settings.security == "tls" else 587
    )
    wrapped = settings.security == "tls" or (settings.security is None and port == 465)
    message, trust = letter.message(), ssl.create_default_context()
    sender = message["From"].addresses[0]
    outcome = "Nothing was sent."
    try:
        # Naming the sender's domain in the greeting keeps this machine's name out of the mail.
        server = (
            smtplib.SMTP_SSL(host, port, sender.domain, timeout=_TIMEOUT_SECONDS, context=trust)
            if wrapped
            else smtplib.SMTP(host, port, sender.domain, timeout=_TIMEOUT_SECONDS)
        )
        with closing(server):
            if not wrapped:
                server.starttls(context=trust)
            server.ehlo()
            if password:
                _sign_in(server, settings.user or sender.addr_spec, password)
            _require(server.mail(sender.addr_spec), f"the sender {sender.addr_spec}")
            for recipient in letter.recipients:
                _require(server.rcpt(recipient), recipient)
            outcome = "The mail may have gone out, so ask the person before sending it again."
            _require(server.data(message.as_bytes()), "the message")
            with suppress(OSError):
                server.quit()
    except OSError as error:
        raise ToolError(f"{host}:{port} {_explain(error)} {outcome}") from error
    return ToolResult(f"Sent to {', '.join(letter.recipients)}.", details={"id": str(message["Message-ID"])})


def _sign_in(server: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        server.login(user, password)
        return
    # smtplib can only spell ASCII, though PLAIN is defined over UTF-8.
    code, words = server.docmd("AUTH PLAIN", base64.b64encode(f"\0{user}\0{password}".encode()).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, words)


def _require(answer: tuple[int, bytes], what: str) -> None:
    code, words = answer
    if code // 100 != 2:
        said = words.decode(errors="replace")[:200]
        raise ToolError(f"The mail server refused {what} ({code} {said}). Nothing was sent.")


def _explain(error: OSError) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return f"refused the user or the password. Check them {_SETTINGS} and in the vault."
        case ssl.SSLCertVerificationError():
            return (
                f"has an untrusted certificate ({error.verify_message}). For your own CA, set SSL_CERT_FILE."
            )
        case smtplib.SMTPNotSupportedError():
            return f"lacks what Memagen requires: {error} Check the port {_SETTINGS}."
    return f"failed ({error}). Check host, port and security {_SETTINGS}."
