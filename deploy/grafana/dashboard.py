"""The dashboard, in Japanese and English. To write it: python -m deploy.grafana.dashboard"""

from pathlib import Path

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model

from deploy.grafana import panels
from deploy.grafana import queries as q
from deploy.grafana.panels import ALERT, BAD, GOOD, OTHER, PLAIN, restyle
from kaoiro.conversation import SIGNALS, Cause
from kaoiro.evaluation.report.labels import KANJI
from mlask.emotions import ENGLISH, VALENCE, Emotion

LANGUAGES = {"ja": "日本語", "en": "English"}
WINDOWS = ("1m", "5m", "15m", "1h", "6h", "1d")


class Board:
    """One language's dashboard, laid out a row at a time on Grafana's grid of 24 columns."""

    def __init__(self, language):
        self.language = language
        self.builder = dashboard.Dashboard(
            self.say("kaoiro: user attitude", "kaoiro: ユーザーの態度")
        )
        self.absent = self.say("No data", "データなし")
        self._top = self._bottom = self._id = 0

    def say(self, en, ja):
        return ja if self.language == "ja" else en

    def row(self, title, repeat=None):
        self._id += 1
        row = dashboard.Row(title).id(self._id).grid_pos(model.GridPos(1, 24, 0, self._bottom))
        self.builder.with_row(row.repeat(repeat) if repeat else row)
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

    def name_arms(self, panel):
        restyle(panel, "treated", label=self.say("treated", "介入群"))
        return restyle(panel, "holdout", label=self.say("hold-out", "対照群"))


def each_agent(board):
    say, absent = board.say, board.absent
    attitude, engagement = say("attitude", "態度"), say("engagement", "エンゲージメント")
    board.row("$agent", repeat="agent")
    steps = {None: ALERT, -0.3: BAD, -0.1: PLAIN, 0.1: GOOD}
    board.put(
        panels.dial({attitude: q.attitude()}, -1, 1, steps, absent).decimals(2),
        (0, 0, 4, 6),
        ("Attitude per turn", "発話ごとの態度"),
        (
            "How users regard the agent, from -1 to 1: the mean after each turn in the window.",
            "ユーザーのエージェントへの態度（-1〜1）。集計期間内の各発話後の値の平均です。",
        ),
    )
    change = {"change": f"{q.attitude()} - {q.attitude(before=True)}"}
    board.put(
        panels.stat(change, {None: BAD, -0.05: PLAIN, 0.05: GOOD}, absent).decimals(2),
        (4, 0, 3, 3),
        ("Change", "態度の変化"),
        ("Attitude now, less that of the window before.", "ひとつ前の集計期間との態度の差です。"),
    )
    board.put(
        panels.stat({"turns": q.count("utterances", over=q.WINDOW)}, {None: PLAIN}, absent),
        (4, 3, 3, 3),
        ("User turns", "発話数"),
        ("In the window. Few turns make a noisy gauge.", "集計期間内の数。少ないと値がぶれます。"),
    )
    board.put(
        panels.dial({engagement: q.engagement()}, 0, 1, {None: OTHER}, absent)
        .unit("percentunit")
        .decimals(0),
        (7, 0, 4, 6),
        ("Engagement per turn", "発話ごとのエンゲージメント"),
        (
            "The share of user turns that are emotive. Anger counts as much as joy.",
            "感情的な発話の割合。怒りも喜びも同じように数えます。",
        ),
    )
    alarms = {"{{kind}}": q.count("alarms", over=q.WINDOW, by="kind")}
    panel = panels.stat(alarms, {None: PLAIN, 1: ALERT}, absent)
    restyle(panel, "drift", label=say("drift", "態度の悪化"))
    restyle(panel, "handoff_request", label=say("wants a person", "有人対応の希望"))
    restyle(panel, "abuse", label=say("abuse", "暴言"))
    board.put(
        panel,
        (11, 0, 3, 6),
        ("Alarms", "アラーム"),
        (
            "In the window. The console on the admin port lists the conversations.",
            "集計期間内の数。該当する会話は管理ポートのコンソールで確認できます。",
        ),
    )
    panel = panels.lines({attitude: q.attitude(), engagement: q.engagement()}, PLAIN, absent)
    dashes = {"custom.lineStyle": {"fill": "dash", "dash": [6, 6]}}
    restyle(panel.min(-1).max(1).decimals(2), engagement, colour=OTHER, **dashes)
    board.put(panel, (14, 0, 10, 6), ("Trend", "推移"))


