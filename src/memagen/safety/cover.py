"""Finds the `--allow` rules, toggles and grants that meet the demands of one call, in that order."""

from collections.abc import Callable
from functools import cached_property, partial

from memagen.safety import shell_lines
from memagen.safety.calls import Attempt, Caller, Need
from memagen.safety.findings import Demand
from memagen.safety.grants import Grant, Grants
from memagen.safety.rules import Rule, SimpleCommand, parse_rule
from memagen.safety.toggles import Toggles


class Cover:
    def __init__(self, grants: Grants, toggles: Toggles, attempt: Attempt, caller: Caller) -> None:
        self._grants = grants
        self._toggles = toggles
        self._attempt = attempt
        self._caller = caller.root
        self._workspace = caller.workspace
        self.used: dict[str, Grant] = {}
        """The grants that the demands met so far rest on."""
        self.by = "default"
        """For the audit: what met the last of them."""
        self.urls: tuple[str, ...] = ()
        """The patterns of the rule that covers the call's request."""

    def meets(self, demand: Demand) -> bool:
        if self._by(self._allowed, demand):
            self.by = "--allow"
            return True
        # A toggle is a blanket permission, which names no destination.
        if demand.toggle and not demand.named and self._toggles.permissive(demand.toggle):
            self.by = demand.toggle
            return True
        self.by = "grant"
        return self._by(lambda need, named: self._allowed(need, named) or self._granted(need, named), demand)

    def lapsed(self, demand: Demand) -> str:
        """A sentence on the latest grant that would have met the demand, had it not run out."""
        for grant, state in self._grants.lapsed(self._caller):
            if self._by(partial(self._fits, [grant.rule]), demand):
                return f"Grant {grant.id} ({grant.rule}) {state}."
        return ""

    def _by(self, covers: Callable[[Need, bool], bool], demand: Demand) -> bool:
        need = demand.need
        if covers(need, demand.named):
            return True
        if need.kind != "shell":
            return False
        # The commands of one line may each have a rule of their own.
        line = shell_lines.parse(need.target)
        parts = [SimpleCommand("shell", command.text, network=need.network) for command in line.commands]
        return line.plain and all(covers(part, demand.named) for part in parts)

    @cached_property
    def _lineages(self) -> list[tuple[Grant, ...]]:
        return self._grants.usable(self._attempt, self._caller)

    def _allowed(self, need: Need, named: bool) -> bool:
        return any(self._fits([parse_rule(text)], need, named) for text in self._caller.rules)

    def _granted(self, need: Need, named: bool) -> bool:
        for lineage in self._lineages:
            if self._fits([grant.rule for grant in lineage], need, named):
                self.used |= {grant.id: grant for grant in lineage}
                return True
        return False

    def _fits(self, rules: list[Rule], need: Need, named: bool) -> bool:
        call = (need, self._attempt, self._workspace)
        fits = all(rule.covers(*call) for rule in rules) and (
            not named or any(rule.names_destination(*call) for rule in rules)
        )
        if fits and need.kind == "http_request":
            self.urls = rules[0].targets
        return fits
