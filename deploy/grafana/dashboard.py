"""The dashboard, in Japanese and English. To write it: python -m deploy.grafana.dashboard"""

from pathlib import Path

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model

from deploy.grafana import details, first_screen, panels
from deploy.grafana.board import Board

LANGUAGES = {"ja": "日本語", "en": "English"}
WINDOWS = ("1m", "5m", "15m", "1h", "6h", "1d")


def _variables(board):
    def option(value, text=None):
        return model.VariableOption(selected=value == "15m", text=text or value, value=value)

    def text_box(name, value, *label):
        variable = dashboard.TextBoxVariable(name).id(name).label(board.say(*label))
        return variable.default_value(value).current(option(value))

    # Left alone, the builder gives every variable the same id.
    return [
        dashboard.DatasourceVariable("datasource")
        .id("datasource")
        .label(board.say("Data source", "データソース"))
        .type("prometheus"),
        dashboard.QueryVariable("agent")
        .id("agent")
        .label(board.say("Agent", "エージェント"))
        .datasource(panels.SOURCE)
        .query("label_values(kaoiro_utterances_total, agent)")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .current(option("$__all", "All")),
        dashboard.IntervalVariable("window")
        .id("window")
        .label(board.say("Window", "集計期間"))
        .values(",".join(WINDOWS))
        .options([option(window) for window in WINDOWS])
        .current(option("15m")),
        text_box("console", "http://127.0.0.1:8701", "Console", "コンソール"),
        text_box("price", "1", "Price of a million tokens", "100万トークンの単価"),
    ]


def render(language):
    board = Board(language)
    for section in (*first_screen.SECTIONS, *details.SECTIONS):
        section(board)
    other = board.say("ja", "en")
    link = (
        dashboard.DashboardLink(LANGUAGES[other])
        .type(model.DashboardLinkType.LINK)
        .url(f"/d/kaoiro-{other}")
        .keep_time(True)
        .include_vars(True)
    )
    console = (
        dashboard.DashboardLink(board.say("Open the console", "コンソールを開く"))
        .type(model.DashboardLinkType.LINK)
        .url(first_screen.CONSOLE)
        .target_blank(True)
    )
    built = (
        board.builder.uid(f"kaoiro-{language}")
        .tags(["kaoiro"])
        .timezone("browser")
        .time("now-1h", "now")
        .refresh("10s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .variables(_variables(board))
        .link(console)
        .link(link)
        .build()
    )
    return JSONEncoder(sort_keys=True, indent=1, ensure_ascii=False).encode(built) + "\n"


def path_of(language):
    return Path(__file__).parent / "dashboards" / f"kaoiro.{language}.json"


if __name__ == "__main__":
    for language in LANGUAGES:
        path_of(language).write_text(render(language), encoding="utf-8")