def _ratio(board, positive, negative):
    good, bad = board.say("positive", "肯定的"), board.say("negative", "否定的")
    ratio = board.say("ratio", "比")
    figures = {good: positive, bad: negative, ratio: q.share(positive, negative)}
    panel = panels.stat(figures, {None: PLAIN}, board.absent)
    restyle(panel, good, colour=GOOD)
    restyle(panel, bad, colour=BAD)
    return restyle(panel, ratio, decimals=2)


def feelings(board):
    say, absent = board.say, board.absent
    board.row(say("Feelings, over the time range", "感情（表示範囲全体）"))
    board.put(
        _ratio(board, q.conversations("positive"), q.conversations("negative")),
        (0, 0, 7, 5),
        ("Positive to negative conversations", "肯定的な会話と否定的な会話の比"),
        (
            "The published measure: the last utterance with a polarity decides.",
            "論文の指標。極性を持つ最後の発話で会話を分類します。",
        ),
    )
    positive, negative = (
        q.count("emotions", f'emotion=~"{"|".join(e for e in Emotion if VALENCE[e] == sign)}"')
        for sign in (1, -1)
    )
    board.put(
        _ratio(board, positive, negative),
        (0, 5, 7, 5),
        ("Positive to negative emotions", "肯定的な感情と否定的な感情の比"),
        ("Excitement, surprise and shame are neither.", "昂・驚・恥はどちらにも数えません。"),
    )
    panel = panels.bars({"{{emotion}}": q.count("emotions", by="emotion")}, OTHER, absent)
    for emotion in Emotion:
        colour = {1: GOOD, -1: BAD, 0: OTHER}[VALENCE[emotion]]
        restyle(panel, emotion, label=say(ENGLISH[emotion], KANJI[emotion]), colour=colour)
    board.put(panel, (7, 0, 9, 10), ("The ten emotions", "10種類の感情"))
    for quadrant, x, y, title in (
        ("negative_active", 16, 0, ("Unpleasant, active", "不快・活性")),
        ("positive_active", 20, 0, ("Pleasant, active", "快・活性")),
        ("negative_passive", 16, 5, ("Unpleasant, passive", "不快・非活性")),
        ("positive_passive", 20, 5, ("Pleasant, passive", "快・非活性")),
    ):
        part = q.share(q.total("quadrants", f'quadrant="{quadrant}"'), q.total("quadrants"))
        colour = GOOD if quadrant.startswith("positive") else BAD
        board.put(
            panels.stat({quadrant: part}, {None: colour}, absent).unit("percentunit"),
            (x, y, 4, 5),
            title,
            (
                "The share of turns with an emotion that lie in this quadrant of Russell's space.",
                "感情を含む発話のうち、ラッセルの円環のこの象限に入る割合です。",
            ),
        )


