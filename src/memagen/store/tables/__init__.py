"""The tables, a module for each room that stores something.

A new database is made straight from these modules. Changing them therefore takes a new
`REVISION` and a migration that brings older databases to the same shape.
"""

import importlib
import pkgutil

from sqlalchemy import BigInteger, Integer, MetaData

REVISION = "0001"

metadata = MetaData()

Serial = BigInteger().with_variant(Integer, "sqlite")
"""A 64-bit key that the database counts up. SQLite does so only for a column typed INTEGER."""


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
