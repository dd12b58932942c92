"""Finds personal data in English text, and in the English parts of Japanese text."""

from kaoiro.privacy.english.finding import among_japanese, spans

__all__ = ["among_japanese", "spans"]
