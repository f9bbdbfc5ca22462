"""The toggles: safety settings that start restrictive, and that only a person can loosen."""

from memagen.safety.toggles.board import Setting, Toggles
from memagen.safety.toggles.ceremony import Ceremony
from memagen.safety.toggles.definitions import Cap, Toggle, all_toggles

__all__ = ["Cap", "Ceremony", "Setting", "Toggle", "Toggles", "all_toggles"]
