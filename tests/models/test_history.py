from hypothesis import given
from hypothesis import strategies as st

from memagen.core.messages import AssistantMessage, Call, ResultMessage, UserMessage
from memagen.models.history import History
from tests.models.stage import Vault

WORDS = st.sampled_from(["", "one", "two", "hunter2"])
MESSAGES = st.one_of(
    st.builds(UserMessage, WORDS),
    st.builds(AssistantMessage, WORDS, st.sampled_from([(), (Call("c", "a.b", {"pin": 4711}),)])),
    st.builds(ResultMessage, st.just("c"), st.just("a.b"), WORDS),
)
EDITS = st.tuples(st.integers(0, 12), st.integers(0, 2), st.lists(MESSAGES, max_size=4))


@given(st.lists(EDITS, max_size=8))
def test_whatever_changes_between_steps_the_turns_are_those_of_a_fresh_start(edits):
    vault = Vault(password="hunter2", pin="4711")
    history, messages = History("m", vault, frozenset()), []
    for place, removed, added in edits:
        messages[place : place + removed] = added
        turns = repr(history.turns("s", messages))
        assert turns == repr(History("m", vault, frozenset()).turns("s", messages))
        assert "hunter2" not in turns and "4711" not in turns


def test_earlier_turns_are_not_made_again():
    history = History("m", Vault(), frozenset())
    messages = [UserMessage("One"), AssistantMessage("Two"), UserMessage("Three")]
    before = history.turns("s", messages)
    after = history.turns("s", [*messages, AssistantMessage("Four")])
    assert after[0] is before[0] and after[1] is before[1]
