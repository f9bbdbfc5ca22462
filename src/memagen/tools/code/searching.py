"""`code_search`. The files are chosen here, so ripgrep and its stand-in search exactly the same ones."""

import os
import re
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memagen.catalog.context import Context
from memagen.catalog.function import tool
from memagen.catalog.tool import Tool, ToolError
from memagen.core.decoding import decode
from memagen.tools.code import scanning
from memagen.tools.code.project import Project
from memagen.tools.files.listing import glob_matcher
from memagen.tools.files.places import FOLDER_ALIASES, MOST_RESULTS, advice, paged, reads_path, shown

_SECONDS = 20
_ARGUMENT_CHARS = 30_000
_RIPGREP = ("--no-config", "--threads=1", "--no-mmap", "--with-filename", "--line-number", "--null", "--crlf")
_MATCH = re.compile(rb"^([^\0\n]+)\0(\d+):(.*)$", re.MULTILINE)


def search_tool(home: Path, program_path: str) -> Tool:
    @tool(
        effect="read",
        needs=reads_path,
        advice=advice(),
        aliases=("grep", "grep_search", "search_code", "search_files", "search_file_content", "ripgrep"),
        parameter_aliases=FOLDER_ALIASES
        | dict.fromkeys(("pattern", "regex", "text"), "query")
        | dict.fromkeys(("include", "file_pattern"), "glob"),
    )
    def code_search(context: Context, query: str, path: str = ".", glob: str = "", offset: int = 0) -> str:
        """Search inside the project's files for text or a regular expression, like grep.

        Args:
            query: Matched within one line. Case counts only if it has a capital
            path: The folder or file to search
            glob: Only these files, such as *.py
        """
        query = query.strip("\r\n")
        if not query or len(query) > 2000 or re.search(r"[\0\n]", query):
            raise ToolError('Give "query" one line of text to look for.')
        project = Project(path, context, home)
        files = filter(glob_matcher(glob or "*", project.root), project.files())
        most = max(offset, 0) + MOST_RESULTS + 1
        search = _Search(query, most, _ripgrep(program_path, context.workspace), time.monotonic() + _SECONDS)
        lines: list[str] = []
        for batch in _batches(files):
            for file, number, text in _MATCH.findall(search.run(batch))[:most]:
                decoded = decode(text)
                line = decoded.text.strip() if decoded else ""
                lines.append(f"{shown(os.fsdecode(file), context.workspace)}:{int(number)}: {line}")
            if len(lines) >= most:
                break
        return paged(lines, offset, "No matches.", complete=project.walk.complete)

    return code_search


@dataclass(frozen=True)
class _Search:
    """Models write both `items[0]` and `def \\w+`, so a line may match the query as text or as a pattern."""

    query: str
    most: int
    ripgrep: str | None
    deadline: float

    def run(self, files: list[str]) -> bytes:
        literal = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", self.query)
        pattern = self.query if _is_useful_pattern(self.query) else literal
        any_case = not any(map(str.isupper, re.sub(r"\\.", "", self.query)))
        # Ripgrep knows no legacy encodings, and fails on some patterns, such as those that look behind.
        if self.ripgrep and self.query.isascii():
            limits = (f"--max-count={self.most}", f"--max-columns={scanning.WIDTH}", "--max-columns-preview")
            case = "--ignore-case" if any_case else "--case-sensitive"
            done = self._run(
                self.ripgrep, *_RIPGREP, *limits, case, "-e", literal, "-e", pattern, "--", *files
            )
            if done.returncode in {0, 1}:
                return done.stdout
        flags = str(int(re.IGNORECASE) * any_case)
        done = self._run(
            sys.executable, "-P", scanning.__file__, flags, str(self.most), literal, pattern, *files
        )
        if done.returncode:
            raise ToolError(f"The search failed: {done.stderr.decode(errors='replace')[-200:]}")
        return done.stdout

    def _run(self, *argv: str) -> subprocess.CompletedProcess[bytes]:
        seconds = self.deadline - time.monotonic()
        try:
            return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired as error:
            raise ToolError("The search took too long. Give a simpler query, or a smaller path.") from error


def _is_useful_pattern(query: str) -> bool:
    """`a || b` is a pattern that matches every line, so it was meant as text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return not re.search(query, "") or query.startswith("^")
    except (re.error, OverflowError, RecursionError):
        return False


def _ripgrep(program_path: str, workspace: Path) -> str | None:
    """It runs outside the sandbox, so never one that the agent could have written."""
    found = shutil.which("rg", path=program_path)
    if found and not any(
        each(found).startswith(f"{workspace}{os.sep}") for each in (os.path.abspath, os.path.realpath)
    ):
        return found
    return None


def _batches(files: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for file in files:
        if "\n" not in file:
            batch.append(file)
            length += len(file) + 1
        if length > _ARGUMENT_CHARS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
