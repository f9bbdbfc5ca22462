"""Parses HTML as a browser does."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser


def parse_html(text: str, *, scripting: bool = False) -> LexborHTMLParser:
    # With its events, the parser goes through all of a select's options again for each new one.
    return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS, scripting=scripting)
