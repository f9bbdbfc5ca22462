"""All that config.toml can say."""

from pydantic import Field, PositiveInt

from memagen.core.config.confinement import NetSettings, SandboxSettings
from memagen.core.config.memory import MemorySettings
from memagen.core.config.models import ModelSettings
from memagen.core.config.search import EmbeddingSettings
from memagen.core.config.selfmod import SelfmodSettings
from memagen.core.config.tools import (
    BrowserSettings,
    EmailSettings,
    GitSettings,
    ToolSettings,
    WebSearchSettings,
)


class Config(ModelSettings):
    max_steps: PositiveInt = 50
    net: NetSettings = Field(default_factory=NetSettings.model_construct)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings.model_construct)
    tools: ToolSettings = Field(default_factory=ToolSettings.model_construct)
    embeddings: EmbeddingSettings = Field(default_factory=EmbeddingSettings.model_construct)
    memory: MemorySettings = Field(default_factory=MemorySettings.model_construct)
    email: EmailSettings = Field(default_factory=EmailSettings.model_construct)
    git: GitSettings = Field(default_factory=GitSettings.model_construct)
    selfmod: SelfmodSettings = Field(default_factory=SelfmodSettings.model_construct)
    web_search: WebSearchSettings = Field(default_factory=WebSearchSettings.model_construct)
    browser: BrowserSettings = Field(default_factory=BrowserSettings.model_construct)