def counteractions(board):
    say, absent = board.say, board.absent
    board.row(
        say("Alarms and counteractions, over the time range", "アラームと介入（表示範囲全体）")
    )
    reasons = f"sort_desc(topk(8, {q.count('alarm_reasons', by='reason')}))"
    panel = panels.bars({"{{reason}}": reasons}, BAD, absent)
    for name, signal in SIGNALS.items():
        if not signal.good:
            restyle(panel, name, label=say(signal.en, signal.ja))
    board.put(panel, (0, 0, 8, 9), ("Alarms by reason", "アラームの理由"))
    actions = {
        "hint": say("hint", "ヒント"),
        "notify": say("notify", "通知"),
        "reply": say("reply", "代理応答"),
        "reroute": say("reroute", "転送"),
    }
    taken = q.count("counteractions", 'status="taken"', by="action")
    withheld = q.count("counteractions", 'status!="taken"', by="status")
    panel = panels.bars({"{{action}}": taken, "{{status}}": withheld}, panels.ABSENT, absent)
    for name, label in actions.items():
        restyle(panel, name, label=label, colour=OTHER)
    restyle(panel, "observed", label=say("not taken: observing", "未実行: 観察のみ"))
    restyle(panel, "held_out", label=say("not taken: hold-out", "未実行: 対照群"))
    restyle(panel, "paused", label=say("not taken: paused", "未実行: 停止中"))
    restyle(panel, "unsupported", label=say("not taken: unsupported", "未実行: 非対応"))
    board.put(panel, (8, 0, 8, 9), ("Counteractions", "介入"))
    recovery = q.share(q.total("recoveries", by="arm"), q.total("episodes", by="arm"))
    panel = panels.stat({"{{arm}}": f"clamp_max({recovery}, 1)"}, {None: PLAIN}, absent)
    board.put(
        board.name_arms(panel).unit("percentunit"),
        (16, 0, 8, 3),
        ("Recovery from drift", "悪化からの回復率"),
        (
            "The hold-out arm gets no counteraction. `kaoiro compare` says if a gap is chance.",
            "対照群には介入しません。差が偶然かどうかは `kaoiro compare` で確かめられます。",
        ),
    )
    panel = panels.stat({"{{arm}}": q.count("episodes", by="arm")}, {None: PLAIN}, absent)
    board.put(board.name_arms(panel), (16, 3, 8, 3), ("Episodes of drift", "悪化の件数"))
    panel = panels.stat({"{{arm}}": q.attitude(q.RANGE, by="arm")}, {None: PLAIN}, absent)
    board.put(board.name_arms(panel).decimals(2), (16, 6, 8, 3), ("Attitude by arm", "群別の態度"))


def health(board):
    say, absent = board.say, board.absent
    board.row(say("Health", "稼働状況"))
    board.put(
        panels.stat({"fast": q.within_budget()}, {None: ALERT, 0.99: PLAIN}, absent)
        .unit("percentunit")
        .decimals(1),
        (0, 0, 4, 4),
        ("Within 0.15 s", "0.15秒以内の解析"),
    )
    foreign = q.share(q.total("foreign_utterances"), q.total("utterances"))
    board.put(
        panels.stat({"foreign": foreign}, {None: PLAIN}, absent).unit("percentunit"),
        (4, 0, 4, 4),
        ("Other languages", "対象外の言語の発話"),
        ("These turns are left out of the gauges.", "態度とエンゲージメントには含めません。"),
    )
    board.put(
        panels.stat({"replicas": "count(kaoiro_store_up)"}, {None: PLAIN}, absent),
        (8, 0, 4, 4),
        ("Replicas", "レプリカ数"),
    )
    faults = {
        say("store failing", "ストア障害"): "sum(1 - kaoiro_store_up)",
        say(
            "sinks failing", "送信先の障害"
        ): "sum(1 - kaoiro_sink_up) or 0 * count(kaoiro_store_up)",
        say("reading no turns", "発話を読めない"): f"sum({q.series('blind')})",
        say("counteractions paused", "介入停止中"): "sum(kaoiro_counteractions_paused)",
    }
    board.put(
        panels.stat(faults, {None: PLAIN, 1: ALERT}, absent),
        (12, 0, 12, 4),
        ("Needs attention", "要確認"),
        ("Counted over replicas. All should be 0.", "全レプリカの合計。すべて 0 が正常です。"),
    )
    panel = panels.lines({"p50": q.analysis_time(0.5), "p99": q.analysis_time(0.99)}, PLAIN, absent)
    restyle(panel.unit("s").min(0).axis_soft_max(0.16), "p99", colour=OTHER)
    board.put(panels.with_limit(panel, 0.15), (0, 4, 8, 7), ("Analysis time", "解析時間"))
    skipped = q.per_minute(q.series("skipped_total"), "reason") + " > 0"
    board.put(
        panels.lines({"{{reason}}": skipped}, BAD, say("None", "なし")).min(0),
        (8, 4, 8, 7),
        ("Skipped turns a minute", "解析しなかった発話（毎分）"),
        ("Relayed unchanged, without analysis.", "解析せず、そのまま中継したものです。"),
    )
    dropped = q.per_minute("kaoiro_dropped_events_total", "sink, kind") + " > 0"
    board.put(
        panels.lines({"{{sink}} {{kind}}": dropped}, ALERT, say("None", "なし")).min(0),
        (16, 4, 8, 7),
        ("Dropped events a minute", "破棄したイベント（毎分）"),
    )


