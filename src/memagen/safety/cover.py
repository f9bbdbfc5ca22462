"""Finds the `--allow` rules and the grants that meet the demands of one call."""

from dataclasses import replace
from functools import cached_property

from memagen.safety import shell_lines
from memagen.safety.calls import Attempt, Caller, Need
from memagen.safety.findings import Demand
from memagen.safety.grants import Grant, Grants
from memagen.safety.rules import Rule, parse_rule


class Cover:
    def __init__(self, grants: Grants, attempt: Attempt, caller: Caller) -> None:
        self._grants = grants
        self._attempt = attempt
        self._caller = caller
        self.used: dict[str, Grant] = {}
        """The grants that the demands met so far rest on."""

    def meets(self, demand: Demand) -> bool:
        need = demand.need
        if self._covered(need, demand.named):
            return True
        if need.kind != "shell":
            return False
        # The commands of one line may each have a grant of their own.
        line = shell_lines.parse(need.target)
        parts = [replace(need, target=command.text) for command in line.commands]
        return line.plain and len(parts) > 1 and all(self._covered(part, demand.named) for part in parts)

    @cached_property
    def _lineages(self) -> list[tuple[Grant, ...]]:
        return self._grants.usable(self._caller.root.session, self._caller.root.scope)

    def _covered(self, need: Need, named: bool) -> bool:
        if any(self._fits([parse_rule(text)], need, named) for text in self._caller.root.rules):
            return True
        for lineage in self._lineages:
            if self._fits([grant.rule for grant in lineage], need, named):
                self.used |= {grant.id: grant for grant in lineage}
                return True
        return False

    def _fits(self, rules: list[Rule], need: Need, named: bool) -> bool:
        call = (need, self._attempt, self._caller.workspace)
        return all(rule.covers(*call) for rule in rules) and (
            not named or any(rule.names_destination(*call) for rule in rules)
        )
