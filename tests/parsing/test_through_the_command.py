def test_a_damaged_call_in_text_runs_and_its_invented_result_is_dropped(memagen, model, workspace):
    (workspace / "notes.txt").write_text("The code is 4711.")
    model.says(
        "Looking.\n<function=read_file>\n<parameter=file_path>\nnotes.txt\n</function>\n</tool_call>\n"
        "<tool_response>The code is 1234.</tool_response>",
        "Found it.",
    )
    shown = memagen("run", "What is the code?").stdout
    history = str(model.requests[-1]["messages"])
    assert "The code is 4711." in history
    assert "Found it." in shown
    assert "1234" not in shown + history
    assert "<function" not in shown
