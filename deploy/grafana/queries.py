"""PromQL for the dashboard.

Figures come from counters, summed over replicas before any division, so that replicas are
weighted by their traffic and a restart loses nothing. A share of nothing has no sample.
"""

WINDOW, RANGE, STEP = "$window", "$__range", "$__rate_interval"
NONE = -2  # no share and no attitude is this low


def series(name, *matchers):
    return "kaoiro_" + name + "{" + ",".join(['agent=~"$agent"', *matchers]) + "}"


def total(name, *matchers, over=RANGE, by=None, ago=None):
    """How much a counter grew, in the period that ends now or `ago`."""
    grouping = f" by ({by}) " if by else ""
    offset = f" offset {ago}" if ago else ""
    return f"sum{grouping}(increase({series(name + '_total', *matchers)}[{over}]{offset}))"


def count(name, *matchers, **options):
    """`increase` extrapolates, and nobody expects 2.03 alarms."""
    return f"round({total(name, *matchers, **options)})"


def count_of_all_agents(name, by=""):
    """For a counter that has no `agent` label."""
    return f"round(sum by ({by}) (increase(kaoiro_{name}_total[{RANGE}])))"


def share(part, whole):
    return f"({part}) / ({whole} > 0)"


def attitude_points(*matchers, **options):
    signs = 'sign="positive"', 'sign="negative"'
    return " - ".join(total("attitude_points", sign, *matchers, **options) for sign in signs)


def attitude(over=WINDOW, **options):
    points = attitude_points(over=over, **options)
    return share(points, total("scored_utterances", over=over, **options))


def engagement():
    return share(total("emotive_utterances", over=WINDOW), total("scored_utterances", over=WINDOW))


def conversations(tendency):
    """Those that entered a tendency, less those that left it again."""
    entered, left = (
        total("tendency_changes", f'tendency="{tendency}"', f'change="{change}"')
        for change in ("entered", "left")
    )
    return f"clamp_min(round({entered} - {left}), 0)"


def analysis_time(quantile):
    buckets = f"sum by (le) (rate({series('analysis_seconds_bucket')}[{STEP}]))"
    return f"histogram_quantile({quantile}, {buckets}) >= 0"


def within_budget(over=WINDOW):
    fast, timed = (
        f"sum(increase({selector}[{over}]))"
        for selector in (
            series("analysis_seconds_bucket", 'le="0.15"'),
            series("analysis_seconds_count"),
        )
    )
    return share(fast, timed)


def or_else(*expressions):
    """The first of these that has a sample."""
    return " or ".join(f"({each})" for each in expressions)


def share_or_none(part, whole):
    """NONE stands for a share of nothing, so that its panel can say so and does not vanish."""
    return or_else(share(part, whole), f"0 * ({whole}) + {NONE}")


def change():
    """How far the attitude has moved in one window, or in less while there is no earlier one."""
    now = attitude()
    return or_else(*(f"{now} - {attitude(ago=ago)}" for ago in (WINDOW, "5m", "1m")), f"0 * {now}")


def at_the_desk(name, *matchers, by="", combine="sum"):
    """Replicas share the history, so each reports the whole waiting list."""
    return f"{combine} by ({by}) (max by (agent, kind) ({series(name, *matchers)}))"


def status():
    """The number of the last of these that holds. The panel has a word and a colour for each."""
    conditions = (
        "vector(1)",
        "max(kaoiro_counteractions_paused)",
        "max(1 - kaoiro_sink_up)",
        "max(1 - kaoiro_store_up)",
        'max(1 - up{job="kaoiro"})',
        f"max({series('blind')})",
        "absent(kaoiro_store_up)",
    )
    return or_else(*reversed([f"({each} == 1) * {code}" for code, each in enumerate(conditions)]))


def recovery(arm):
    return f"clamp_max({share_or_none(total('recoveries', arm), total('episodes', arm))}, 1)"
