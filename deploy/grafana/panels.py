"""The look of each kind of panel.

Every colour is set, because Grafana's palette would draw the first line green, happy or not.
Blue and orange stand for good and bad, since red and green look alike to many readers.
"""

from grafana_foundation_sdk.builders import (
    bargauge,
    common,
    dashboard,
    gauge,
    prometheus,
    timeseries,
)
from grafana_foundation_sdk.builders import stat as stat_panel
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model

GOOD, BAD, PLAIN, OTHER, ALERT = "blue", "orange", "text", "purple", "red"
ABSENT = "#808080"
SOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")


def _last():
    return common.ReduceDataOptions().calcs(["last"]).values(False)


def _fixed(colour):
    return {"mode": "fixed", "fixedColor": colour}


def _query(panel, queries, *, instant):
    """Figures are instant queries: a range's last value would outlive the data behind it."""
    for letter, (legend, expression) in zip("ABCDEFGH", queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(letter).expr(expression).legend_format(legend)
        panel.with_target(query.instant() if instant else query.range())
    return panel.datasource(SOURCE)


def thresholds(panel, steps):
    """`steps` maps the value where a colour starts to that colour. The first starts at None."""
    steps = [model.Threshold(value, colour) for value, colour in steps.items()]
    config = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)
    return panel.thresholds(config)


def _figure(panel, steps, absent):
    """Coloured by value. With no value it is grey and says so, and never shows 0."""
    missing = model.DashboardSpecialValueMapOptions(
        model.SpecialValueMatch.NULL_AND_NAN, model.ValueMappingResult(text=absent, color=ABSENT)
    )
    return (
        thresholds(panel, steps)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.THRESHOLDS))
        .mappings([model.SpecialValueMap(missing)])
        .no_value(absent)
        .reduce_options(_last())
    )


def restyle(panel, name, *, label=None, colour=None, **more):
    """Give the series of this name its own label, colour or other property."""
    properties = {"displayName": label, "color": colour and _fixed(colour)} | more
    values = [model.DynamicConfigValue(key, value) for key, value in properties.items() if value]
    return panel.override_by_name(name, values)


def dial(queries, low, high, steps, absent):
    panel = _query(gauge.Panel(), queries, instant=True)
    return _figure(panel, steps, absent).min(low).max(high).show_threshold_markers(True)


def stat(queries, steps, absent):
    named = len(queries) > 1 or any("{{" in legend for legend in queries)
    modes = options.BigValueTextMode
    return (
        _figure(_query(stat_panel.Panel(), queries, instant=True), steps, absent)
        .graph_mode(options.BigValueGraphMode.NONE)
        .color_mode(options.BigValueColorMode.VALUE)
        .text_mode(modes.VALUE_AND_NAME if named else modes.VALUE)
        .decimals(0)
    )


def bars(queries, colour, absent):
    return (
        _figure(_query(bargauge.Panel(), queries, instant=True), {None: colour}, absent)
        .orientation(options.VizOrientation.HORIZONTAL)
        .display_mode(options.BarGaugeDisplayMode.BASIC)
        .min(0)
        .decimals(0)
    )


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
