"""The look of each kind of panel.

Every colour is set, because Grafana's palette would draw the first line green, happy or not.
Blue and orange stand for good and bad, since red and green look alike to many readers.
"""

from string import ascii_uppercase

from grafana_foundation_sdk.builders import (
    bargauge,
    common,
    dashboard,
    gauge,
    prometheus,
    text,
    timeseries,
)
from grafana_foundation_sdk.builders import stat as stat_panel
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model

from deploy.grafana.queries import NONE

GOOD, BAD, PLAIN, OTHER, ALERT = "blue", "orange", "text", "purple", "red"
ABSENT = "#808080"
SOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")


def _last():
    return common.ReduceDataOptions().calcs(["last"]).values(False)


def _fixed(colour):
    return {"mode": "fixed", "fixedColor": colour}


def _query(panel, queries, *, instant):
    """Figures are instant queries: a range's last value would outlive the data behind it."""
    for letter, (legend, expression) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(letter).expr(expression).legend_format(legend)
        panel.with_target(query.instant() if instant else query.range())
    return panel.datasource(SOURCE)


def thresholds(panel, steps):
    """`steps` maps the value where a colour starts to that colour. The first starts at None."""
    steps = [model.Threshold(value, colour) for value, colour in steps.items()]
    config = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)
    return panel.thresholds(config)


def _figure(panel, steps, absent, words=None, absent_colour=ABSENT):
    """Coloured by value. With no value it is grey and says so, and never shows 0.

    `words` maps a value to the text and the colour that stand in its place.
    """
    missing = model.DashboardSpecialValueMapOptions(
        model.SpecialValueMatch.NULL_AND_NAN,
        model.ValueMappingResult(text=absent, color=absent_colour),
    )
    named = {
        str(value): model.ValueMappingResult(text=word, color=colour)
        for value, (word, colour) in (words or {}).items()
    }
    return (
        thresholds(panel, steps)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.THRESHOLDS))
        .mappings([model.SpecialValueMap(missing)] + [model.ValueMap(named)] * bool(named))
        .no_value(absent)
        .reduce_options(_last())
    )


def restyle(panel, name, *, label=None, colour=None, **more):
    """Give the series of this name its own label, colour or other property."""
    properties = {"displayName": label, "color": colour and _fixed(colour)} | more
    values = [model.DynamicConfigValue(key, value) for key, value in properties.items() if value]
    return panel.override_by_name(name, values)


def dial(queries, steps, absent):
    """From -1 to 1. It fills from the middle, so that neutral looks like neither good nor bad."""
    panel = _figure(_query(gauge.Panel(), queries, instant=True), steps, absent)
    panel.min(-1).max(1).decimals(2).show_threshold_markers(True)
    panel.build().field_config.defaults.custom = {"neutral": 0}  # the builder lacks this option
    return panel


def stat(queries, steps, absent, **more):
    """One figure. Several side by side would read as one: use `bars` or `figures`."""
    return (
        _figure(_query(stat_panel.Panel(), queries, instant=True), steps, absent, **more)
        .graph_mode(options.BigValueGraphMode.NONE)
        .color_mode(options.BigValueColorMode.VALUE)
        .text_mode(options.BigValueTextMode.VALUE)
        .text(common.VizTextDisplayOptions().value_size(28))
        .decimals(0)
    )


def light(query, words, absent):
    """The whole panel takes the colour of its word. No answer is as bad as the worst one."""
    panel = stat({"status": query}, {None: ALERT}, absent, words=words, absent_colour=ALERT)
    return panel.color_mode(options.BigValueColorMode.BACKGROUND)


def bars(queries, steps, absent, none=None):
    """For a fixed list, because Grafana hides the name of a lone bar.

    `none` is the text for a share of nothing.
    """
    words = {NONE: (none, ABSENT)} if none else None
    return (
        _figure(_query(bargauge.Panel(), queries, instant=True), steps, absent, words)
        .orientation(options.VizOrientation.HORIZONTAL)
        .display_mode(options.BarGaugeDisplayMode.BASIC)
        .text(common.VizTextDisplayOptions().title_size(14).value_size(18))
        .min(0)
        .decimals(0)
    )


def figures(queries, steps, absent, none=None):
    """Named figures, one a line: signed ones, and lists that may have only one entry."""
    return (
        stat(queries, steps, absent, words={NONE: (none, ABSENT)} if none else None)
        .orientation(options.VizOrientation.HORIZONTAL)
        .text_mode(options.BigValueTextMode.VALUE_AND_NAME)
        .text(common.VizTextDisplayOptions().title_size(14).value_size(22))
    )


def note(markdown):
    return text.Panel().content(markdown)


def lines(queries, colour, absent):
    """A gap in the data stays a gap."""
    legend = (
        common.VizLegendOptions()
        .show_legend(True)
        .display_mode(options.LegendDisplayMode.LIST)
        .placement(options.LegendPlacement.BOTTOM)
    )
    return (
        _query(timeseries.Panel(), queries, instant=False)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(colour))
        .legend(legend)
        .tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI))
        .line_width(2)
        .span_nulls(False)
        .no_value(absent)
    )


def with_limit(panel, limit):
    line = common.GraphThresholdsStyleConfig().mode(options.GraphTresholdsStyleMode.DASHED)
    return thresholds(panel, {None: "transparent", limit: ALERT}).thresholds_style(line)
