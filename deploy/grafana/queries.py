"""PromQL for the dashboard.

Figures come from counters, summed over replicas before any division, so that replicas are
weighted by their traffic and a restart loses nothing. A share of nothing has no sample.
"""

WINDOW, RANGE, STEP = "$window", "$__range", "$__rate_interval"


def series(name, *matchers):
    return "kaoiro_" + name + "{" + ",".join(['agent=~"$agent"', *matchers]) + "}"


def total(name, *matchers, over=RANGE, by=None, before=False):
    """How much a counter grew. With `before`, in the period before the last."""
    grouping = f" by ({by}) " if by else ""
    offset = f" offset {over}" if before else ""
    return f"sum{grouping}(increase({series(name + '_total', *matchers)}[{over}]{offset}))"


def count(name, *matchers, **options):
    """`increase` extrapolates, and nobody expects 2.03 alarms."""
    return f"round({total(name, *matchers, **options)})"


def count_of_all_agents(name, by=""):
    """For a counter that has no `agent` label."""
    return f"round(sum by ({by}) (increase(kaoiro_{name}_total[{RANGE}])))"


def per_minute(selector, by):
    return f"60 * sum by ({by}) (rate({selector}[{STEP}]))"


def share(part, whole):
    return f"({part}) / ({whole} > 0)"


def attitude(over=WINDOW, **options):
    positive, negative = (
        total("attitude_points", f'sign="{sign}"', over=over, **options)
        for sign in ("positive", "negative")
    )
    return share(f"{positive} - {negative}", total("scored_utterances", over=over, **options))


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


def within_budget():
    fast, timed = (
        f"sum(increase({selector}[{RANGE}]))"
        for selector in (
            series("analysis_seconds_bucket", 'le="0.15"'),
            series("analysis_seconds_count"),
        )
    )
    return share(fast, timed)
