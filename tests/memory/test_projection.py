import random
from concurrent.futures import ThreadPoolExecutor

from memagen.core.events import UserSaid
from memagen.memory import Limits
from memagen.safety.rules import Rule
from tests.support.toggles import loosen


def test_turns_calls_and_tasks_become_nodes_that_know_their_event(life):
    life.say(
        "Tidy the notes",
        calls=[life.call("fs_write", path="a.md", content="body"), life.call("x", status="error")],
    )
    assert [node.text for node in life.nodes("call")] == ["fs_write a.md: ok", "x: error"]
    [task] = life.nodes("task")
    assert task.text == "Tidy the notes (answered after 2 calls, 1 of them failed)"
    assert (task.layer, task.domain) == ("episodes", "tasks")
    assert [node.event for node in life.nodes("turn")] == [1, 4]
    assert life.memory.similar_goals("tidy my notes")[0].node == task


def test_results_are_kept_only_when_the_toggle_says_so(life):
    life.say("Read it", calls=[life.call("fs_read", "first result")])
    assert life.nodes("observation") == []
    loosen(life.runtime, "memory.persist_everything")
    life.say("Read it", calls=[life.call("fs_read", "second result")])
    assert [node.text for node in life.nodes("observation")] == ["second result"]


def test_what_a_model_says_after_outside_content_is_outside_too(life):
    life.say("Fetch it", calls=[life.call("net_fetch", outside=True)])
    life.memory.catch_up()
    life.say("And more", session=life.session)
    assert [node.outside for node in life.nodes("turn")] == [False, True, False, True]


def test_no_message_can_stop_the_cursor(life):
    dice = random.Random(1)
    starts = ["My ", "I am ", "I live in ", "The ", "Always ", "Actually, my ", "I prefer ", "Bo's ", "No, "]
    pieces = ["x", " is ", "'s name", "\0", "\ud800", ";", ",", " ", "the", "-", "now", "\n", "_", "{}", "é"]
    session = life.begin()
    for _ in range(400):
        life.log.append(session, UserSaid(dice.choice(starts) + "".join(dice.choices(pieces, k=4))))
    assert len(life.nodes("turn")) == 400


def test_catching_up_from_several_threads_adds_each_event_once(life):
    life.say("Work", calls=[life.call("fs_read", path=str(number)) for number in range(250)])
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            pool.submit(life.memory.catch_up)
    calls = life.nodes("call")
    assert len(calls) == 250
    assert len(life.memory.graph.edges_from((call.id for call in calls), "follows")) == 249


def test_a_use_leads_to_its_grant_its_owner_and_its_secret(life):
    grant = life.runtime.grants.add(Rule(kind="secret_use", targets=("token",)))
    life.runtime.audit.append("call", actor="owner", tool="net_fetch", decision="allowed", grant=grant.id)
    life.runtime.grants.revoke(grant.id)
    [use] = life.nodes("use")
    near = {(step.depth, step.node.kind): step.node for step in life.memory.walk(use.key, Limits(depth=2))}
    assert near[1, "grant"].status == "revoked"
    assert (near[2, "actor"].text, near[2, "secret"].text) == ("owner", "token")
    assert (2, "revocation") in near
