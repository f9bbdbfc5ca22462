"""Tools, their sources, the merged namespace, tool search and the dispatcher."""
