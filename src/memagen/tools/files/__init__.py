"""The file tools: read, write, edit, list by glob, move and delete."""

from memagen.catalog.tool import Supplier, built_in
from memagen.tools import Services
from memagen.tools.files.arranging import delete_tool, move_tool
from memagen.tools.files.listing import glob_tool, workspace_listing
from memagen.tools.files.reading import fs_read
from memagen.tools.files.writing import edit_tool, fs_write

__all__ = ["supplier", "workspace_listing"]


def supplier(services: Services) -> Supplier:
    tools = (make(services.home) for make in (edit_tool, glob_tool, move_tool, delete_tool))
    return built_in("files", fs_read, fs_write, *tools)
