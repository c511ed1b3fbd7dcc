"""Where Hydra finds configs: in the package, in the user's folders, and among generated ones."""

import copy
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.core_plugins.structured_config_source import StructuredConfigSource
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins

from fairseq_detg.pipeline.settings.schema import RunConfig

_STORED = ("hydra", "_dummy_empty_config_.yaml", "run_schema.yaml")


class UserFolder(FileConfigSource):
    """A folder of configs that may also hold other things, as a project's own folder does."""

    @staticmethod
    def scheme() -> str:
        return "folder"

    def is_group(self, config_path: str) -> bool:
        """Hydra would take a corpus in `data/` for a config group, and then refuse `data=`."""
        if config_path in (each.name for each in fields(RunConfig)):
            return any(Path(self.path, config_path).glob("*.yaml"))
        return super().is_group(config_path)


class Loader(ConfigLoaderImpl):
    """Launchers take it along to their jobs, and the generated configs with it."""

    def __init__(self, places: Sequence[str]) -> None:
        Plugins.instance().register(UserFolder)
        search_path = create_config_search_path("pkg://fairseq_detg.conf")
        for place in places:
            search_path.prepend("command-line", place, SearchPathQuery(provider="schema"))
        super().__init__(search_path)
        # The shared store gets fairseq's schemas, and Hydra would hold a user's `config.yaml` or
        # `common.yaml` to the one of the same name.
        self.store = copy.copy(ConfigStore.instance())
        self.store.repo = {name: self.store.repo[name] for name in _STORED}
        cast(StructuredConfigSource, self.repository.get_schema_source()).store = self.store

    def generate(self, name: str, config: object) -> None:
        self.store.store(name, config)
