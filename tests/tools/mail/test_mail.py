import pytest

from tests.support.toggles import loosen

MAIL = {"to": "ada@example.org", "subject": "Hello", "body": "Hi."}


@pytest.mark.parametrize("smtp", ["starttls", "tls"], indirect=True)
async def test_the_person_sees_the_whole_mail_and_that_mail_is_sent(smtp, visit):
    send, body = visit(answer="once"), "Grüße\n.\nBcc: x@example.org\n" + "long " * 400 + "end\n"
    people = {"to": '"Lovelace, Adä" <ada@example.org>; bo@example.org', "bcc": ["cy@example.org"]}
    await send("email_send", **people, subject="Café", body=body)
    ((recipients, message),) = smtp.received
    assert recipients == ["ada@example.org", "bo@example.org", "cy@example.org"]
    assert (message["From"], message["Subject"], message["Bcc"]) == ("me@example.org", "Café", None)
    assert message["To"].addresses[0].display_name == "Lovelace, Adä"
    assert message.get_content().replace("\r\n", "\n") == body
    assert send.asked[0].preview.endswith(f"Bcc: cy@example.org\nSubject: Café\n\n{body}")


def test_the_command_sends_only_when_confirmed(smtp, memagen):
    assert "Subject: Hello" in memagen.call("email_draft", MAIL)["output"]
    assert "email.auto_send" in memagen.call("email_send", MAIL, "--allow", "*", status=3)["output"]
    assert not smtp.received
    assert memagen.call("email_send", MAIL, "--yes")["output"] == "Sent to ada@example.org."
    assert len(smtp.received) == 1


async def test_loosened_it_sends_unasked_up_to_the_daily_cap(smtp, visit):
    send = visit()
    loosen(send.runtime, "email.auto_send", 2)
    for expected in ("ok", "ok", "denied"):
        await send("email_send", expected, **MAIL)
    assert len(smtp.received) == 2


async def test_only_listed_recipients_get_mail_even_when_confirmed(smtp, visit):
    send = visit(answer="once")
    for hidden in (
        {"cc": "eve@else.test"},
        {"bcc": "eve@else.test"},
        {"to": '"a@example.org" <eve@else.test>'},
    ):
        await send("email_send", "denied", **MAIL | hidden)
    loosen(send.runtime, "email.recipient_allowlist", ["*@else.test"])
    await send("email_send", **MAIL | {"to": "eve@else.test"})
    await send("email_send", "denied", **MAIL | {"to": "eve@third.test"})
    assert [recipients for recipients, _ in smtp.received] == [["eve@else.test"]]


async def test_text_cannot_break_out_of_a_header_and_ten_recipients_is_the_most(smtp, visit):
    send, ten = visit(answer="once"), [f"p{number}@example.org" for number in range(10)]
    for wrong in (
        {"subject": "Hi\r\nBcc: eve@else.test"},
        {"subject": "Hi\u2028Bcc: eve@else.test"},
        {"subject": "=?utf-8?q?Hi=0ABcc:_eve@else.test?="},
        {"to": "ada@example.org\nBcc: eve@else.test"},
        {"to": "eve@else.test ada@example.org"},
        {"to": "eve%else.test@example.org"},
        {"to": "Ada"},
        {"to": []},
        {"to": ten, "cc": ["more@example.org"]},
    ):
        await send("email_send", "error", **MAIL | wrong)
    assert not send.asked
    await send("email_send", **MAIL | {"to": ten})
    assert [recipients for recipients, _ in smtp.received] == [ten]


@pytest.mark.parametrize(("smtp", "cause"), [("none", "STARTTLS"), ("tls", "certificate")], indirect=["smtp"])
async def test_the_password_goes_only_over_trusted_tls(smtp, cause, visit, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert cause in (await visit(answer="once")("email_send", "error", **MAIL)).output
    assert not smtp.logins


async def test_a_refusal_by_the_server_says_what_was_refused(smtp, visit):
    send = visit(answer="once")
    unknown = await send("email_send", "error", **MAIL, cc="nobody@example.org")
    assert "nobody@example.org (550" in unknown.output
    smtp.password = "ein längeres Paßwort"
    assert "the password" in (await send("email_send", "error", **MAIL)).output
    assert not smtp.received
    send.runtime.vault.set("smtp", smtp.password)
    await send("email_send", **MAIL)
