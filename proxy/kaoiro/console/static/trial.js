// The box that reads one sentence and shows why.

import { api } from "./api.js";
import { byId, h, onSubmit, show } from "./dom.js";
import { emotionNames, marked, tone } from "./marks.js";
import { say, signed, term, writtenIn } from "./words.js";

const TYPING_MS = 250;
const LOOKS = { positive: "good", negative: "bad", neutral: "" };

let result = null;
let asked = 0;

export function startTrial() {
  let timer;
  byId("try-text").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(analyze, TYPING_MS);
  });
  onSubmit(byId("try-form"), analyze);
}

async function analyze() {
  const text = byId("try-text").value;
  const mine = ++asked;
  const answer = text.trim() ? await api("console/analyze", { body: { text } }).catch((e) => e) : null;
  if (mine !== asked) return;
  result = answer;
  showTrial();
}

export function showTrial() {
  const failure = result instanceof Error && h("p.error", say.failed(result.message));
  show(byId("try-result"), failure || (result && reading(result)));
}

function reading({ text, polarity, emotive, emotions, valence, arousal, evidence, foreign, truncated }) {
  if (foreign) return h("p.muted", say.foreign);
  const figures = [
    emotive ? say.emotive : say.notEmotive,
    `${say.valence} ${signed(valence)}`,
    `${say.arousal} ${signed(arousal)}`,
  ];
  return [
    h("p.words", marked(text, evidence.filter(({ kind }) => kind !== "tone"))),
    h(
      "p.verdict",
      h(`span.badge.${LOOKS[polarity]}`, say.polarities[polarity]),
      h("strong", emotionNames(emotions)),
      h("span.muted", figures.join(" · ")),
    ),
    evidence.length
      ? h(
          "table",
          h("thead", h("tr", say.evidenceColumns.map((name) => h("th", { scope: "col" }, name)))),
          h("tbody", evidence.map(row)),
        )
      : h("p.muted", say.noEvidence),
    truncated && h("p.muted", say.truncated),
  ];
}

function row({ text, kind, emotions, shifts, weight }) {
  const how = [term("kinds", kind), ...shifts.map((shift) => term("shifts", shift))].join(" · ");
  return h(
    "tr",
    h("td", text ? h("bdi", writtenIn(text), text) : h("span.muted", say.wholeSentence)),
    h("td", how, emotions.length > 0 && [" → ", h("strong", emotionNames(emotions))]),
    h(`td.figure.${tone(weight, 0.001)}`, weight ? signed(weight) : "–"),
  );
}