def judge(board):
    say, none = board.say, board.say("None", "なし")
    board.row(say("The judge, over the time range", "判定モデル（表示範囲全体）"))
    causes = f"sort_desc({q.count('judge_causes', by='cause')} > 0)"
    panel = panels.bars({"{{cause}}": causes}, BAD, none)
    restyle(panel, Cause.OTHER, label=say("another cause", "その他の原因"))
    for cause in Cause:
        if cause is not Cause.OTHER:
            restyle(panel, cause, label=say(SIGNALS[cause.signal].en, SIGNALS[cause.signal].ja))
    board.put(
        panel,
        (0, 0, 8, 8),
        ("Causes of failure", "失敗の原因"),
        (
            "The conversations with each cause. Needs --judge.",
            "原因別の会話数。--judge が必要です。",
        ),
    )
    topics = f"sort_desc(topk(8, {q.count('judge_topics', by='topic')} > 0))"
    board.put(
        panels.bars({"{{topic}}": topics}, OTHER, none),
        (8, 0, 8, 8),
        ("Topics", "話題"),
        ("Only those listed in judge.topics.", "judge.topics に並べた話題だけを数えます。"),
    )
    calls = q.count_of_all_agents("judgements", by="result")
    panel = panels.stat({"{{result}}": calls}, {None: PLAIN, 1: ALERT}, board.absent)
    restyle(panel, "ok", label=say("answered", "成功"), colour=PLAIN)
    restyle(panel, "error", label=say("failed", "エラー"))
    restyle(panel, "invalid", label=say("no verdict", "不正な応答"))
    restyle(panel, "dropped", label=say("dropped", "見送り"), colour=PLAIN)
    about = ("For all agents together.", "全エージェントの合計です。")
    board.put(panel, (16, 0, 8, 4), ("Calls to the judge", "判定の呼び出し"), about)
    tokens = {"tokens": q.count_of_all_agents("judge_tokens")}
    panel = panels.stat(tokens, {None: PLAIN}, board.absent)
    board.put(panel, (16, 4, 8, 4), ("Tokens used", "使用トークン数"), about)


def _variables(board):
    def option(value, text=None):
        return model.VariableOption(selected=value == "15m", text=text or value, value=value)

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
    ]


def render(language):
    board = Board(language)
    for section in each_agent, feelings, counteractions, health, judge:
        section(board)
    other = board.say("ja", "en")
    link = (
        dashboard.DashboardLink(LANGUAGES[other])
        .type(model.DashboardLinkType.LINK)
        .url(f"/d/kaoiro-{other}")
        .keep_time(True)
        .include_vars(True)
    )
    built = (
        board.builder.uid(f"kaoiro-{language}")
        .tags(["kaoiro"])
        .timezone("browser")
        .time("now-1h", "now")
        .refresh("10s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .variables(_variables(board))
        .link(link)
        .build()
    )
    return JSONEncoder(sort_keys=True, indent=1, ensure_ascii=False).encode(built) + "\n"


def path_of(language):
    return Path(__file__).parent / "dashboards" / f"kaoiro.{language}.json"


if __name__ == "__main__":
    for language in LANGUAGES:
        path_of(language).write_text(render(language), encoding="utf-8")
