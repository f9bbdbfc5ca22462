"""Writes calls in every dialect, with no help from the parser's tables."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Call = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Style:
    """How the JSON of a reply is written."""

    quotes: str = "json"  # or "python", "ascii"
    constants: tuple[str, str] = ("true", "false")
    trailing_comma: bool = False
    raw_newlines: bool = False
    encode_twice: bool = False
    spread: bool = False

    def __call__(self, value: Any) -> str:
        if isinstance(value, bool):
            return self.constants[not value]
        if isinstance(value, str):
            if self.raw_newlines:
                return '"' + "\n".join(json.dumps(line)[1:-1] for line in value.split("\n")) + '"'
            return (
                repr(value)
                if self.quotes == "python"
                else json.dumps(value, ensure_ascii=self.quotes == "ascii")
            )
        if isinstance(value, dict):
            return self._join("{", [f"{self(key)}: {self(member)}" for key, member in value.items()], "}")
        if isinstance(value, list):
            return self._join("[", [self(item) for item in value], "]")
        return json.dumps(value)

    def _join(self, opener: str, members: list[str], closer: str) -> str:
        gap = "\n  " if self.spread else ""
        comma = "," if self.trailing_comma and members else ""
        return opener + gap + f",{gap or ' '}".join(members) + comma + gap + closer

    def arguments(self, arguments: dict[str, Any]) -> Any:
        return json.dumps(arguments) if self.encode_twice else arguments


Body = Callable[[str, dict[str, Any], Style], str]


@dataclass(frozen=True)
class Dialect:
    """A reply is section[0], then each call as call[0] + body + call[1], joined, then section[1]."""

    body: Body
    call: tuple[str, str] = ("", "")
    section: tuple[str, str] = ("", "")
    join: str = "\n"
    listed: bool = False
    single: bool = False
    marked: bool = True
    raw: bool = False  # Its strings are not escaped.
    needs_opener: bool = False


def whole(key: str = "arguments", name_key: str = "name", **more: str) -> Body:
    return lambda name, arguments, style: style({**more, name_key: name, key: style.arguments(arguments)})


def named(template: str) -> Body:
    return lambda name, arguments, style: template.replace("NAME", name).replace(
        "ARGS_", style(style.arguments(arguments))
    )


def tagged(head: str, parameter: str, tail: str = "", *, kinds: tuple[str, str] = ("", "")) -> Body:
    def body(name: str, arguments: dict[str, Any], style: Style) -> str:
        parts = [
            parameter.replace("KEY", key)
            .replace("KIND", kinds[not isinstance(value, str)])
            .replace("VALUE", value if isinstance(value, str) else style(value))
            for key, value in arguments.items()
        ]
        return head.replace("NAME", name) + "".join(parts) + tail

    return body


def invoke(space: str = "", kind: str = "") -> Body:
    return tagged(
        f'<{space}invoke name="NAME">\n',
        f'<{space}parameter name="KEY"{kind}>VALUE</{space}parameter>\n',
        f"</{space}invoke>",
        kinds=("true", "false"),
    )


def dsml(token: str, section: str) -> Dialect:
    return Dialect(invoke(token, ' string="KIND"'), section=tags(token + section, "\n"), raw=True)


def glm(gap: str, space: str = "", head: str = "NAME") -> Body:
    pair = f"<{space}arg_key>KEY</{space}arg_key>{gap}<{space}arg_value>VALUE</{space}arg_value>{gap}"
    return tagged(head + gap, pair)


def python(name: str, arguments: dict[str, Any], style: Style) -> str:
    write = repr if style.quotes == "python" else lambda value: style(value)
    pairs = ", ".join(f"{key}={write(value)}" for key, value in arguments.items())
    return f"{name}({pairs}{',' if style.trailing_comma and pairs else ''})"


def gemma(delimiter: str) -> Body:
    def write(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f"{key}:{write(member)}" for key, member in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(write, value)) + "]"
        return delimiter + value + delimiter if isinstance(value, str) else json.dumps(value)

    return lambda name, arguments, style: f"call:{name}{write(arguments)}"


M3 = "]<]minimax[>["


def elements(name: str, arguments: dict[str, Any], style: Style) -> str:
    def write(value: Any) -> str:
        if isinstance(value, dict | list):
            pairs = value.items() if isinstance(value, dict) else [("item", item) for item in value]
            return "".join(f"{M3}<{key}>{write(member)}{M3}</{key}>" for key, member in pairs)
        return value if isinstance(value, str) else json.dumps(value)

    return f'{M3}<invoke name="{name}">{write(arguments)}{M3}</invoke>'


def tags(name: str, gap: str = "") -> tuple[str, str]:
    return f"<{name}>{gap}", f"{gap}</{name}>"


def array(opener: str, closer: str = "", body: Body | None = None, *, marked: bool = True) -> Dialect:
    return Dialect(body or whole(), section=(opener, closer), join=", ", listed=True, marked=marked)


DEEPSEEK = {
    "call": ("<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"),
    "section": ("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
}
QWEN = tagged("<function=NAME>\n", "<parameter=KEY>\nVALUE\n</parameter>\n", "</function>")
SEED = tagged("<function=NAME>\n", "<parameter=KEY>VALUE</parameter>\n", "</function>")
K3 = tagged(
    '<|open|>call tool="NAME" index="1"<|sep|>',
    '<|open|>argument key="KEY" type="KIND"<|sep|>VALUE<|close|>argument<|sep|>',
    "<|close|>call<|sep|>",
    kinds=("string", "object"),
)
SOLAR = tagged("NAME\n", "<|tool_arg:start|>KEY<|tool_arg:value|>VALUE<|tool_arg:end|>\n")
CPM = tagged('<function name="NAME">', '<param name="KEY">VALUE</param>', "</function>")

DIALECTS = {
    "hermes": Dialect(whole(), tags("tool_call", "\n")),
    "longcat": Dialect(whole(), tags("longcat_tool_call", "\n")),
    "llama3_json": Dialect(whole("parameters"), join="; ", marked=False),
    "llama3_python_tag": Dialect(whole("parameters"), section=("<|python_tag|>", "<|eom_id|>"), join="; "),
    "mistral_array": array("[TOOL_CALLS] ", body=whole(id="k3Vb81xQz")),
    "granite3": array("<|tool_call|>"),
    "granite_20b": Dialect(whole(), ("<function_call> ", "")),
    "phi4_mini": array("functools", marked=False),
    "cohere": array("<|START_ACTION|>", "<|END_ACTION|>", whole("parameters", "tool_name", tool_call_id="0")),
    "internlm": Dialect(whole("parameters"), ("<|action_start|> <|plugin|>\n", "<|action_end|>")),
    "nemotron_v2": array(*tags("TOOLCALL")),
    "tool_calls_array": array(*tags("tool_calls")),
    "minimax_m1": Dialect(whole(), section=tags("tool_calls", "\n")),
    "apertus": Dialect(
        lambda name, arguments, style: style({name: arguments}),
        section=("<|tools_prefix|>", "<|tools_suffix|>"),
        join=", ",
        listed=True,
    ),
    "gigachat3": Dialect(whole(), ("<|message_sep|>\n\nfunction call<|role_sep|>\n", ""), single=True),
    "inkling": Dialect(
        lambda name, *rest: f"{name}<|content_invoke_tool_json|>{whole('args')(name, *rest)}",
        ("<|message_model|>", "<|end_message|>"),
        join="",
    ),
    "xlam": array("", marked=False),
    "bare_json": Dialect(whole(), marked=False),
    "fenced_json": Dialect(whole(), ("```json\n", "\n```"), marked=False, needs_opener=True),
    "function_tag": Dialect(named("<function=NAME>ARGS_"), ("", "</function>")),
    "mistral_args": Dialect(named("NAME[ARGS]ARGS_"), ("[TOOL_CALLS]", ""), join=""),
    "deepseek_v3": Dialect(named("function<｜tool▁sep｜>NAME\n```json\nARGS_\n```"), **DEEPSEEK),
    "deepseek_v31": Dialect(named("NAME<｜tool▁sep｜>ARGS_"), join="", **DEEPSEEK),
    "kimi_k2": Dialect(
        named("functions.NAME:0<|tool_call_argument_begin|>ARGS_"),
        ("<|tool_call_begin|>", "<|tool_call_end|>"),
        ("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
        join="",
    ),
    "harmony": Dialect(
        named("commentary to=functions.NAME <|constrain|>json<|message|>ARGS_"),
        ("<|channel|>", "<|call|>"),
        join="<|start|>assistant",
    ),
    "react": Dialect(named("\nAction: NAME\nAction Input: ARGS_")),
    "qwen3_xml": Dialect(QWEN, tags("tool_call", "\n"), raw=True),
    "seed_oss": Dialect(SEED, tags("seed:tool_call", "\n"), raw=True),
    "glm45": Dialect(glm("\n"), tags("tool_call"), raw=True),
    "glm47": Dialect(glm(""), tags("tool_call"), join="", raw=True),
    "hunyuan_v3": Dialect(
        glm("\n", head="NAME<tool_sep>"), tags("tool_call"), tags("tool_calls", "\n"), raw=True
    ),
    "invoke_xml": Dialect(invoke(), section=tags("function_calls", "\n"), raw=True),
    "minimax_m2": Dialect(invoke(), section=tags("minimax:tool_call", "\n"), raw=True),
    "minimax_m3": Dialect(elements, section=(f"{M3}<tool_call>\n", f"\n{M3}</tool_call>"), raw=True),
    "dsml_v32": dsml("｜DSML｜", "function_calls"),
    "dsml_v4": dsml("｜DSML｜", "tool_calls"),
    "dsml_v41": dsml("｜DSML｜ ", "calls"),
    "step3": Dialect(
        invoke("steptml:"),
        ("<｜tool_call_begin｜>function<｜tool_sep｜>", "<｜tool_call_end｜>"),
        ("<｜tool_calls_begin｜>\n", "\n<｜tool_calls_end｜>"),
        raw=True,
    ),
    "atem": Dialect(invoke("atem:"), section=tags("atem:function_calls", "\n"), raw=True),
    "kimi_k3": Dialect(K3, section=("<|open|>tools<|sep|>", "<|close|>tools<|sep|>"), join="", raw=True),
    "minicpm5": Dialect(CPM, raw=True),
    "pythonic": array("", body=python, marked=False),
    "lfm2": array("<|tool_call_start|>", "<|tool_call_end|>", python),
    "olmo3": Dialect(python, section=tags("function_calls")),
    "functiongemma": Dialect(gemma("<escape>"), ("<start_function_call>", "<end_function_call>"), join=""),
    "gemma4": Dialect(gemma('<|"|>'), ("<|tool_call>", "<tool_call|>"), join=""),
    "gigachat35": dsml("｜GCML｜", "tool_calls"),
    "dots": Dialect(invoke(), section=tags("dots_function_call", "\n"), raw=True),
    "iquest": Dialect(glm(""), tags("iquest_tool_call"), raw=True),
    "k2_horizon": Dialect(glm("\n", "ifm|"), tags("ifm|tool_call"), tags("ifm|tool_calls", "\n"), raw=True),
    "longcat_glm": Dialect(glm("\n", "longcat_"), tags("longcat_tool_call"), raw=True),
    "solar": Dialect(SOLAR, ("<|tool_call:start|>", "<|tool_call:end|>"), raw=True),
    "functionary": Dialect(named("\n>>>NAME\nARGS_"), marked=False),
    "hyperclova": array("<|im_start|>assistant -> tool/function_call\n", "<|im_end|>"),
    "command_r": Dialect(
        whole("parameters", "tool_name"),
        ("", ""),
        ("\nAction:\n```json\n", "\n```"),
        ", ",
        True,
        marked=False,
        needs_opener=True,
    ),
    "tool_code": Dialect(
        lambda *call: f"print({python(*call)})", ("```tool_code\n", "\n```"), marked=False, needs_opener=True
    ),
    "qwen_agent": Dialect(named("✿FUNCTION✿: NAME\n✿ARGS✿: ARGS_")),
    "qwen_coder": Dialect(whole(), tags("tools", "\n"), marked=False),
    "prompted": Dialect(whole(), ("[TOOL_REQUEST]\n", "\n[END_TOOL_REQUEST]")),
}


def render(dialect: Dialect, calls: list[Call], style: Style) -> str:
    body = dialect.join.join(
        dialect.call[0] + dialect.body(name, arguments, style) + dialect.call[1] for name, arguments in calls
    )
    return dialect.section[0] + (f"[{body}]" if dialect.listed else body) + dialect.section[1]
