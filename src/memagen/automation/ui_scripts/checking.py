"""Checks a whole script against an app's actions, and turns its lines into steps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from memagen.automation.ui_scripts.language import LineError, Word, words_of
from memagen.core.errors import UsageError, did_you_mean
from memagen.core.messages import JsonObject, ToolSpec
from memagen.core.pasted import as_pasted
from memagen.parsing.arguments import check, coerce
from memagen.tools.apps.actions import Action, actions_of, slug
from memagen.tools.apps.app import App

ON_A_SCREEN = {
    "nav": "nav ROUTE [NAME=VALUE]…, or nav /path",
    "click": 'click ELEMENT [within="text of its row"]',
    "fill": 'fill ELEMENT "text" [enter=true]',
    "select": 'select ELEMENT "option"',
    "check": "check ELEMENT",
    "uncheck": "uncheck ELEMENT",
    "key": "key enter",
    "scroll": "scroll up|down|left|right [AMOUNT]",
    "click_at": "click_at X Y",
    "wait": 'wait [not] "text" [seconds=10], or wait SECONDS',
    "assert": 'assert [not] "text"',
    "look": "look",
    "set": "set NAME VALUE",
}
ON_A_COMMAND_LINE = {
    "run": "run COMMAND [VALUE]… [NAME=VALUE]…",
    "assert": 'assert [not] "text of the last output"',
    "wait": "wait SECONDS",
    "set": "set NAME VALUE",
}
_LONGEST_PAUSE = 600
_MOST_RETRIES = 10


@dataclass(frozen=True)
class Step:
    """With no action it is one of the script's own: set, pause, or an assert on the last output."""

    verb: str
    action: Action | None = None
    values: Mapping[str, Sequence[Word]] = field(default_factory=dict)
    line: int = 0
    text: str = ""
    retries: int = 0
    goes_on: bool = False
    """The run continues if this step fails."""
    saves: str = ""

    def arguments(self, variables: Mapping[str, str]) -> JsonObject:
        made: JsonObject = {}
        for key, words in self.values.items():
            values = [each.value(variables) for each in words]
            made[key] = values if self.action and _takes_many(self.action, key) else values[-1]
        return coerce(made, self.spec)[0] if self.action else made

    @property
    def spec(self) -> ToolSpec:
        assert self.action
        return ToolSpec(self.action.tool, "", self.action.schema)


class ScriptError(UsageError):
    def __init__(self, name: str, problems: Sequence[str]) -> None:
        super().__init__("\n".join([*(f"{name}, {each}" for each in problems), "Nothing was run."]))
        self.problems = problems


def verbs_of(app: App) -> Mapping[str, str]:
    return ON_A_COMMAND_LINE if app.programs else ON_A_SCREEN


def steps_of(script: str, app: App, given: Mapping[str, str], name: str = "The script") -> list[Step]:
    """Raises ScriptError with every problem. A `given` variable beats the script's own `set`."""
    reader, steps, problems = _Reader(app, given), [], []
    for number, line in enumerate(as_pasted(script).split("\n"), 1):
        try:
            if words := words_of(line):
                steps.append(replace(reader.step(words), line=number, text=line.strip()))
        except LineError as error:
            problems.append(f"line {number}: {error}")
    if not problems and (idle := given.keys() - reader.used):
        problems += [f"--set {each}: no line uses ${each}.{did_you_mean(each, reader.used)}" for each in idle]
    if problems or not steps:
        raise ScriptError(name, problems or ["line 1: it has no steps."])
    return steps


