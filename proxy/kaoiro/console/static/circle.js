// Recent utterances on Russell's circle: valence across, arousal up.

import { byId, h, show, svg } from "./dom.js";
import { emotionNames, quoted } from "./marks.js";
import { clock, say, writtenIn } from "./words.js";

const RADIUS = 88;
const GRAIN = 8; // utterances this close share one mark
const LISTED = 5;
const LOOKS = { positive: "good", negative: "bad", neutral: "even" };

/** Squeeze the square of valence and arousal into the disc. */
function place({ valence, arousal }) {
  const squeezed = (a, b) => a * Math.sqrt(1 - (b * b) / 2) * (RADIUS - 10);
  return [squeezed(valence, arousal), -squeezed(arousal, valence)];
}

function shape(polarity, size) {
  const look = `mark-shape.${LOOKS[polarity]}`;
  if (polarity !== "negative") return svg(`circle.${look}`, { r: size });
  return svg(`path.${look}`, { d: `M${-1.2 * size} ${-0.8 * size}h${2.4 * size}L0 ${1.3 * size}z` });
}

const swatch = (polarity) =>
  svg("svg.icon", { viewBox: "-8 -8 16 16", "aria-hidden": true }, shape(polarity, 5));

function circle(affects, label) {
  const groups = Map.groupBy(affects, (affect) =>
    [affect.polarity, ...place(affect).map((at) => Math.round(at / GRAIN))].join(),
  );
  const marks = [...groups].map(([key, group]) => {
    const title = [emotionNames(group[0].emotions), `× ${group.length}`].join(" ");
    return svg(
      "g",
      { "data-key": key, transform: `translate(${place(group[0])})` },
      svg("title", title),
      shape(group[0].polarity, Math.min(11, 2.5 + 1.8 * Math.sqrt(group.length))),
    );
  });
  const edge = RADIUS + 6;
  return svg(
    "svg.circle",
    { viewBox: "-108 -108 216 216", role: "img", "aria-label": label },
    svg(`circle.${affects.length ? "disc" : "empty"}`, { r: RADIUS }),
    svg("path.grid", { d: `M${-RADIUS} 0H${RADIUS}M0 ${-RADIUS}V${RADIUS}` }),
    svg("text", { y: -edge }, say.axes.top),
    svg("text", { y: edge + 9 }, say.axes.bottom),
    svg("text.upright", { x: -edge - 4 }, say.axes.left),
    svg("text.upright", { x: edge + 4 }, say.axes.right),
    marks.reverse(),
  );
}

function line({ conversation, index, at, text, affect }) {
  const phrases = affect.phrases.filter((found) => found.text && (found.weight || found.emotions.length));
  const listed = phrases.filter(({ kind }) => kind !== "tone");
  const words = new Set((listed.length ? listed : phrases).map((found) => found.text));
  const said = text ? h("bdi", writtenIn(text), text) : [...words].map(quoted);
  const feeling = emotionNames(affect.emotions) || say.polarities[affect.polarity];
  return h(
    "li",
    { "data-key": `${conversation} ${index}` },
    h(
      "a",
      { href: `#${conversation}` },
      swatch(affect.polarity),
      h("span.said", said),
      h("span.about", `${feeling} · ${clock(at)}`),
    ),
  );
}

export function showUtterances({ live: { utterances } }) {
  const affects = utterances.map(({ affect }) => affect);
  const total = (polarity) => affects.filter((affect) => affect.polarity === polarity).length;
  const legend = Object.keys(LOOKS).map((polarity) =>
    h("span", swatch(polarity), ` ${say.polarities[polarity]} `, h("strong", total(polarity))),
  );
  const felt = utterances.filter(({ affect }) => affect.polarity !== "neutral" || affect.emotions.length);
  show(
    byId("utterances"),
    circle(affects, `${say.utterances}: ${say.russell}`),
    affects.length ? h("ol", felt.slice(0, LISTED).map(line)) : h("p.muted", say.noUtterances),
    affects.length > 0 && h("p.legend.muted", legend),
  );
}
