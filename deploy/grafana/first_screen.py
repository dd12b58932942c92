"""The first screen answers three questions: is it working, how do users feel, who is waiting."""

from deploy.grafana import panels
from deploy.grafana import queries as q
from deploy.grafana.panels import ALERT, BAD, GOOD, OTHER, PLAIN, restyle

CONSOLE = "${console:raw}/"
ATTITUDE_STEPS = {None: ALERT, -0.3: BAD, -0.1: PLAIN, 0.1: GOOD}
_KINDS = {
    "handoff_request": ("wants a person", "有人対応の希望"),
    "abuse": ("abuse", "暴言"),
    "drift": ("going badly", "態度の悪化"),
}


def _by_kind(board, query):
    """One bar for each kind of alarm, the most urgent first."""
    figures = {board.say(*label): query(f'kind="{kind}"') for kind, label in _KINDS.items()}
    return panels.bars(figures, {None: PLAIN, 1: BAD}, board.absent)


def working(board):
    say, absent = board.say, board.absent
    board.row("Is it working?", "動いていますか？")
    words = (  # in the order of the conditions in `q.status`
        (say("Working", "正常"), GOOD),
        (say("Counteractions paused", "介入を停止中"), BAD),
        (say("A sink is failing", "送信先に障害"), BAD),
        (say("The store is failing", "ストアに障害"), ALERT),
        (say("A replica is down", "レプリカが停止"), ALERT),
        (say("Reading no turns", "発話を読めません"), ALERT),
        (say("Down", "停止中"), ALERT),
    )
    board.put(
        panels.light(q.status(), dict(enumerate(words)), absent),
        (0, 0, 8, 3),
        ("kaoiro", "kaoiro の状態"),
        (
            "The worst thing that is true now. While it is red, do not trust the figures below.",
            "現在のもっとも悪い状態です。赤のあいだは、下の数値は当てになりません。",
        ),
    )
    board.put(
        panels.stat({"turns": q.count("utterances", over=q.WINDOW)}, {None: PLAIN}, absent),
        (8, 0, 4, 3),
        ("User turns ($window)", "発話数（$window）"),
        ("Few turns make a noisy gauge.", "少ないと値がぶれます。"),
    )
    errors = q.share(
        q.total("requests", 'result=~"4xx|5xx|failed"', over=q.WINDOW),
        q.total("requests", over=q.WINDOW),
    )
    board.put(
        _percent(panels.stat({"errors": errors}, {None: PLAIN, 0.01: BAD, 0.05: ALERT}, absent)),
        (12, 0, 4, 3),
        ("The bot's errors", "ボットのエラー率"),
        (
            "The share of requests that the bot answered with 4xx or 5xx, or not at all.",
            "ボットが 4xx か 5xx を返した、または応答しなかったリクエストの割合です。",
        ),
    )
    unread = q.count("skipped", 'reason!="internal"', over=q.WINDOW)
    board.put(
        panels.stat({"unread": unread}, {None: PLAIN, 1: BAD}, absent),
        (16, 0, 4, 3),
        ("Messages not read", "読めなかった通信"),
        (
            "Relayed without analysis. The app's own model calls are not counted.",
            "解析せずに中継した数です。アプリ内部のモデル呼び出しは含みません。",
        ),
    )
    board.put(
        _percent(panels.stat({"fast": q.within_budget()}, {None: ALERT, 0.99: PLAIN}, absent)),
        (20, 0, 4, 3),
        ("Read within 0.15 s", "0.15秒以内の解析"),
    )


def _percent(panel):
    return panel.unit("percentunit").decimals(1)


def feeling(board):
    say, absent = board.say, board.absent
    attitude, engagement = say("attitude", "態度"), say("engagement", "エンゲージメント")
    board.row("How do users feel?", "ユーザーの気持ちは？")
    board.put(
        panels.dial({attitude: q.attitude()}, ATTITUDE_STEPS, absent),
        (0, 0, 5, 7),
        ("Attitude ($window)", "態度（$window）"),
        (
            "How users regard the agent, from -1 to 1: the mean after each turn in the window.",
            "ユーザーのエージェントへの態度（-1〜1）。集計期間内の各発話後の値の平均です。",
        ),
    )
    board.put(
        panels.stat({"change": q.change()}, {None: BAD, -0.05: PLAIN, 0.05: GOOD}, absent).decimals(
            2
        ),
        (5, 0, 3, 4),
        ("Change", "態度の変化"),
        (
            "How far the dial has moved in one window. If it had no value then, in the last five "
            "minutes, or else in the last minute.",
            "ひとつ前の集計期間との差です。その時点の値がなければ、5分前か1分前と比べます。",
        ),
    )
    board.put(
        panels.stat({engagement: q.engagement()}, {None: OTHER}, absent).unit("percentunit"),
        (5, 4, 3, 3),
        ("Engagement", "エンゲージメント"),
        (
            "The share of user turns that are emotive. Anger counts as much as joy.",
            "感情的な発話の割合。怒りも喜びも同じように数えます。",
        ),
    )
    panel = panels.lines({attitude: q.attitude(), engagement: q.engagement()}, PLAIN, absent)
    dashes = {"custom.lineStyle": {"fill": "dash", "dash": [6, 6]}}
    restyle(panel.min(-1).max(1).decimals(2), engagement, colour=OTHER, **dashes)
    board.put(panel, (8, 0, 9, 7), ("Trend", "推移"))
    board.put(
        _by_kind(board, lambda kind: q.count("alarms", kind, over=q.WINDOW)),
        (17, 0, 7, 7),
        ("Alarms raised ($window)", "アラームの発生数（$window）"),
        (
            "A conversation can raise several, and may have recovered since.",
            "ひとつの会話で複数回発生することも、その後に回復していることもあります。",
        ),
    )


def waiting(board):
    say, absent = board.say, board.absent
    board.row("Who is waiting?", "お待たせしていませんか？")
    board.put(
        _by_kind(board, lambda kind: q.at_the_desk("waiting_conversations", kind)),
        (0, 0, 8, 5),
        ("Waiting now", "対応待ち"),
        (
            "Conversations with an alarm that nobody has handled, each under its most urgent one.",
            "未対応のアラームがある会話の数です。もっとも急ぐ種類に数えます。",
        ),
    )
    longest = q.at_the_desk("longest_wait_seconds", 'kind="handoff_request"', combine="max")
    steps, nobody = {None: PLAIN, 60: BAD, 300: ALERT}, {0: (say("Nobody", "なし"), PLAIN)}
    board.put(
        panels.stat({"longest": longest}, steps, absent, words=nobody).unit("s"),
        (8, 0, 5, 5),
        ("Longest wait for a person", "有人対応の最長待ち時間"),
    )
    board.put(
        panels.stat({"held": q.at_the_desk("taken_over_conversations")}, {None: PLAIN}, absent),
        (13, 0, 4, 5),
        ("With staff now", "有人対応中"),
    )
    board.put(
        panels.note(
            say(
                f"### [Open the desk]({CONSOLE})\n\nRead these conversations, and take one over.",
                f"### [対応デスクを開く]({CONSOLE})\n\n会話を読み、担当者が引き継げます。",
            )
        ),
        (17, 0, 7, 5),
        ("Console", "コンソール"),
        ("Set its address at the top.", "アドレスは画面上部で設定します。"),
    )


SECTIONS = working, feeling, waiting
