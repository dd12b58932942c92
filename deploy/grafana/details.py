"""The rows below the first screen. Their figures cover the dashboard's whole time range."""

from deploy.grafana import panels
from deploy.grafana import queries as q
from deploy.grafana.first_screen import ATTITUDE_STEPS
from deploy.grafana.panels import ABSENT, ALERT, BAD, GOOD, OTHER, PLAIN, restyle
from kaoiro.conversation import SIGNALS, Cause
from kaoiro.evaluation.report.labels import KANJI
from mlask.emotions import ENGLISH, VALENCE, Emotion

_ARMS = {"treated": ("treated", "介入群"), "holdout": ("hold-out", "対照群")}
_FOR_ALL = "For all agents together.", "全エージェントの合計です。"


def _commonest(query):
    return f"sort_desc(topk(8, {query} > 0))"


def _row(board, en, ja):
    board.row(f"{en}, over the time range", f"{ja}（表示範囲全体）")


def causes(board):
    say = board.say
    _row(board, "Causes", "原因")
    reasons = _commonest(q.count("alarm_reasons", by="reason"))
    panel = panels.figures({"{{reason}}": reasons}, {None: BAD}, board.none)
    for name, signal in SIGNALS.items():
        if not signal.good:
            restyle(panel, name, label=say(signal.en, signal.ja))
    board.put(panel, (0, 0, 9, 8), ("Why alarms were raised", "アラームの理由"))
    by_agent = {"{{agent}}": f"sort({q.attitude(q.RANGE, by='agent')})"}
    board.put(
        panels.figures(by_agent, ATTITUDE_STEPS, board.absent).decimals(2),
        (9, 0, 6, 8),
        ("Attitude by agent", "エージェント別の態度"),
    )
    failures = {
        say("4xx answers", "4xx の応答"): q.count("requests", 'result="4xx"'),
        say("5xx answers", "5xx の応答"): q.count("requests", 'result="5xx"'),
        say("no answer", "応答なし"): q.count("requests", 'result="failed"'),
        say("failed turns", "失敗した応答"): q.count("signals", 'signal="agent_fails"'),
        say("slow turns", "遅い応答"): q.count("signals", 'signal="agent_slow"'),
    }
    board.put(
        panels.bars(failures, {None: PLAIN, 1: BAD}, board.absent),
        (15, 0, 9, 8),
        ("The bot's errors by kind", "ボットのエラーの内訳"),
        (
            "A failed turn is an error, or an answer that reports one, such as a failed tool.",
            "失敗した応答には、エラーのほか、ツールの失敗などを伝える応答も含みます。",
        ),
    )


def judge(board):
    say, absent = board.say, board.absent
    _row(board, "The judge and its cost", "判定モデルと費用")
    found = _commonest(q.count("judge_causes", by="cause"))
    panel = panels.figures({"{{cause}}": found}, {None: BAD}, board.none)
    restyle(panel, Cause.OTHER, label=say("another cause", "その他の原因"))
    for cause in Cause:
        if cause is not Cause.OTHER:
            restyle(panel, cause, label=say(SIGNALS[cause.signal].en, SIGNALS[cause.signal].ja))
    board.put(
        panel,
        (0, 0, 9, 8),
        ("Causes of failure", "失敗の原因"),
        (
            "The conversations with each cause. Needs --judge.",
            "原因別の会話数。--judge が必要です。",
        ),
    )
    topics = _commonest(q.count("judge_topics", by="topic"))
    board.put(
        panels.figures({"{{topic}}": topics}, {None: OTHER}, board.none),
        (9, 0, 6, 8),
        ("Topics", "話題"),
        ("Only those listed in judge.topics.", "judge.topics に並べた話題だけを数えます。"),
    )
    calls = q.count_of_all_agents("judgements", by="result")
    panel = panels.bars({"{{result}}": calls}, {None: PLAIN, 1: ALERT}, absent)
    restyle(panel, "ok", label=say("answered", "成功"), colour=GOOD)
    restyle(panel, "error", label=say("failed", "エラー"))
    restyle(panel, "invalid", label=say("no verdict", "不正な応答"))
    restyle(panel, "dropped", label=say("dropped", "見送り"), colour=ABSENT)
    board.put(panel, (15, 0, 9, 5), ("Calls to the judge", "判定の呼び出し"), _FOR_ALL)
    tokens = q.count_of_all_agents("judge_tokens")
    panel = panels.stat({"tokens": tokens}, {None: PLAIN}, absent).unit("locale")
    board.put(panel, (15, 5, 4, 3), ("Tokens used", "使用トークン数"), _FOR_ALL)
    board.put(
        panels.stat({"cost": f"{tokens} * $price / 1e6"}, {None: PLAIN}, absent).decimals(2),
        (19, 5, 5, 3),
        ("Estimated cost", "概算費用"),
        (
            "Tokens times the price that you set at the top, in your own currency.",
            "使用トークン数に、画面上部で設定した単価を掛けた値です。",
        ),
    )


