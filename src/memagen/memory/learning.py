"""Keeps what a turn states as facts, and works out what a correction corrects."""

import re
from dataclasses import replace

from memagen.memory.dates import period_in
from memagen.memory.facts import Facts, Statement
from memagen.memory.graph import Graph
from memagen.memory.nodes import USER, Edge, Node, Origin, fold
from memagen.memory.ranking import Query, rank
from memagen.memory.statements import Clause, clauses
from memagen.memory.text_index import terms_of
from memagen.store.tables.memory import nodes

_CORRECTION_SECONDS = 86_400
_GENERAL = "number name address date time"


def learn(graph: Graph, turn: Node, told: list[Clause]) -> None:
    facts = Facts(graph)
    for clause in told:
        statement = clause.statement
        if statement and clause.corrects:
            statement = _as_worded_before(facts, statement)
        elif clause.new_value:
            statement = _with_new_value(graph, turn, clause.new_value)
        if statement:
            statement, time = _fitted(facts, statement, clause, turn.time)
            own = Origin(turn.workspace, turn.session, turn.event)
            origin = facts.placed(own, statement.subject, statement.relation)
            notes = {"quoted": not clause.new_value, "cues": clause.cues, "corrects": clause.corrects}
            facts.state(statement, time, origin, [turn.key], **notes)
        elif clause.corrects and len(terms_of(turn.text)) <= 6:
            # Too short to name its topic, so it is about the last thing that the person told.
            last = [earlier for earlier in _turns_before(graph, turn) if clauses(earlier.text)][:1]
            graph.link([Edge(turn.id, "corrects", earlier.id) for earlier in last], turn.session)


def _fitted(facts: Facts, statement: Statement, clause: Clause, now: float) -> tuple[Statement, float]:
    """The statement as it is meant beside what is known, and when it became true."""
    if statement.kind != "fact":
        return statement, now
    history = facts.history(statement.subject, statement.relation)
    held = [fact.data["value"] for fact in history if fact.held_at(now)]
    if statement.mode == "ends":  # "Porto" stands for "Porto with my wife".
        whole = [each for each in held if re.match(rf"{re.escape(fold(statement.value))}($|,? )", fold(each))]
        return (replace(statement, value=whole[0]) if len(whole) == 1 else statement), now
    if clause.insists or statement.mode == "adds":
        return statement, now
    # That my dog is hungry does not end its being Rex.
    if not _is_a_name(statement.value) and any(map(_is_a_name, held)):
        return replace(statement, mode="adds"), now
    start, end = period_in(f"in {clause.when}", now, whole=True) or (now, now)
    is_late = end <= now and not any(start <= fact.time < end for fact in history)
    return statement, start if is_late else now


def _is_a_name(value: str) -> bool:
    """Or a number, or in a script that has no capitals."""
    return not value.islower() or any(map(str.isdigit, value))


def _as_worded_before(facts: Facts, statement: Statement) -> Statement:
    """A correction may be briefer: "locker" for "locker number", or "is" for "is on"."""

    def topic(relation: str) -> set[str]:
        return set(terms_of(relation)) - set(terms_of(_GENERAL))

    own = topic(statement.relation)
    if statement.mode != "replaces" or not (own or statement.relation == "is"):
        return statement
    known = (fact.data["relation"] for fact in facts.history(statement.subject) if fact.kind == "fact")
    kin = {relation for relation in known if topic(relation) == own}
    return replace(statement, relation=kin.pop()) if len(kin) == 1 else statement


def _with_new_value(graph: Graph, turn: Node, value: str) -> Statement | None:
    """The one fact that this turn names, or else the turn before it, with its value replaced."""

    def wanted(node: Node) -> bool:
        return node.kind == "fact" and not node.outside and node.data["mode"] == "replaces"

    for text in (turn.text, *(earlier.text for earlier in _turns_before(graph, turn)[:1])):
        terms = set(terms_of(text))
        hits = rank(graph, Query(text, 5, turn.time, turn.workspace, wanted), None)
        named = [
            hit.node for hit in hits if 2 * len(_topic(hit.node) & terms) >= max(len(_topic(hit.node)), 1)
        ]
        if len(named) == 1:
            data, before = named[0].data, named[0].text.rpartition(named[0].data["value"])[0]
            return Statement(data["subject"], data["relation"], value, text=before + value if before else "")
    return None


def _topic(fact: Node) -> set[str]:
    subject = "" if fold(fact.data["subject"]) == USER else fact.data["subject"]
    return set(terms_of(f"{subject} {fact.data['relation']}"))


def _turns_before(graph: Graph, turn: Node) -> list[Node]:
    """The person's last few in this workspace, latest first."""
    own = (nodes.c.kind == "turn", nodes.c.speaker == USER, nodes.c.workspace == turn.workspace)
    latest = graph.find(*own, nodes.c.id < turn.id, limit=5, newest=True)
    return [earlier for earlier in latest if turn.time - earlier.time < _CORRECTION_SECONDS]
