// The small signs that several views share. Each has a shape or a word as well as a colour.

import { h, svg } from "./dom.js";
import { language, say, term, writtenIn } from "./words.js";

const ICONS = {
  alarm: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  handoff_request: "M8 2.5a2.6 2.6 0 1 0 .01 0M2.5 14c.3-5.3 10.7-5.3 11 0",
  abuse: "M8 2a6 6 0 1 0 .01 0M3.8 3.8l8.4 8.4",
  drift: "M2 4l4.5 4.5 2.5-2 5 5.5M14 8v4h-4",
  check: "M3 8.5l3.5 3.5 6.5-7.5",
  action: "M8 2l6 6-6 6-6-6z",
  wait: "M8 2a6 6 0 1 0 .01 0M8 5v3l2 2",
  up: "M3.5 12.5l9-9M6 3.5h6.5v6.5",
  down: "M3.5 3.5l9 9M6 12.5h6.5v-6.5",
  flat: "M2 8h12M10 4l4 4-4 4",
};
const AT_RISK = 0.5;

export function icon(name) {
  const path = svg("path", { d: ICONS[name] ?? ICONS.alarm });
  return svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, path);
}

/** The class that colours a signed figure. */
export function tone(value, deadband = 0.1) {
  return Number(Math.abs(value).toFixed(2)) < deadband ? "even" : value < 0 ? "bad" : "good";
}

export function mood(attitude) {
  const strong = Math.abs(attitude) >= 0.35;
  const names = { even: "even", bad: strong ? "bad" : "poor", good: strong ? "good" : "fair" };
  return say.moods[names[tone(attitude)]];
}

export function standing({ state, needs, risk, drifting, recovered, taken_over_by: holder }) {
  const need = (kind) =>
    h(`span.badge.${kind === "drift" ? "bad" : "urgent"}`, icon(kind), term("needs", kind));
  if (state === "taken_over") return h("span.badge.held", icon("handoff_request"), h("bdi", say.heldBy(holder)));
  if (state === "handled") return h("span.badge.good", icon("check"), say.states.handled);
  if (needs.length) return needs.map(need);
  if (drifting) return h("span.badge", icon("drift"), say.notRecovered);
  if (risk >= AT_RISK) return h("span.badge.warning", icon("alarm"), say.atRisk);
  if (recovered) return h("span.badge.good", icon("check"), say.recovered);
  return h("span.badge", say.states.calm);
}

export const signalName = (setup, name) => setup.signals[name]?.[language] ?? name;

export const causeName = (setup, cause) => (cause === "other" ? say.otherCause : signalName(setup, `agent_${cause}`));

export function signalChip(setup, name, phrase) {
  const good = setup.signals[name]?.good;
  const words = [good ? "+ " : "− ", signalName(setup, name), phrase && [" ", quoted(phrase)]];
  return h(`span.chip.${good ? "good" : "bad"}`, words);
}

export function quoted(phrase) {
  const attributes = writtenIn(phrase);
  return h("bdi", attributes, attributes.lang === "ja" ? `「${phrase}」` : ` “${phrase}” `);
}
export const emotionNames = (emotions) =>
  emotions.map((emotion) => term("emotions", emotion)).join(language === "ja" ? "・" : ", ");

/** The text with each {start, end, weight} marked. Places count code points, as the server's do. */
export function marked(text, spans) {
  const letters = [...text];
  const pieces = [];
  let done = 0;
  const weightiestFirst = (a, b) => a.start - b.start || Math.abs(b.weight) - Math.abs(a.weight);
  for (const { start, end, weight } of spans.toSorted(weightiestFirst)) {
    if (start < done || end <= start) continue;
    pieces.push(letters.slice(done, start).join(""));
    pieces.push(h(`mark.${tone(weight, 0.001)}`, letters.slice(start, end).join("")));
    done = end;
  }
  return h("bdi", writtenIn(text), pieces, letters.slice(done).join(""));
}

export function privacyNote(setup) {
  const note = say.privacy[setup.text];
  return note && h("p.note", withFlags(note));
}

export const withFlags = (words) =>
  words.split(/(--text \w+|--\w+)/).map((piece, i) => (i % 2 ? h("code", piece) : piece));