def ratings_and_languages(board):
    say, absent = board.say, board.absent
    _row(board, "Ratings and languages", "評価と言語")
    stars = {f"{n} ★": q.count("ratings", f'rating="{n}"') for n in range(5, 0, -1)}
    panel = panels.bars(stars, {None: PLAIN}, absent)
    for n, colour in (5, GOOD), (4, GOOD), (2, BAD), (1, BAD):
        restyle(panel, f"{n} ★", colour=colour)
    board.put(
        panel,
        (0, 0, 9, 6),
        ("Users' own ratings", "ユーザー自身の評価"),
        ("Those that your app posts to the desk.", "アプリから対応デスクに送られた評価です。"),
    )
    points = " + ".join(f"{n} * " + q.total("ratings", f'rating="{n}"') for n in range(1, 6))
    mean = {"rating": q.share(points, q.total("ratings"))}
    panel = panels.stat(mean, {None: BAD, 3: PLAIN, 4: GOOD}, absent).decimals(1)
    board.put(panel, (9, 0, 6, 6), ("Mean rating, 1 to 5", "平均評価（1〜5）"))
    other = say("other, not read", "その他（対象外）")
    turns = {
        say("Japanese", "日本語"): q.count("languages", 'language="ja"'),
        say("English", "英語"): q.count("languages", 'language="en"'),
        other: q.count("foreign_utterances"),
    }
    board.put(
        restyle(panels.bars(turns, {None: OTHER}, absent), other, colour=ABSENT),
        (15, 0, 9, 6),
        ("User turns by language", "言語別の発話数"),
        ("Other languages are left out of the gauges.", "対象外の言語は態度などに含めません。"),
    )


def skipped(board):
    say = board.say
    _row(board, "Traffic that was skipped, and health", "解析しなかった通信と稼働状況")
    panel = panels.figures(
        {"{{reason}}": _commonest(q.count("skipped", by="reason"))}, {None: BAD}, board.none
    )
    restyle(
        panel, "internal", label=say("the app's own calls", "アプリ内部の呼び出し"), colour=ABSENT
    )
    board.put(
        panel,
        (0, 0, 9, 7),
        ("Skipped messages", "解析しなかった通信"),
        (
            "Relayed unchanged, by the `reason` of kaoiro_skipped_total.",
            "そのまま中継した通信を、kaoiro_skipped_total の reason 別に数えます。",
        ),
    )
    failing = {"{{sink}}": "sum by (sink) (1 - kaoiro_sink_up) > 0"}
    board.put(
        panels.figures(failing, {None: ALERT}, board.none),
        (9, 0, 6, 4),
        ("Replicas with a failing sink", "送信先に障害のあるレプリカ"),
    )
    board.put(
        panels.stat(
            {"replicas": "count(kaoiro_store_up) or vector(0)"},
            {None: ALERT, 1: PLAIN},
            board.absent,
        ),
        (9, 4, 6, 3),
        ("Replicas", "レプリカ数"),
    )
    dropped = _commonest(q.count_of_all_agents("dropped_events", by="sink, kind"))
    panel = panels.figures({"{{sink}} {{kind}}": dropped}, {None: ALERT}, board.none)
    board.put(panel, (15, 0, 9, 7), ("Dropped events", "破棄したイベント"), _FOR_ALL)
    times = {"p50": q.analysis_time(0.5), "p99": q.analysis_time(0.99)}
    panel = panels.lines(times, PLAIN, board.absent)
    restyle(panel.unit("s").min(0).axis_soft_max(0.16), "p99", colour=OTHER)
    board.put(panels.with_limit(panel, 0.15), (0, 7, 24, 6), ("Analysis time", "解析時間"))


