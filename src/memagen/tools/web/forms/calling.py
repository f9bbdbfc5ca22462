"""One call of a form: the page is fetched afresh, filled in and sent."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from memagen.catalog.tool import ToolError, ToolResult
from memagen.core.messages import JsonObject
from memagen.safety.calls import Need
from memagen.safety.outward import spoken
from memagen.tools.fetch.onward import admit_onward, same_site
from memagen.tools.fetch.secrets import secret_needs, with_secrets
from memagen.tools.web.blueprint import Blueprint
from memagen.tools.web.cookies import kept_jar
from memagen.tools.web.exchange import CAPTCHA, PAGE_HEADERS, Exchange, NotFollowedError, report
from memagen.tools.web.forms.blueprints import button_names, signs_in, without_query
from memagen.tools.web.forms.encodings import read_page
from memagen.tools.web.forms.filling import filled, listed, written
from memagen.tools.web.forms.model import Control, Form
from memagen.tools.web.forms.page import Page
from memagen.tools.web.forms.submission import submission
from memagen.tools.web.wire import Request

if TYPE_CHECKING:
    from memagen.tools.browser.traffic import PageRequest


def reshaped(tool: Blueprint, arguments: JsonObject) -> JsonObject:
    """Repairs what has one meaning.

    A field may go by its name in the page and a choice by its label. A number may be text, and a lone
    checkbox may be listed.
    """
    properties, fields = tool.schema["properties"], Form.from_json(tool.plan["form"]).fields
    names = {key: name for name, key in tool.fields.items()}
    shaped = {}
    for given, value in arguments.items():
        key = given if given in properties else tool.fields.get(given, given)
        schema = properties.get(key, {})
        if schema.get("type") == "boolean" and not isinstance(value, bool):
            is_listed = [written(each) for each in listed(value)] == [fields[names[key]][0].value]
            value = is_listed if is_listed or value == [] else value
        elif "number" not in schema.get("items", schema).get("type", ()):
            texts = [written(each) if isinstance(each, float) else each for each in listed(value)]
            value = texts if isinstance(value, list) else texts[0]
        if key in names and "enum" in schema.get("items", schema):
            chosen = [_by_label(fields[names[key]], each) for each in listed(value)]
            value = chosen if isinstance(value, list) else chosen[0]
        shaped[key] = value
    return shaped


def _by_label(controls: list[Control], given: Any) -> Any:
    choices = [each for control in controls for each in control.options or (control,)]
    if not isinstance(given, str) or any(each.value == given for each in choices):
        return given
    meant = {each.value for each in choices if each.label and each.label.casefold() == given.casefold()}
    return meant.pop() if len(meant) == 1 else given


class FormCall:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        plan, arguments = exchange.tool.plan, exchange.arguments
        self._page: str = plan["page"]
        self._form = Form.from_json(plan["form"])
        buttons = button_names(self._form)
        self._button_name = arguments.get(plan.get("button", ""), next(iter(buttons), ""))
        self._button = buttons.get(self._button_name)
        self._target = self._form.target_of(self._button)
        self._values = {
            name: arguments[key] for name, key in exchange.tool.fields.items() if key in arguments
        }

    @property
    def _destination(self) -> tuple[str, str]:
        return self._target.method, without_query(self._target.url)

    def needs(self) -> list[Need]:
        exchange, (method, url) = self._exchange, self._destination
        label = self._button.label if self._button else ""
        label = "Sign in" if signs_in(self._form, label) else label
        label = f"{label} (delete)" if self._form.deletes else label
        needs = [Need("http_request", url, len(json.dumps(self._values)), method, label=label)]
        if self._page:
            needs.append(Need("http_request", self._page, method="GET"))
        needs += [exchange.upload_need(path) for path in self._given_to("file") if path]
        return needs + secret_needs("\n".join(self._given_to("password")), url)

    async def run(self) -> ToolResult:
        exchange, form, button = self._exchange, self._form, self._button
        page_url = self._page or self._target.url
        with kept_jar(exchange.services, page_url) as jar:
            if self._page:
                try:
                    reply = await exchange.send(Request("GET", self._page, PAGE_HEADERS), jar)
                except NotFollowedError as error:
                    raise ToolError(f"The form was not sent, since its page has moved. {error}") from None
                if reply.status >= 400:
                    return report(reply, "The form's page could not be fetched, so nothing was sent.")
                text, encoding = read_page(reply.body, reply.headers.get("content-type", ""))
                page_url = reply.url
                form, button = self._found_again(Page(text, page_url, encoding))
                if self._has_moved(form):  # Some sites put a token in the path.
                    await self._admit(without_query(form.target_of(button).url))
            request = submission(form, self._unsealed(), button, exchange.upload)
            headers = PAGE_HEADERS | _provenance(page_url, request) | dict(request.headers)
            return report(await exchange.send(replace(request, headers=headers), jar))

    async def _admit(self, url: str) -> None:
        context = self._exchange.context
        assert context.lease, "a running call has a lease"
        await admit_onward(context, context.lease.tool, url, self._target.method, json.dumps(self._values))

    def _given_to(self, kind: str) -> list[str]:
        named = (
            name
            for name, controls in self._form.fields.items()
            if any(each.type == kind for each in controls)
        )
        return [written(each) for name in named for each in listed(self._values.get(name, []))]

    def _unsealed(self) -> JsonObject:
        """Only a password field takes a secret, since any other may be shown to the world."""
        exchange, passwords = self._exchange, self._given_to("password")

        def unseal(name: str, value: Any) -> Any:
            if isinstance(value, list):
                return [unseal(name, each) for each in value]
            if value not in passwords or any(each.type != "password" for each in self._form.fields[name]):
                return value
            return with_secrets(value, self._destination[1], exchange.services.vault, exchange.context)

        return {name: unseal(name, value) for name, value in self._values.items()}

    def _found_again(self, page: Page) -> tuple[Form, Control | None]:
        exchange, stored, forms = self._exchange, self._form, page.forms()

        def unlikeness(position: int) -> tuple[bool, int, bool, int]:
            shared = forms[position].fields.keys() & stored.fields.keys()
            distance = abs(position - exchange.tool.plan["position"])
            return (
                self._has_moved(forms[position]),
                -len(shared),
                forms[position].title != stored.title,
                distance,
            )

        matches = [position for position, form in enumerate(forms) if self._is_as_gated(form)]
        form = forms[min(matches, key=unlikeness)] if matches else None
        if (form or page).has_captcha:
            raise ToolError(CAPTCHA)
        if form is None:
            raise ToolError(
                f"The form is no longer on {without_query(page.url)} as it was approved, so nothing was "
                f"sent. Sign in if the page needs that, or ask for `memagen web refresh {exchange.site}`."
            )
        return form, self._button_in(form)

    def _is_as_gated(self, form: Form) -> bool:
        """It goes to the site that the gate was told of, in the same way, by a button that says the same."""
        button, fields, stored = self._button_in(form), form.fields, self._form.fields
        target, shared = form.target_of(button), fields.keys() & stored.keys()
        return (
            (target.method, form.deletes) == (self._target.method, self._form.deletes)
            and (
                not self._has_moved(form)
                or (same_site(self._target.url, target.url) and fields.keys() == stored.keys())
            )
            and bool(form.buttons) == bool(button) == bool(self._button)
            and bool(shared or not stored)
            and all(_private(fields[name]) == _private(stored[name]) for name in shared)
        )

    def _has_moved(self, form: Form) -> bool:
        return without_query(form.target_of(self._button_in(form)).url) != self._target.url

    def _button_in(self, form: Form) -> Control | None:
        """A number in its label may have changed."""
        words = spoken(self._button.label) if self._button else None
        alike = (each for each in form.buttons if words and spoken(each.label) == words)
        return button_names(form).get(self._button_name) or next(alike, None)


class BrowserFormCall(FormCall):
    """The page's script decides what is sent, so the gate is told of a POST to anywhere on the site."""

    @property
    def _destination(self) -> tuple[str, str]:
        return "POST", urljoin(self._page, "/")

    def needs(self) -> list[Need]:
        label = self._button.label if self._button else "Enter"
        typing = Need("ui_input", self._page, label=label, toggle="net.allow_browser_auto_actions")
        return [*super().needs(), typing]

    async def run(self) -> ToolResult:
        from memagen.tools.web.forms import rendering

        exchange, context = self._exchange, self._exchange.context
        values: JsonObject = {}

        async def judge(request: "PageRequest") -> None:
            # Until something is typed, a script or a style from elsewhere can carry nothing of ours.
            assert context.lease, "a running call has a lease"
            if not request.is_covered_by(context.lease) and (
                values or request.method != "GET" or request.navigates
            ):
                onward = (context.lease.tool, request.url, request.method, request.body or request.url)
                await admit_onward(context, *onward, ask=request.method != "GET")

        with kept_jar(exchange.services, self._page) as jar:
            async with rendering.opened(exchange.services, self._page, jar, judge) as browser:
                form, button = self._found_again(await rendering.rendered(browser))
                values |= self._unsealed()
                controls = filled(form, values, validates=form.target_of(button).validates)
                await rendering.act(browser, form, controls, button, exchange.upload)
                return ToolResult("\n".join([await rendering.shown(browser), *browser.notes()]), outside=True)


def _private(controls: list[Control]) -> set[str]:
    return {each.type for each in controls} & {"password", "file"}


def _provenance(page_url: str, request: Request) -> dict[str, str]:
    """Sites check these against forgery. Another site is told only the origin, as by a browser."""
    home = urljoin(page_url, "/")
    headers = {"Referer": page_url.partition("#")[0] if same_site(page_url, request.url) else home}
    return headers | ({"Origin": home.rstrip("/")} if request.method == "POST" else {})
