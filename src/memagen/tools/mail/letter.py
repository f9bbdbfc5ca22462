"""A checked mail. What the gate judges, what the person reads and what is sent all come from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid

from memagen.catalog.tool import ToolError
from memagen.core.messages import JsonObject
from memagen.safety.http.addresses import normalise_host

MOST_RECIPIENTS = 10

_CONTROL = "[\0-\b\n-\x1f\x7f-\x9f\u2028\u2029]"
# Quotes, % and ! are left out of the name before the @, since some servers route mail onward by them.
_ADDRESS = r"([A-Za-z0-9_#$&'*+/=?^`{|}~-]+(?:\.[A-Za-z0-9_#$&'*+/=?^`{|}~-]+)*)@([\w.-]+)"
_NAMED = rf'(?:"([^"]*)"|([^"<>@]*?))\s*<{_ADDRESS}>|{_ADDRESS}'


@dataclass(frozen=True)
class Letter:
    sender: str
    people: dict[str, tuple[Address, ...]]
    """By header: To, Cc and Bcc."""
    subject: str
    body: str

    @classmethod
    def of(cls, arguments: JsonObject, sender: str) -> "Letter":
        people = {
            header: tuple(each for text in arguments.get(header.lower(), ()) for each in addresses(text))
            for header in ("To", "Cc", "Bcc")
        }
        letter = cls(sender, people, _one_line(arguments["subject"], "The subject"), arguments["body"])
        if not 0 < len(letter.recipients) <= MOST_RECIPIENTS:
            raise ToolError(f"A mail has 1 to {MOST_RECIPIENTS} recipients, not {len(letter.recipients)}.")
        return letter

    @property
    def recipients(self) -> list[str]:
        everyone = (each.addr_spec for listed in self.people.values() for each in listed)
        return list({address.lower(): address for address in everyone}.values())

    def __str__(self) -> str:
        people = [
            f"{header}: {', '.join(map(str, listed))}" for header, listed in self.people.items() if listed
        ]
        sender = [f"From: {self.sender}"] if self.sender else []
        return "\n".join([*sender, *people, f"Subject: {self.subject}", "", self.body])

    def message(self) -> EmailMessage:
        """Without Bcc, which only the envelope knows."""
        sender = next(addresses(self.sender))
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["From"] = sender
        for header in ("To", "Cc"):
            if self.people[header]:
                message[header] = self.people[header]
        message["Subject"] = self.subject
        message["Date"] = formatdate(localtime=True)
        message["Message-ID"] = make_msgid(domain=sender.domain)
        message.set_content(self.body)
        return message


def addresses(text: str) -> Iterator[Address]:
    """Reads `a@b.org` and `Name <a@b.org>`, with commas or semicolons between several."""
    for part in re.findall(r'(?:"[^"]*"|[^,;])+', _one_line(text, "An address")):
        if not part.strip():
            continue
        try:
            if not (found := re.fullmatch(_NAMED, part.strip())):
                raise ValueError(part)
            name = found[1] or found[2] or ""
            yield Address(name, found[3] or found[5], normalise_host(found[4] or found[6]))
        except ValueError:
            raise ToolError(
                f'"{part.strip()[:100]}" is not a mail address such as ada@example.org.'
            ) from None


def _one_line(text: str, what: str) -> str:
    if re.search(_CONTROL, text := text.strip()):
        raise ToolError(f"{what} has a line break or a control character. Write it on one line.")
    # A mail library would decode it into something other than what the person approved.
    if re.search(r"=\?[^?]*\?[bq]\?", text, re.IGNORECASE):
        raise ToolError(f"{what} has an encoded word (=?...?=). Write it as plain text.")
    return text
