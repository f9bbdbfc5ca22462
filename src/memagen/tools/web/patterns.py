"""Tells which of a site's regular expressions may go into a schema."""

import re
import warnings
from functools import lru_cache

import jsonschema_rs


@lru_cache(maxsize=1024)
def is_portable(pattern: str) -> bool:
    """Sites write in many dialects, and one that a validator cannot read would void the whole schema."""
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
        jsonschema_rs.validator_for({"pattern": pattern}, offline=True)
    except (re.error, ValueError, OverflowError, RecursionError, Warning):
        return False
    return True
