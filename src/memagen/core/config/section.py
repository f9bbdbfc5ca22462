"""The base of every table in config.toml."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # Building validators only when a file holds the section keeps start-up short.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
