"""Lays panels out, in one language."""

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as model


class Board:
    """One language's dashboard, laid out a row at a time on Grafana's grid of 24 columns."""

    def __init__(self, language):
        self.language = language
        self.builder = dashboard.Dashboard(
            self.say("kaoiro: user attitude", "kaoiro: ユーザーの態度")
        )
        self.absent = self.say("No data", "データなし")
        self.none = self.say("None", "なし")
        self._top = self._bottom = self._id = 0

    def say(self, en, ja):
        return ja if self.language == "ja" else en

    def row(self, *title):
        self._id += 1
        row = (
            dashboard.Row(self.say(*title))
            .id(self._id)
            .grid_pos(model.GridPos(1, 24, 0, self._bottom))
        )
        self.builder.with_row(row)
        self._top = self._bottom = self._bottom + 1

    def put(self, panel, place, title, about=None):
        """`place` is (x, y, width, height) within the row. Texts are (English, Japanese)."""
        x, y, width, height = place
        self._id += 1
        self._bottom = max(self._bottom, self._top + y + height)
        panel.id(self._id).title(self.say(*title))
        if about:
            panel.description(self.say(*about))
        self.builder.with_panel(panel.grid_pos(model.GridPos(height, width, x, self._top + y)))
