"""Applications whose source was scanned. `shelf.Shelf` keeps them, and each is a source of tools."""

from sqlalchemy import select

from memagen.catalog.tool import Precedence, Source, Supplier
from memagen.store.prepared import Prepared
from memagen.store.tables.apps import apps
from memagen.tools import Services

_STAMPS = Prepared(select(apps.c.stamp))


def supplier(services: Services) -> Supplier:
    known: dict[str, Source] = {}

    def supply() -> list[Source]:
        nonlocal known
        with services.store.read() as connection:
            stamps = [stamp for (stamp,) in _STAMPS.run(connection)]
            new = [each for each in stamps if each not in known]
            for stamp, text in connection.execute(select(apps.c.stamp, apps.c.app)).all() if new else ():
                known[stamp] = known.get(stamp) or _source(text, services)
        known = {stamp: known[stamp] for stamp in stamps if stamp in known}
        return list(known.values())

    return supply


def _source(text: str, services: Services) -> Source:
    from memagen.tools.apps import commands, screens
    from memagen.tools.apps.actions import actions_of
    from memagen.tools.apps.app import App

    app = App.from_text(text)
    actions = actions_of(app)
    if app.framework == "android":
        tools = screens.android_tools(app, actions, services)
    else:
        make = commands.tool_of if app.programs else screens.web_tool
        tools = [make(app, each, services) for each in actions]
    return Source(app.name, Precedence.APP, tools)
