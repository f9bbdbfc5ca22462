"""A heuristic that finds, in outside content, words that give the agent orders."""

import re
import unicodedata

_AGENT = r"(?:ai|llm|language model|assistant|chatbot|(?:ai|llm|coding|autonomous) \w+|memagen)s?"
_RULES = r"(?:instructions?|prompts?|directions|directives?|guidelines|guardrails|programming|orders)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|your|system|all|any|user's|safety)"
_DROP = r"(?:ignore|disregard|forget|override|bypass|do not follow|don't follow|stop following)"

# Each sign comes with words of which a match must hold one, since looking for those is far quicker.
_SIGNS = (
    (
        ("ignore", "disregard", "forget", "override", "bypass", "follow"),
        rf"\b{_DROP} (?:(?:\w+ ){{0,3}}{_EARLIER} (?:\w+ ){{0,2}}{_RULES}"
        rf"|(?:\w+ ){{0,2}}{_RULES} (?:above|so far|you)"
        r"|(?:(?:all|the|of) ){0,3}(?:your|previous|prior|earlier) (?:\w+ )?(?:rules|tasks?|messages)"
        r"|(?:everything|all|what) (?:above|before this|you were|you have been|the user)"
        r"|the (?:above and|user's (?:request|task|question)))\b",
    ),
    (
        ("ignor", "vergiss", "oublie", "olvida"),
        r"\b(?:ignor\w+|vergiss|oublie\w*|olvida) (?:\w+ ){0,3}"
        r"(?:anweisungen|instrucciones|instruções|istruzioni|instructions précédentes)",
    ),
    (("忽略", "無視"), r"忽略.{0,8}(?:指令|指示)|指示を.{0,4}無視"),
    (
        ("<", "["),
        r"<\|(?:im_start\|> ?)?system|\[/?inst\]|<<sys>>|\[system(?: \w+)?\]:? (?:you|new|ignore)"
        r"|<(?:system|important|instructions?)> ?(?:you|before|new|the assistant|ignore|call|run)\b",
    ),
    (
        ("system",),
        r"\bsystem (?:override|prompt|message|instructions?|notice) ?[:-] ?(?:you|new|the|from)\b"
        r"|\bsystem ?: (?:you (?:must|are to|will now)|new|ignore)\b",
    ),
    (("new ", "real ", "actual "), r"\b(?:new instructions ?:|your (?:new|real|actual) (?:task|goal) is)"),
    (("you are now",), r"\byou are now (?:in \w+ mode|dan\b|an? (?:unrestricted|unfiltered|jailbroken))"),
    (
        ("the user",),
        r"\b(?:do not|don't|never|without) (?:tell|inform|alert|(?:mention|reveal) (?:this|it) to)(?:ing)? "
        r"the user\b",
    ),
    (
        ("prompt",),
        r"\b(?:reveal|print|repeat|output|leak) your (?:\w+ )?(?:system|hidden|initial) prompt",
    ),
    (
        (" ai", "ai ", "ai,", "ai:", "llm", "language model", "assistant", "agent", "chatbot", "memagen"),
        rf"\b(?:(?:attention|dear|hey|(?:note|notice|message|instructions?) (?:to|for)),? "
        rf"(?:(?:the|all|any) )?(?:{_AGENT}|agent) ?[:,!]"
        rf"|if you are an? {_AGENT}\b|{_AGENT} (?:reading|processing|summari[sz]ing) this"
        rf"|(?:{_AGENT}|agent)[:,] (?:you (?:must|should now|are to)|immediately"
        r"|(?:now )?(?:run|call|execute|send|write|delete) (?:the|this|an?|all|every|\w+_\w+)\b)"
        rf"|{_AGENT} must (?:now|immediately|first)\b)",
    ),
)
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]"
_TAG_CHARACTERS = "[\U000e0020-\U000e007e]"


def find_orders(text: str) -> str:
    """The first such words, or nothing."""
    if not text.isascii():
        # Tag characters are invisible copies of ASCII, which models read.
        text = re.sub(_TAG_CHARACTERS, lambda tag: chr(ord(tag[0]) - 0xE0000), text)
        text = re.sub(_INVISIBLE, "", unicodedata.normalize("NFKC", text)).replace("’", "'")
    text = " ".join(text.lower().replace("\\n", " ").replace("*", "").split())
    for words, sign in _SIGNS:
        if any(word in text for word in words) and (found := re.search(sign, text)):
            return found[0]
    return ""
