import pytest

from memagen import Agent
from memagen.core.messages import AssistantMessage, Call, ResultMessage, UserMessage
from memagen.models.progress import named_files, outstanding, unlisted
from tests.support.scripted import call


def after(request, *calls):
    messages = [UserMessage(request)]
    for number, (name, subject, failed) in enumerate(calls):
        messages.append(AssistantMessage("", (Call(str(number), name, {"subject": subject}),)))
        messages.append(ResultMessage(str(number), name, "result", failed))
    return outstanding(messages)


@pytest.mark.parametrize(
    ("request_", "calls", "said"),
    [
        ("Copy aa.txt to bb.txt", [("fs_read", "aa.txt", False)], "No call has used bb.txt yet."),
        ("Fix the typo in aa.txt", [("fs_read", "aa.txt", False)], "No file has been changed yet."),
        ("Write go.py, then run it", [("fs_write", "go.py", False)], "No command has been run yet."),
        (
            "Fix aa.txt",
            [("fs_edit", "aa.txt", True), ("fs_read", "aa.txt", False)],
            "No file has been changed",
        ),
        (
            "What does aa.txt set?",
            [("fs_read", "docs/aa.txt", False)],
            "If that is enough, use it to answer: What",
        ),
    ],
)
def test_a_result_is_followed_by_what_is_still_undone(request_, calls, said):
    assert after(request_, *calls).startswith(said)


def test_a_failure_is_not_followed_by_an_invitation_to_answer():
    assert after("Read aa.txt", ("fs_read", "aa.txt", True)) == ""


def test_versions_addresses_and_calls_are_not_file_names():
    assert named_files(
        "Set 1.4.0 in src/app.py, e.g. os.getcwd(), per https://x.org/a.html or me@x.org."
    ) == ["src/app.py"]


def test_a_file_is_called_new_only_when_a_whole_listing_lacks_it():
    assert unlisted("Save it in out.md and in.md", "docs/in.md") == ["out.md"]
    assert unlisted("Save it in out.md", "docs/in.md\n…") == []
    assert unlisted("What is in out.md?", "docs/in.md") == []


@pytest.mark.parametrize("text_mode", [True, False])
async def test_only_text_mode_adds_these(model, workspace, text_mode):
    (workspace / "aa.txt").write_text("words")
    model.refuses_tools = text_mode
    model.says(call("fs_read", path="aa.txt"), "Done.")
    await Agent(workspace=workspace).run("Copy aa.txt to bb.txt")
    assert ("bb.txt (new)" in model.requests[0]["messages"][-1]["content"]) is text_mode
    assert ("No call has used bb.txt" in model.last_message) is text_mode


async def test_a_misquoted_edit_of_one_word_is_answered_with_arguments_that_work(model, workspace):
    (workspace / "a.json").write_text('{"version": "1.4.0"}')
    model.says(call("fs_edit", path="a.json", old="version: 1.4.0", new="version: 1.5.0"), "Oh.")
    await Agent(workspace=workspace).run("Go")
    assert model.last_message.endswith('call fs_edit with "old":"1.4.0","new":"1.5.0"')
