"""A real SMTP server on loopback, with TLS and a password."""

import asyncio
import ssl
import threading
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.sites import configure

PASSWORD = "a long mail password"


class MailServer:
    def __init__(self, authority, security):
        self.password = PASSWORD
        self.logins = []
        self.received = []
        """Each mail's envelope recipients and message."""
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        self._loop = loop = asyncio.new_event_loop()
        options = {"authenticator": self._check, "hostname": "mail.test", "auth_require_tls": False}
        options |= {"loop": loop, "tls_context": tls if security == "starttls" else None}
        listening = loop.create_server(
            lambda: SMTP(self, **options), "127.0.0.1", 0, ssl=tls if security == "tls" else None
        )
        self._server = loop.run_until_complete(listening)
        self.port = self._server.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=loop.run_forever, daemon=True)
        self._thread.start()

    def _check(self, server, session, envelope, mechanism, login):
        self.logins.append(login.password.decode())
        return AuthResult(success=self.logins[-1] == self.password, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@") or not session.authenticated:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.SMTP)))
        return "250 OK"

    def close(self):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.close()


@pytest.fixture
def smtp(request, sites, visit, home, tmp_path, monkeypatch):
    """Set up in config.toml and the vault. Its parameter is "starttls", "tls" or "none"."""
    security, authority = getattr(request, "param", "starttls"), trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    server = MailServer(authority, security)
    configure(
        home,
        f'[email]\nhost = "127.0.0.1"\nport = {server.port}\nuser = "me@example.org"\n'
        'password = "{{secret:smtp}}"\nrecipients = ["*@example.org"]\n'
        + 'security = "tls"'
        * (security == "tls"),
    )
    visit().runtime.vault.set("smtp", PASSWORD)
    yield server
    server.close()