class _Reader:
    def __init__(self, app: App, given: Mapping[str, str]) -> None:
        self._app = app
        self._verbs = verbs_of(app)
        self._actions = {each.name: each for each in actions_of(app)}
        self._given = given
        self._known = dict(given)
        self._later: set[str] = set()
        """The variables that hold a step's output."""
        self._has_output = False
        self.used: set[str] = set()

    def step(self, words: list[Word]) -> Step:
        first, *rest = words
        verb = first.text.lower().replace("-", "_")
        if first.key or (verb not in self._verbs and verb != "do"):
            hint = did_you_mean(verb, self._verbs) or f" The verbs are: {', '.join(self._verbs)}."
            raise LineError(f'"{first.key or first.text}" is no verb for {self._app.name}.{hint}')
        if verb == "set":
            return self._set(rest)
        settings = {_property(each.key): each.text for each in rest if _is_a_setting(each)}
        rest = [each for each in rest if not _is_a_setting(each)]
        try:
            self._require_variables(rest)
            step = self._step(verb, rest)
        finally:
            self._later.update(filter(None, [settings.get("save_as")]))
            self._has_output |= verb in {"run", "do"}
        is_settled = self._later.isdisjoint(name for each in rest for name in each.variables)
        if step.action and is_settled and (problem := check(step.arguments(self._known), step.spec)):
            raise LineError(" ".join(problem.split()))
        if not settings.get("save_as", "_").isidentifier():
            raise LineError("save-as takes a variable's name, such as save-as=total.")
        return replace(
            _with_policy(step, settings.get("on_error", "stop")), saves=settings.get("save_as", "")
        )

    def _step(self, verb: str, words: list[Word]) -> Step:
        plain = [each for each in words if not each.key]
        if verb in {"wait", "assert"}:
            return self._watch(verb, words)
        if verb == "key" and len(plain) == len(words) > 0:
            words = [Word(" ".join(each.text for each in words))]
        if verb in {"key", "scroll", "click_at", "look"}:
            return self._bind(verb, self._actions[verb], words)
        if verb == "nav" and (not plain or re.match(r"/|\$|\w+://", plain[0].text)):
            return self._bind(verb, self._actions["open"], words)
        if verb == "run":
            return self._command(words)
        if not plain or words[0].key:
            raise LineError(f"{verb} needs an element. Write: {self._verbs.get(verb, 'APP#ELEMENT(…)')}")
        action = self._find(words[0].text, verb)
        extra = [Word("false", "checked")] if verb == "uncheck" else []
        return self._bind(verb, action, [*words[1:], *extra])

    def _set(self, words: list[Word]) -> Step:
        match [each for each in words if not each.says("=")]:
            case [Word(key=name) as value] if name.isidentifier():
                pass
            case [Word(text=name, key=""), Word(key="") as value] if name.isidentifier():
                pass
            case _:
                raise LineError("write set NAME VALUE, with quotes round a value of several words.")
        if name in self._given:
            value = Word(self._given[name].replace("$", "$$"))
        self._require_variables([value])
        if self._later.isdisjoint(value.variables):
            self._known[name] = value.value(self._known)
            self._later.discard(name)
        else:
            self._later.add(name)
        return Step("set", values={"text": [value]}, saves=name)

    def _watch(self, verb: str, words: list[Word]) -> Step:
        is_bare = verb == "wait" and len(words) == 1 and not (words[0].is_quoted or words[0].key)
        if is_bare and (pause := re.fullmatch(r"(\d+(?:\.\d+)?)(s|ms)?", words[0].text)):
            seconds = float(pause[1]) / (1000 if pause[2] == "ms" else 1)
            if seconds > _LONGEST_PAUSE:
                raise LineError(f"wait takes up to {_LONGEST_PAUSE} seconds. For milliseconds, add ms.")
            return Step("pause", values={"seconds": [Word(str(seconds))]})
        gone = len(words) > 1 and words[0].says("not", "gone")
        words = words[gone:]
        if not (words and words[0].text.strip()):
            raise LineError(f"{verb} needs some text. Write: {self._verbs[verb]}")
        if not self._app.programs:
            if sum(not each.key for each in words) > 1:
                raise LineError(f"{verb} takes one text, so put it in quotes. Write: {self._verbs[verb]}")
            hurried = verb == "assert" and all(each.key != "seconds" for each in words)
            extra = [Word("true", "gone")] * gone + [Word("0", "seconds")] * hurried
            return self._bind(verb, self._actions["wait"], [*words, *extra])
        if verb == "wait" or len(words) > 1 or words[0].key:
            raise LineError(f"write: {self._verbs[verb]}")
        if not self._has_output:
            raise LineError("assert looks at a command's output, and no command has run by then.")
        return Step("assert_not" if gone else "assert", values={"text": words})

    def _command(self, words: list[Word]) -> Step:
        """Its name may be several words, and is left out where the app has only one command."""
        names = [each.text.removeprefix(f"{self._app.name}#") for each in words]
        for end in range(len(words), 0, -1):
            if not any(each.key or each.text.startswith("-") for each in words[:end]):
                for action in self._actions.values():
                    path = list(action.element.command) if action.element else []
                    if names[:end] in ([action.name], path, path[1:]):
                        return self._bind("run", action, words[end:])
        only, *others = self._actions.values()
        if not others and only.element and not only.element.command[1:]:
            return self._bind("run", only, words)
        return self._bind("run", self._find(names[0] if names else "", "run"), words[1:])

    def _find(self, written: str, verb: str) -> Action:
        """By its name, or by its label or id where only one action of this verb has that."""
        name = written.removeprefix(f"{self._app.name}#").removeprefix("#")
        takes = {"uncheck": {"check"}, "nav": {"nav", "click"}}.get(verb, {verb})
        fitting = [each for each in self._actions.values() if verb == "do" or each.verb in takes]
        if verb == "nav":
            fitting = [each for each in fitting if each.element and each.element.kind in {"link", "route"}]
        found = [each for each in fitting if each.name == name] or [e for e in fitting if _is_called(e, name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise LineError(f'"{name}" may be any of: {", ".join(each.name for each in found)}.')
        if other := next((e for e in self._actions.values() if e.element and _is_called(e, name)), None):
            raise LineError(f'"{name}" takes {other.verb}, not {verb}.')
        hint = did_you_mean(slug(name), (each.name for each in fitting))
        what = "command" if self._app.programs else "element"
        raise LineError(
            f'{self._app.name} has no {what} "{name}".{hint or f" See `memagen apps list {self._app.name}`."}'
        )

    def _bind(self, verb: str, action: Action, words: list[Word]) -> Step:
        values: dict[str, list[Word]] = {}
        loose: list[Word] = []
        pending = list(words)
        while pending:
            word = pending.pop(0)
            is_flag = action.parameters and not word.is_quoted and re.match("--?[A-Za-z]", word.text)
            if word.key.startswith("-") or (is_flag and not word.key):
                key, word = _flag(action, word, pending)
            elif not (key := _property(word.key) if word.key not in action.properties else word.key):
                loose.append(word)
                continue
            if key not in action.properties:
                hint = did_you_mean(key, action.properties) or " If it is a value, put it in quotes."
                raise LineError(f'{action.name} has no "{key}".{hint}')
            if key in values and not _takes_many(action, key):
                raise LineError(f"{key} is given twice.")
            values.setdefault(key, []).append(word)
        _place(action, loose, values)
        return Step(verb, action, values)

    def _require_variables(self, words: list[Word]) -> None:
        for name in (name for each in words for name in each.variables):
            self.used.add(name)
            if name not in self._known and name not in self._later:
                raise LineError(
                    f"${name} has no value. Set it above, or pass --set {name}=VALUE. $$ is a dollar."
                )


def _place(action: Action, loose: list[Word], values: dict[str, list[Word]]) -> None:
    """Values without a name go to the places that are still free, in order."""
    if action.verb == "run":
        places = [key for key, each in action.parameters.items() if each.kind == "argument"]
        places.sort(key=lambda key: len(action.parameters[key].command))
    else:
        places = [key for key in action.properties if key not in {"within", "nth", "enter"}]
    places = [key for key in places if key not in values]
    for number, key in enumerate(places, 1):
        count = max(len(loose) - (len(places) - number), 1) if _takes_many(action, key) else 1
        if loose:
            values[key], loose = loose[:count], loose[count:]
    if loose:
        raise LineError(
            f'{action.name} has no place for "{loose[0].text}". Put a text of several words in quotes.'
        )


def _flag(action: Action, word: Word, following: list[Word]) -> tuple[str, Word]:
    flag = word.key or word.text
    for key, option in action.parameters.items():
        if flag == option.negation:
            return key, Word("false")
        if flag in option.flags and word.key:
            return key, word
        if flag in option.flags and option.type in {"flag", "count"}:
            return key, Word("true" if option.type == "flag" else "1")
        if flag in option.flags:
            if not following or following[0].key:
                raise LineError(f"{flag} needs a value. Put one that holds = in quotes.")
            return key, following.pop(0)
    flags = [each for option in action.parameters.values() for each in option.flags]
    raise LineError(f"{action.name} has no option {flag}.{did_you_mean(flag, flags)}")


def _with_policy(step: Step, policy: str) -> Step:
    found = re.fullmatch(r"stop|continue|retry(?::(\d{1,3}))?(,continue)?", policy.lower())
    if not found or int(found[1] or 0) > _MOST_RETRIES:
        raise LineError(
            f"on-error takes stop, continue, retry, retry:N or retry:N,continue. N is up to {_MOST_RETRIES}."
        )
    retries = int(found[1] or 2) if found[0].startswith("retry") else 0
    return replace(step, retries=retries, goes_on=found[0].endswith("continue"))


def _is_called(action: Action, name: str) -> bool:
    texts = [action.name, action.element.id, *action.element.label.split(" / ")] if action.element else []
    return bool(name) and name.casefold() in map(str.casefold, texts)


def _is_a_setting(word: Word) -> bool:
    return _property(word.key) in {"on_error", "save_as"}


def _takes_many(action: Action, key: str) -> bool:
    return bool(action.properties[key]["type"] == "array")


def _property(key: str) -> str:
    return key.replace("-", "_")
