// An attitude from −1 to +1 as a needle. With no data there is no needle, and the dial is dashed.

import { h, svg } from "./dom.js";
import { mood, tone } from "./marks.js";
import { say, signed } from "./words.js";

const RADIUS = 62;
const BANDS = [
  [-1, -0.35, "bad"],
  [-0.35, -0.1, "bad.faint"],
  [-0.1, 0.1, "even.faint"],
  [0.1, 0.35, "good.faint"],
  [0.35, 1, "good"],
];

function point(value) {
  const angle = (value * Math.PI) / 2;
  return `${RADIUS * Math.sin(angle)} ${-RADIUS * Math.cos(angle)}`;
}

const arc = (from, to) => ({ d: `M${point(from)}A${RADIUS} ${RADIUS} 0 0 1 ${point(to)}` });

export function gauge(attitude) {
  const known = attitude != null;
  const dial = known
    ? [
        BANDS.map(([from, to, look]) => svg(`path.band.${look}`, arc(from + 0.01, to - 0.01))),
        svg(
          "g.needle",
          { style: { transform: `rotate(${attitude * 90}deg)` } },
          svg("path", { d: "M-3.5 0L0-58L3.5 0z" }),
          svg("circle", { r: 5.5 }),
        ),
      ]
    : svg("path.empty", arc(-1, 1));
  return h(
    "div.gauge",
    svg(
      "svg",
      { viewBox: "-74 -70 148 86", "aria-hidden": true },
      dial,
      svg("text", { x: -RADIUS, y: 14 }, "−1"),
      svg("text", { x: RADIUS, y: 14 }, "+1"),
    ),
    known
      ? h(`p.reading.${tone(attitude)}`, h("strong", signed(attitude)), " ", h("span", mood(attitude)))
      : h("p.reading.none", h("span", say.noData)),
  );
}
