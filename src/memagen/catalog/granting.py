"""Fits a rule that the person typed to the catalog, before it is stored as a grant."""

import glob
from dataclasses import replace
from fnmatch import fnmatchcase

from memagen.catalog.namespace import Catalog
from memagen.core.errors import UsageError, did_you_mean
from memagen.safety.rules import Rule, parse_rule
from memagen.safety.scrubber import Scrubber


def bound_rule(text: str, catalog: Catalog, scrubber: Scrubber) -> tuple[Rule, str]:
    """The rule, and a warning if it matches no tool.

    A name binds to the tool that has it now, so that the grant never passes to a newcomer.
    """
    rule = parse_rule(text)
    if leak := scrubber.leak_in(text):
        raise UsageError(f"The rule holds {leak}, and rules are stored in the clear. Put * in its place.")
    if rule.targets and (entry := catalog.get(text)):  # It is `origin:name`, with no pattern.
        rule = replace(rule, tool=entry.name, targets=())
    if entry := catalog.get(rule.tool):
        return replace(rule, tool=entry.name, identity=glob.escape(entry.identity)), ""
    names = [each.name for each in catalog.entries]
    if any(fnmatchcase(name, rule.tool) for name in names):
        return rule, ""
    return rule, f'No tool in the catalog matches "{rule.tool}" now.{did_you_mean(rule.tool, names)}'
