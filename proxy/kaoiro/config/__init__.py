"""Validated settings: flags first, then `KAOIRO_*` variables, then a TOML file."""

from kaoiro.config.loading import load_settings
from kaoiro.config.settings import Limits, Route, Settings, Upstream

__all__ = ["Limits", "Route", "Settings", "Upstream", "load_settings"]
