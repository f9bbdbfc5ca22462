"""The file tools: read, write, edit, list by glob, move and delete."""

from memagen.catalog.tool import Supplier, built_in
from memagen.tools import Services
from memagen.tools.files.arranging import delete_tool, move_tool
from memagen.tools.files.listing import glob_tool, workspace_listing
from memagen.tools.files.reading import fs_read
from memagen.tools.files.writing import fs_edit, fs_write

__all__ = ["supplier", "workspace_listing"]


def supplier(services: Services) -> Supplier:
    home = services.home
    return built_in("files", fs_read, fs_write, fs_edit, glob_tool(home), move_tool(home), delete_tool(home))
