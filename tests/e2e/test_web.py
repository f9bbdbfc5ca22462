"""`memagen web`, against a real FastAPI app and a real Django site on loopback."""

import json
import socket
import subprocess
import sys
import threading
from typing import Annotated

import pytest
import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, Query, UploadFile
from fastapi.security import APIKeyHeader
from pydantic import BaseModel

from tests.support.sites import sites, visit  # noqa: F401

DJANGO = """
import sys, django
from django.conf import settings

settings.configure(
    SECRET_KEY="for this test", ALLOWED_HOSTS=["*"], ROOT_URLCONF="__main__", LOGIN_URL="/login/",
    LOGIN_REDIRECT_URL="/notes/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    INSTALLED_APPS=[f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[{
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "OPTIONS": {"loaders": [("django.template.loaders.locmem.Loader", {
            "form": "<h1>New note</h1><form method=post>{% csrf_token %}{{ form }}<button>Go</button></form>",
        })]},
    }],
)
django.setup()

from wsgiref.simple_server import make_server
from django import forms, http, shortcuts, urls
from django.contrib.auth import decorators, models, views
from django.core import management, wsgi

class Note(forms.Form):
    text = forms.CharField()
    pinned = forms.BooleanField(required=False)

@decorators.login_required
def notes(request):
    form = Note(request.POST or None)
    if form.is_valid():
        return http.HttpResponse(f"{request.user} wrote {form.cleaned_data}")
    return shortcuts.render(request, "form", {"form": form})

urlpatterns = [urls.path("login/", views.LoginView.as_view(template_name="form")), urls.path("notes/", notes)]
management.call_command("migrate", verbosity=0)
models.User.objects.create_user("ada", password="correct horse battery")
server = make_server("127.0.0.1", 0, wsgi.get_wsgi_application())
print(server.server_port, flush=True)
server.serve_forever()
"""


class Item(BaseModel):
    name: str
    note: str | None = "unset"
    parts: list["Item"] = []


def shop():
    app = FastAPI(generate_unique_id_function=lambda route: route.name)

    @app.get("/items")
    def find(
        tag: Annotated[list[str], Query()], x_lang: Annotated[str, Header()], cart: Annotated[str, Cookie()]
    ):
        return [tag, x_lang, cart]

    @app.put("/items/{name}")
    def keep(name: str, item: Item):
        return [name, item]

    @app.post("/totals")
    def total(prices: list[float]):
        return sum(prices)

    @app.post("/reviews")
    def review(text: Annotated[str, Form()], stars: Annotated[list[int], Form()]):
        return [text, stars]

    @app.post("/photos")
    async def upload(photos: list[UploadFile], caption: Annotated[str, Form()]):
        return [caption, *[[each.filename, len(await each.read())] for each in photos]]

    @app.delete("/items/{number}")
    def drop(number: int, key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]):
        return [number, len(key)]

    return app


def allow(home, port):
    (home / "config.toml").write_text(f'[net]\nallow_private = ["127.0.0.1:{port}"]\n')
    return f"127.0.0.1:{port}"


@pytest.fixture
def fastapi_host(home):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(shop(), log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield allow(home, listener.getsockname()[1])
        server.should_exit = True
        thread.join()


@pytest.fixture
def django_host(home, tmp_path):
    command = [sys.executable, "-c", DJANGO, tmp_path / "site.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield allow(home, int(server.stdout.readline()))
        finally:
            server.kill()


async def test_every_operation_of_a_fastapi_app(memagen, fastapi_host, visit, workspace):  # noqa: F811
    (workspace / "a.png").write_bytes(b"\x89PNG")
    part = {"name": "lid", "note": "unset", "parts": []}
    calls = {
        "find": ({"tag": ["a", "b c"], "x-lang": "pt", "cart": "7"}, [["a", "b c"], "pt", "7"]),
        "keep": (
            {"name": "tea pot", "body_name": "Pot", "note": None, "parts": [{"name": "lid"}]},
            ["tea pot", {"name": "Pot", "note": None, "parts": [part]}],
        ),
        "total": ({"body": [1, 2.5]}, 3.5),
        "review": ({"text": "très bien", "stars": [4, 5]}, ["très bien", [4, 5]]),
        "upload": ({"photos": ["a.png"], "caption": "Mine"}, ["Mine", ["a.png", 4]]),
        "drop": ({"number": 3}, [3, 18]),
    }
    tools = memagen.json("web", "add", f"http://{fastapi_host}/docs", "--name", "shop", "--yes")
    assert [each["name"] for each in tools if each["kind"] == "operation"] == list(calls)
    session = visit("*", answer="once")
    session.runtime.vault.set("shop.APIKeyHeader", "a-long-private-key", [fastapi_host])
    for name, (arguments, answer) in calls.items():
        assert json.loads((await session(name, **arguments)).output) == answer


def test_a_django_sign_in_and_then_a_form_behind_it(memagen, django_host):
    memagen("vault", "set", "ada", "--host", django_host, stdin="correct horse battery\n")
    memagen("web", "add", f"http://{django_host}/login/", "--yes")
    memagen.call("sign_in", {"username": "ada", "password": "{{secret:ada}}"}, "--allow", "sign_in")
    memagen("web", "add", f"http://{django_host}/notes/", "--yes")
    result = memagen.call("new_note", {"text": "milk", "pinned": True}, "--allow", "new_note")
    assert result["output"] == "ada wrote {'text': 'milk', 'pinned': True}"


def test_a_site_is_approved_refreshed_and_removed(memagen, sites):  # noqa: F811
    url = sites[0].serve("/", "<h1>Book</h1><form method=post><input name=day></form>")
    assert "book  POST /" in memagen("web", "add", url, status=2).stdout
    assert memagen.json("web", "inspect", url)[0]["fields"] == {"day": "day"}
    assert memagen.json("web", "list") == []
    memagen("web", "add", url, "--name", "hall", "--yes")
    sites[0].serve("/", "<h1>Book</h1><form method=post><input name=day><input name=hour></form>")
    assert "~ book: now takes hour" in memagen("web", "refresh", "hall", "--yes").stdout
    assert "hour" in memagen.json("tools", "show", "book")["inputSchema"]["properties"]
    memagen("web", "remove", "hall")
    assert 'no site named "hall"' in memagen("web", "refresh", "hall", status=2).stderr
