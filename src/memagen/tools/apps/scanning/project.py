"""The source files of a project, without its dependencies, build output and tests."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from memagen.core.decoding import decode

_NEVER = {"node_modules", "bower_components", "site-packages", "__pycache__", "_vendor", "vendored", "Pods"}
_OUTPUT = {"build", "dist", "out", "target", "coverage", "vendor", "storybook-static"}
_COMPILED = {"lib", "es", "esm", "cjs"}
_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "build.gradle", "build.gradle.kts", ".git")
_SAMPLE_FOLDERS = {"test", "tests", "__tests__", "__mocks__", "androidTest", "e2e", "cypress", "testdata"}
_SIDE_FOLDERS = {"docs", "doc", "examples", "example", "benchmarks"}
_SAMPLE_FILE = re.compile(r"test_.*\.py|conftest\.py|.*\.(test|spec|stories|story|cy)\.\w+")
_BUILT_FILE = re.compile(r".*\.(min\.js|bundle\.js|d\.ts)")
_LARGEST = 2_000_000


class Project:
    def __init__(self, path: Path, with_samples: bool = False) -> None:
        """`with_samples` takes in tests and examples too."""
        self.path = path
        self.folder = path if path.is_dir() else path.parent
        self.notes: dict[str, None] = {}
        self._with_samples = with_samples
        self._texts: dict[Path, str] = {}

    @cached_property
    def files(self) -> list[Path]:
        return list(self._walk()) if self.path.is_dir() else [self.path]

    def ending(self, *suffixes: str) -> list[Path]:
        return [each for each in self.files if each.suffix.lower() in suffixes]

    def text(self, file: Path) -> str:
        """Empty for a file that cannot be read, which is noted."""
        if file not in self._texts:
            self._texts[file] = self._read(file).replace("\r\n", "\n").replace("\r", "\n")
        return self._texts[file]

    def name(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.folder)).as_posix()

    def note(self, file: Path, problem: str) -> None:
        self.notes[f"{self.name(file)} {problem}."] = None

    def upwards(self) -> Iterator[Path]:
        """The scanned folder and those above it, as far as the top of its repository."""
        for folder in (self.folder, *self.folder.parents[:8]):
            yield folder
            if (folder / ".git").exists():
                return

    def _read(self, file: Path) -> str:
        try:
            if not file.is_file() or file.stat().st_size > _LARGEST:
                self.note(file, "was left out, as it is no ordinary file of under 2 MB")
            elif decoded := decode(file.read_bytes()):
                return decoded.text
            else:
                self.note(file, "was left out, as it is not text")
        except OSError as error:
            self.note(file, f"was left out: {error.strerror}")
        return ""

    def _walk(self) -> Iterator[Path]:
        for place, folders, names in os.walk(self.path):
            here = Path(place)
            is_top = any(each in names or each in folders for each in _MANIFESTS)
            folders[:] = sorted(each for each in folders if self._enters(here / each, is_top))
            for name in sorted(names):
                is_sample = _SAMPLE_FILE.fullmatch(name) and not self._with_samples
                if not (name.startswith(".") or is_sample or _BUILT_FILE.fullmatch(name)):
                    yield here / name

    def _enters(self, folder: Path, is_top: bool) -> bool:
        """Below the top, `build` or `docs` may well be a command or a page."""
        name = folder.name
        if name.startswith(".") or name in _NEVER or os.path.exists(folder / "pyvenv.cfg"):
            return False
        if name in _COMPILED and all(
            os.path.exists(folder.parent / each) for each in ("src", "package.json")
        ):
            return not any(folder.glob("*.js")) or any(folder.glob("*.[jt]sx"))
        if name in _OUTPUT and (is_top or folder.parent == self.path):
            return os.path.exists(folder / "__init__.py") and name != "vendor"
        return self._with_samples or not (name in _SAMPLE_FOLDERS or (is_top and name in _SIDE_FOLDERS))
