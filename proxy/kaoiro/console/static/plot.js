// Attitude against time or turns. Places are percentages, so a plot fits any box without
// stretching its words. A point is {x: 0 to 1, y: −1 to 1}.

import { h, svg } from "./dom.js";
import { tone } from "./marks.js";

const across = (x) => +(x * 100).toFixed(2);
const down = (y) => +(50 - y * 50).toFixed(2);

export const place = ({ x, y }) => ({ x: `${across(x)}%`, y: `${down(y)}%` });

/** Each run is one line, shaded toward zero in the colour of its side. */
function lines(runs) {
  const trace = (run) => run.map(({ x, y }) => `${across(x)} ${down(y)}`).join("L");
  const area = runs
    .map((run) => `M${across(run[0].x)} 50L${trace(run)}L${across(run.at(-1).x)} 50z`)
    .join("");
  const stretched = (viewBox, y, height) => ({ viewBox, y, height, preserveAspectRatio: "none" });
  return [
    svg("svg.half", stretched("0 0 100 50", 0, "50%"), svg("path.area.good", { d: area })),
    svg("svg.half", stretched("0 50 100 50", "50%", "50%"), svg("path.area.bad", { d: area })),
    svg(
      "svg",
      stretched("0 0 100 100", 0, "100%"),
      svg("path.line", { d: runs.map((run) => `M${trace(run)}`).join("") }),
    ),
  ];
}

function rule(y, look) {
  const height = `${down(y)}%`;
  return svg(`line.${look}`, { x1: 0, x2: "100%", y1: height, y2: height });
}

export function dot(point, radius, title, look = tone(point.y)) {
  const { x, y } = place(point);
  return svg(`circle.dot.${look}`, { cx: x, cy: y, r: radius }, title && svg("title", title));
}

/** `reach` is the attitude at the top edge, by which the caller has already divided. */
export function plot({ label, runs, marks, ticks, reach = 1 }) {
  return h(
    "div.plot",
    svg(
      "svg",
      { role: "img", "aria-label": label },
      [rule(1, "grid"), rule(0, "zero"), rule(-1, "grid")],
      [[1, `+${reach}`], [0, "0"], [-1, `−${reach}`]].map(([y, words]) =>
        svg("text.level", { x: -8, y: `${down(y)}%` }, words),
      ),
      ticks.map(({ x, words, anchor = "middle" }) =>
        svg("text", { x: `${across(x)}%`, y: "100%", dy: 16, "text-anchor": anchor }, words),
      ),
      lines(runs),
      svg("g", marks),
    ),
  );
}

export function sparkline(values) {
  const points = values.map((y, i) => ({ x: values.length > 1 ? i / (values.length - 1) : 1, y }));
  const drawn = points.length > 0 && [lines([points]), dot(points.at(-1), 2.5)];
  return svg("svg.sparkline", { "aria-hidden": true }, rule(0, "zero"), drawn);
}
