"""The markers that models write, as tables.

A dialect is an envelope around a body. Bodies (JSON, Python, Gemma's syntax, tagged values) are told apart by
how they begin, so any body may stand in any envelope and a new dialect is usually one row of ENVELOPES.

A tag stands for all its spellings: case, separators, look-alike bars and a namespace (`seed:`, `｜DSML｜`)
make no difference, and `<tag>` brings `</tag>` with it.
"""

from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    ENVELOPE = auto()
    SEPARATOR = auto()  # Between a name and its arguments.
    CALL_ID = auto()
    INVOKE = auto()  # A tag that holds the name of the tool.
    PARAMETER = auto()  # A tag that holds the name of a parameter.
    KEY = auto()
    TYPE = auto()
    VALUE = auto()
    ELEMENT = auto()  # A tag that is named after a parameter.
    THINK = auto()
    RESULT = auto()
    HEADER = auto()  # Begins, or goes on with, the header of a message.
    BODY = auto()  # Ends that header.
    END = auto()  # Frames a message or an answer, and means nothing more.


class Row(NamedTuple):
    """Markers, separated by commas."""

    opens: str
    closes: str = ""
    separates: str = ""


ENVELOPES = {
    "hermes, longcat, qwen3_xml, seed_oss, glm, minimax_m2, minimax_m3, iquest": Row("<tool_call>"),
    "tool_calls_array, minimax_m1, hunyuan_v3, dsml_v4, gcml, k2": Row(
        "<tool_calls>, <answer>", "", "<tool_sep>"
    ),
    "invoke_xml, atem, olmo3, dsml_v32": Row("<function_calls>"),
    "dsml_v41": Row("<|DSML|calls>"),
    "granite_20b, dots": Row("<function_call>"),
    "granite3, phi4_mini, gemma4": Row("<|tool_call|>, functools"),
    "nemotron_v2": Row("<TOOLCALL>"),
    "llama3_python_tag": Row("<|python_tag|>"),
    "pythonic": Row("<|python_start|>", "<|python_end|>"),
    "lfm2": Row("<|tool_call_start|>", "<|tool_call_end|>"),
    "mistral_array, mistral_args": Row("[TOOL_CALLS]", "", "[ARGS]"),
    "cohere": Row("<|START_ACTION|>", "<|END_ACTION|>"),
    "internlm": Row("<|action_start|>, <|plugin|>", "<|action_end|>"),
    "apertus": Row("<|tools_prefix|>", "<|tools_suffix|>"),
    "gigachat3": Row("<|function_call|>, <|message_sep|>", "", "<|role_sep|>"),
    "inkling": Row("<|message_model|>", "<|end_message|>", "<|content_invoke_tool_json|>"),
    "deepseek_v3, deepseek_v31, step3": Row(
        "<|tool_calls_begin|>, <|tool_call_begin|>", "<|tool_calls_end|>, <|tool_call_end|>", "<|tool_sep|>"
    ),
    "kimi_k2": Row(
        "<|tool_calls_section_begin|>, <|tool_call_section_begin|>, <|tool_call_begin|>",
        "<|tool_calls_section_end|>, <|tool_call_section_end|>, <|tool_call_end|>, "
        "<|tool_call_argument_end|>",
        "<|tool_call_argument_begin|>",
    ),
    "kimi_k3": Row("<|tools|>"),
    "harmony": Row("", "<|call|>"),
    "functiongemma": Row("<start_function_call>", "<end_function_call>"),
    "react, command_r": Row("Action:, **Action:**", "", "Action Input:, **Action Input:**"),
    "solar": Row("<|tool_call:start|>", "<|tool_call:end|>"),
    "functionary": Row(">>>"),
    "hyperclova": Row("<|im_start|>assistant -> tool/function_call"),
    "qwen_agent": Row("✿FUNCTION✿:", "", "✿ARGS✿:"),
    "qwen_coder": Row("<tools>"),
    "prompted": Row("[TOOL_REQUEST], [TOOL_CALL]", "[END_TOOL_REQUEST]"),
}

OTHER_MARKERS = {
    Role.CALL_ID: Row("[CALL_ID]"),
    Role.INVOKE: Row("<invoke>, <function>"),
    Role.PARAMETER: Row("<parameter>, <param>, <|argument|>"),
    Role.KEY: Row("<arg_key>, <|tool_arg:start|>"),
    Role.TYPE: Row("<arg_type>"),
    Role.VALUE: Row("<arg_value>, <|tool_arg:value|>", "<|tool_arg:end|>"),
    Role.THINK: Row("<think>, <thinking>, [THINK], <|START_THINKING|>", "<|END_THINKING|>"),
    Role.RESULT: Row(
        "<tool_response>, <tool_responses>, <tool_result>, <tool_results>, <tool_output>, <tool_outputs>, "
        "<function_response>, <function_result>, <function_results>, <function_output>, <observation>, "
        "<result>, <output>, [TOOL_RESULTS], [TOOL_RESULT], <|tool_outputs_begin|>, <|tool_output_begin|>, "
        "<|tool_response_start|>, <start_function_response>, <|START_TOOL_RESULT|>, <|im_start|>tool, "
        "<|im_start|>user, <|im_system|>tool, "
        "<|start_header_id|>ipython, ✿RESULT✿, Observation:, **Observation:**"
    ),
    Role.HEADER: Row("<|start|>, <|channel|>, <|constrain|>"),
    Role.BODY: Row("<|message|>"),
    Role.END: Row(
        "<|end|>, <|return|>, <|eom|>, <|eot|>, <|eom_id|>, <|eot_id|>, <|im_end|>, <|endoftext|>, "
        "<|end_of_sentence|>, <end_of_turn>, <|START_RESPONSE|>, <|END_RESPONSE|>, <|START_TEXT|>, "
        "<|END_TEXT|>, <|response|>, >>>all\n"
    ),
}

# Ordinary text has these too, so they prove nothing by themselves.
WEAK = (
    "<answer>, <tools>, functools, Action:, **Action:**, >>>, <observation>, <result>, <output>, "
    "Observation:, **Observation:**"
)
# Namespaces that no colon sets off.
NAMESPACES = ("dsml", "gcml", "ifm", "longcat", "iquest", "dots")
BARS = "|｜¦│┃∣ǀ丨"
# MiniMax M3 writes this before every tag.
ELEMENT_TOKEN = "]<]minimax[>["
# Words that stand between an opener and the name of the tool.
FILLERS = ("function", "call", "json")
# How a call or a header begins when its opener was lost, or belonged to the prompt.
CALL_LEADS = ("call:", "functions.")
HEADER_LEADS = ("to=", "commentary to=", "assistant to=")
# A fence with one of these labels holds a call even when prose introduces it.
CALL_FENCES = ("json", "tool_code", "tool_call", "tool_calls")
RESULT_FENCES = ("tool_output", "tool_outputs", "tool_result", "tool_response")

# The keys of a call that is written as one JSON object.
NAME_KEYS = ("name", "tool_name", "tool", "function", "function_name", "action", "recipient_name")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
WRAPPER_KEYS = ("function", "function_call", "tool_call", "tool_calls")
IDLE_KEYS = ("id", "type", "index", "call_id", "tool_call_id")