def counteractions(board):
    say, absent = board.say, board.absent
    _row(board, "Counteractions and the hold-out", "介入と対照群")
    taken = q.count("counteractions", 'status="taken"', by="action")
    withheld = q.count("counteractions", 'status!="taken"', by="status")
    figures = {"{{action}}": _commonest(taken), "{{status}}": _commonest(withheld)}
    panel = panels.figures(figures, {None: ABSENT}, board.none)
    for name, label in _ACTIONS.items():
        restyle(panel, name, label=say(*label), colour=OTHER)
    for name, (en, ja) in _WITHHELD.items():
        restyle(panel, name, label=say(f"not taken: {en}", f"未実行: {ja}"))
    board.put(panel, (0, 0, 9, 6), ("Counteractions", "介入"))

    def by_arm(query):
        return {say(*label): query(f'arm="{arm}"') for arm, label in _ARMS.items()}

    episodes = by_arm(lambda arm: q.count("episodes", arm))
    board.put(
        panels.bars(episodes, {None: OTHER}, absent),
        (9, 0, 5, 6),
        ("Episodes of drift", "悪化の件数"),
    )
    recovery = by_arm(q.recovery)
    board.put(
        panels.bars(recovery, {None: GOOD}, absent, none="–").unit("percentunit").max(1),
        (14, 0, 5, 6),
        ("Recovery from drift", "悪化からの回復率"),
        (
            "A dash means no episode. The hold-out arm gets no counteraction, and "
            "`kaoiro compare` says if a gap is chance.",
            "「–」は悪化が0件です。対照群には介入しません。"
            "差が偶然かは `kaoiro compare` で確かめられます。",
        ),
    )
    attitude = by_arm(
        lambda arm: q.share_or_none(q.attitude_points(arm), q.total("scored_utterances", arm))
    )
    board.put(
        panels.figures(attitude, ATTITUDE_STEPS, absent, none="–").decimals(2),
        (19, 0, 5, 6),
        ("Attitude by arm", "群別の態度"),
    )


_ACTIONS = {
    "hint": ("hint", "ヒント"),
    "notify": ("notify", "通知"),
    "reply": ("reply", "代理応答"),
    "reroute": ("reroute", "転送"),
}
_WITHHELD = {
    "observed": ("observing", "観察のみ"),
    "held_out": ("hold-out", "対照群"),
    "paused": ("paused", "停止中"),
    "unsupported": ("unsupported", "非対応"),
}


def _ratio(board, positive, negative):
    good, bad = board.say("positive", "肯定的"), board.say("negative", "否定的")
    ratio = board.say("ratio", "比")
    figures = {good: positive, bad: negative, ratio: q.share_or_none(positive, negative)}
    panel = panels.figures(figures, {None: PLAIN}, board.absent, none="–")
    restyle(panel, good, colour=GOOD)
    restyle(panel, bad, colour=BAD)
    return restyle(panel, ratio, decimals=2)


def emotions(board):
    say, absent = board.say, board.absent
    _row(board, "Emotion words, as in the ML-Ask paper", "感情語（ML-Ask 論文の指標）")
    board.put(
        panels.note(
            say(
                "These count only words and tone that show a feeling, and a conversation goes by "
                "the last of them. Most alarms come from repeating, correcting or asking for a "
                "person, so there can be many alarms and no negative conversation.",
                "ここでは感情を表す語や調子だけを数え、会話はその最後のもので分類します。"
                "アラームの多くは言い直し、訂正、有人対応の希望によるため、"
                "アラームが多くても否定的な会話が0件のことがあります。",
            )
        ),
        (0, 0, 24, 3),
        ("Why these differ from the alarms", "アラームの数と合わない理由"),
    )
    board.put(
        _ratio(board, q.conversations("positive"), q.conversations("negative")),
        (0, 3, 7, 5),
        ("Conversations by their last feeling", "最後の感情で分けた会話"),
    )
    positive, negative = (
        q.count("emotions", f'emotion=~"{"|".join(e for e in Emotion if VALENCE[e] == sign)}"')
        for sign in (1, -1)
    )
    board.put(
        _ratio(board, positive, negative),
        (0, 8, 7, 5),
        ("Positive to negative emotions", "肯定的な感情と否定的な感情の比"),
        ("Excitement, surprise and shame are neither.", "昂・驚・恥はどちらにも数えません。"),
    )
    # A query for each keeps them in this order, from pleasant to unpleasant.
    names = {
        say(ENGLISH[each], KANJI[each]): each
        for each in sorted(Emotion, key=VALENCE.get, reverse=True)
    }
    counts = {name: q.count("emotions", f'emotion="{each}"') for name, each in names.items()}
    panel = panels.bars(counts, {None: OTHER}, absent)
    for name, each in names.items():
        restyle(panel, name, colour={1: GOOD, -1: BAD, 0: OTHER}[VALENCE[each]])
    board.put(panel, (7, 3, 9, 10), ("The ten emotions", "10種類の感情"))
    for quadrant, x, y, title in (
        ("negative_active", 16, 3, ("Unpleasant, active", "不快・活性")),
        ("positive_active", 20, 3, ("Pleasant, active", "快・活性")),
        ("negative_passive", 16, 8, ("Unpleasant, passive", "不快・非活性")),
        ("positive_passive", 20, 8, ("Pleasant, passive", "快・非活性")),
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


SECTIONS = causes, judge, ratings_and_languages, skipped, counteractions, emotions
