// One turn of a conversation, with its evidence, its signals and what it set off.

import { h } from "./dom.js";
import { emotionNames, icon, marked, quoted, signalChip, signalName, tone } from "./marks.js";
import { verdictBox } from "./verdicts.js";
import { clock, language, percent, say, signed, term } from "./words.js";

const TROUBLED = 0.5;

/** `reaction` is the user's next turn, which settles how much trouble an agent's turn was. */
export function turnItem(turn, reaction, setup) {
  const { outcome, affect } = turn;
  const byUser = turn.role === "user";
  const trouble = byUser ? null : (reaction?.outcome.trouble ?? outcome.trouble);
  const notes = [
    clock(turn.at, { seconds: true }),
    turn.latency >= 0.1 && say.latency(turn.latency.toFixed(1)),
    trouble >= TROUBLED && say.trouble(percent(trouble)),
    affect.foreign && say.foreign,
    !turn.counts && say.uncounted,
  ];
  const chips = [
    ...affect.phrases.filter((found) => !turn.text || found.weight || found.emotions.length).map(evidence),
    ...outcome.signals.map(({ name, phrase }) => signalChip(setup, name, phrase)),
  ];
  return h(
    `li.turn.by-${turn.role}`,
    { "data-key": turn.index },
    h("span.number", turn.index + 1),
    h(
      "div.turn-body",
      h("p.who", h("strong", say.roles[turn.role]), " ", notes.filter(Boolean).join(" · ")),
      words(turn),
      chips.length > 0 && h("p.chips", chips),
      consequences(turn, setup),
    ),
    byUser && !affect.foreign && h(`span.figure.${tone(outcome.attitude)}`, signed(outcome.attitude)),
  );
}

export function verdictItem(entry, setup) {
  return h(
    "li.turn.by-judge",
    { "data-key": `verdict ${entry.at}` },
    h("span.number"),
    h("div.turn-body", verdictBox(entry.verdict, setup), consequences(entry, setup)),
  );
}

function consequences({ outcome, decisions }, setup) {
  return [
    outcome.alarms.map((alarm) => alarmBox(alarm, setup)),
    decisions.map(decisionBox),
    outcome.recovered && h("p.event.recovery", h("strong", icon("check"), say.recoveredHere)),
  ];
}

function words({ text, length, failed, affect }) {
  if (!text) return h("p.withheld", failed ? say.noAnswer : say.hiddenText(length));
  // Masking moves the text, so the phrases are found again rather than kept by place.
  const spans = affect.phrases.flatMap(({ text: phrase, kind, weight }) => {
    const at = text.indexOf(phrase);
    const start = [...text.slice(0, at)].length;
    return at < 0 || kind === "tone" ? [] : [{ start, end: start + [...phrase].length, weight }];
  });
  return h("p.words", marked(text, spans));
}

function evidence({ text, kind, emotions, weight }) {
  const reading = emotionNames(emotions) || term("kinds", kind);
  return h("span.chip", text && quoted(text), reading, weight !== 0 && ` ${signed(weight)}`);
}

function alarmBox({ kind, reasons, tier }, setup) {
  const why = reasons.map((name) => signalName(setup, name)).join(language === "ja" ? "、" : "; ");
  return h("div.event.alarm", h("strong", icon("alarm"), term("needs", kind)), h("span.muted", ` ${term("tiers", tier)}`), h("p", why));
}

function decisionBox({ counteraction: { action, rule, text, upstream }, status }) {
  return h(
    `div.event.decision.${status === "taken" ? "taken" : ""}`,
    h("strong", icon("action"), term("actions", action)),
    h("span.muted", ` ${term("statuses", status)} · ${say.rule(rule)}`),
    h("p", { lang: "ja" }, text || upstream),
  );
}
