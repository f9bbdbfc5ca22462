"""The one step model of recipes and macros, with its templates and the code that runs it."""
