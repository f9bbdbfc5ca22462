"""How shell lines are judged. Nothing here runs a command."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memagen.safety.calls import Attempt, Need
from memagen.safety.findings import Demand
from memagen.safety.remedies import remembered_for
from memagen.safety.shell_lines import is_read_only
from memagen.safety.shell_risks import destructive_part, rewrites_main


def attempt(line):
    needs = (Need("shell", line),)
    return Attempt(
        "shell_execute", "built_in/builtin/shell_execute", "builtin", "write", {}, needs, str, True
    )


def lines(text):
    return pytest.mark.parametrize("line", [each.strip() for each in text.split("·")])


@lines("ls -la · git status 2>&1 · cat a | grep -n 'x y' | wc -l · cd src && find . -name '*.py' 2>/dev/null")
def test_a_line_that_only_looks_is_read_only(line):
    assert is_read_only(line)


@lines(
    """rg 'a{1,2}$' · rg "a{1,2}" · ls {a,b} $HOME · git show HEAD@{1} · git log -Sname main..HEAD -- *.py"""
)
def test_quoted_or_harmless_expansions_leave_it_so(line):
    assert is_read_only(line)


@lines(
    """ · ls > f · (ls) > f · ls; touch f · ls\ntouch f · ls & touch f · cat $(ls) · cat `ls` · cat <(ls)
    · A=1 ls · ./ls · find . -delete · sort -o f f · git branch x · git -c a=b status · ls 'open · $A
    · git show HEAD:.env · git diff --text · git diff -pa · git diff HEAD:.env..HEAD:a · git blame .en*
    · git show HEAD:.en{v,} · find . {-delete,-print} · echo -delete; find . $_ · git show "HEAD:.e${A}nv\""""
)
def test_any_other_line_is_not(line):
    assert not is_read_only(line)


@lines(
    """make · make test · make a && make b | tee log · make $HOME "${A}" 2>&1 · if make; then tee; fi
    · make 'a; touch f' · make '$(a)' · make # ; touch f · make \\\n test · make <<'E'\n`a`\nE"""
)
async def test_rules_cover_a_line_when_they_cover_each_command(desk, line):
    desk.allow("shell_execute:make *", "shell_execute:tee *")
    assert desk.runtime.gate.foresee(attempt(line), desk.caller) is None


@lines(
    """maker · make; touch f · make && touch f · make | sh · make\ntouch f · make & touch f · (touch f)
    · make $(make) · make `make` · make "$(make)" · make <(make) · make ${a:-`touch f`} · make $((1))
    · PATH=. make · PATH=.; make · make() { make; } · make "open · make <<E\n`touch f`\nE
    · make <<E && touch f\nE · make\r touch · make\n\\\ntouch f · for PATH in .; do make; done"""
)
async def test_another_command_a_substitution_or_anything_unparsed_asks(desk, line):
    desk.allow("shell_execute:make *")
    assert desk.runtime.gate.foresee(attempt(line), desk.caller)


@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("pytest -q tests", ["pytest *"]),
        ("python -m pytest -q", ["python -m pytest *"]),
        (".venv/bin/python check.py 1", [".venv/bin/python check.py *"]),
        ("npm run build -- --watch", ["npm run build *"]),
        ("uv run python -m pytest", ["uv run python -m pytest *"]),
        ("sh test.sh", None),
        ("CI=1 cargo test --all | tail -5", ["CI=1 cargo test *", "tail *"]),
        ("python -c 'print(1)'", None),
        ("bash -c 'make'", None),
        ("uv run python -c 1", None),
        ("python <<E\nprint(1)\nE", None),
        ("env make", None),
        ("git -C sub add .", None),
        ("make $(ls)", None),
    ],
)
def test_an_answer_remembers_program_and_subcommand_or_else_the_exact_line(line, stored):
    call = attempt(line)
    ((rule, _),) = remembered_for([Demand(call.needs[0])], call, Path("/project"))
    assert list(rule.targets) == (stored or [line])


@lines(
    """rm -rf a · rm -fr a · rm a -R · /bin/rm --recursive a · \\rm "-rf" a · git reset --hard · dd if=a of=b
    · git -C a clean -fdx · sudo nice rm -r a · ls | xargs rm -rf · sh -c 'cd a && rm -rf b' · find . -delete
    · echo $(rm -rf a) · eval "rm -rf a" · git checkout -- . · bash <<E\nrm -rf a\nE · mkfs.ext4 a"""
)
def test_destructive_commands_are_found_however_they_are_wrapped(line):
    assert destructive_part(line)


@lines("rm a · rm -f a · grep -rf a b · echo rm -rf a · git reset a · git commit -m 'rm -rf a' · git add dd")
def test_their_harmless_neighbours_are_not(line):
    assert not destructive_part(line)


@lines(
    """git push -f origin main · git push origin master --force · git push origin +main · git push --mirror
    · git push --force-with-lease=main:abc origin main · git push origin +HEAD:refs/heads/main · git push -f
    · git push origin :main · git push -d origin master · git push --delete origin main · git push -uf o main
    · git push --force --all · git push -f origin HEAD · git -C a -c b=c push --forc origin 'ma'in
    · git push o '+refs/heads/*:refs/heads/*' · git push -f o $BRANCH · git push >/dev/null -f origin main
    · true && env A=1 /usr/bin/git push -f o main · sh -c "git push -f o main" · git branch -D main
    · git -c alias.p='push -f' p o main · git -c remote.o.push=+main push o · git push -f -o a origin
    · echo 'git push -f o main' | sh · python -c "import os; os.system('git push -f o main')" """
)
def test_a_forced_push_to_main_is_found_in_any_spelling(line):
    assert rewrites_main(line)


@lines(
    """git push · git push -u origin main · git push -f origin feature · git push origin +main:feature
    · git push -f origin maintenance · git push origin main +feature · echo git push -f origin main
    · git push origin :feature · git commit -m 'git push -f origin main' · git push --follow-tags o main"""
)
def test_other_pushes_are_not(line):
    assert not rewrites_main(line)


@given(
    st.lists(st.sampled_from([*"'\"`$(){}<>|&;\\\n#= ", "git", " push", "ls", "<<E", "2>", "é", "\ud800"]))
)
def test_no_line_breaks_the_analysis_and_no_write_hides_behind_one(pieces):
    line = "".join(pieces)
    call = attempt(line)
    assert remembered_for([Demand(call.needs[0])], call, Path("/project"))
    assert destructive_part(f"rm -rf a\n{line}") and rewrites_main(f"git push -f o main\n{line}")
    assert not is_read_only(f"touch f; {line}")
