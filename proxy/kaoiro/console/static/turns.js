// A conversation's turns, each with its evidence and what it set off, and what came between them.

import { h } from "./dom.js";
import { emotionNames, icon, marked, quoted, signalChip, signalName, tone } from "./marks.js";
import { verdictBox } from "./verdicts.js";
import { clock, language, percent, say, signed, term, writtenIn } from "./words.js";

const TROUBLED = 0.5;

export function timeline({ turns, verdicts, actions, alarms }, setup) {
  const raised = ({ at }, index) => alarms.filter((alarm) => alarm.at === at && (index ?? alarm.turn) === alarm.turn);
  const reaction = (i) => (turns[i + 1]?.role === "user" ? turns[i + 1] : null);
  // A delivered message is a turn, and a review shows on its alarm.
  const listed = actions.filter((action) => !action.delivered && action.action !== "review");
  const reviewer = (alarm) => actions.findLast((action) => action.alarm === alarm.id)?.name;
  const boxes = (found) => found.map((alarm) => alarmBox(alarm, reviewer(alarm), setup));
  const items = [
    ...turns.map((turn, i) => [turn.at, turnItem(turn, reaction(i), boxes(raised(turn, turn.index)), setup)]),
    ...verdicts.map((entry) => [entry.at, verdictItem(entry, boxes(raised(entry)), setup)]),
    ...listed.map((action) => [action.at, actionItem(action)]),
  ];
  return items.toSorted(([a], [b]) => a - b).map(([, item]) => item);
}

/** `reaction` is the user's next turn, which settles how much trouble an agent's turn was. */
function turnItem(turn, reaction, alarms, setup) {
  const { outcome, affect } = turn;
  const byUser = turn.role === "user";
  const trouble = turn.role !== "agent" ? null : (reaction?.outcome.trouble ?? outcome.trouble);
  const notes = [
    clock(turn.at, { seconds: true }),
    turn.latency >= 0.1 && turn.role === "agent" && say.latency(turn.latency.toFixed(1)),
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
    { "data-key": `${turn.index} ${turn.at}` },
    h("span.number", turn.index + 1),
    h(
      "div.turn-body",
      h("p.who", h("strong", say.roles[turn.role], turn.name && [" ", h("bdi", turn.name)]), " ", notes.filter(Boolean).join(" · ")),
      words(turn),
      chips.length > 0 && h("p.chips", chips),
      consequences(turn, alarms),
    ),
    byUser && !affect.foreign && h(`span.figure.${tone(outcome.attitude)}`, signed(outcome.attitude)),
  );
}

function verdictItem(entry, alarms, setup) {
  return h(
    "li.turn.by-judge",
    { "data-key": `verdict ${entry.at}` },
    h("span.number"),
    h("div.turn-body", verdictBox(entry.verdict, setup), consequences(entry, alarms)),
  );
}

function actionItem({ action, name, at, text, rating, obstacle }) {
  const what = [say.staffActions[action] ?? action, rating && ` ${rating} / 5`];
  return h(
    `li.turn.by-desk.${action}`,
    { "data-key": `${action} ${at}` },
    h("span.number"),
    h("div.turn-body", h("p.who", h("strong", what), " ", name && [h("bdi", name), " · "], clock(at, { seconds: true })), text && h("p.words", h("bdi", text)), obstacle && h("p.muted", term("obstacles", obstacle))),
  );
}

function consequences({ outcome, decisions }, alarms) {
  return [
    alarms,
    decisions.map(decisionBox),
    outcome.recovered && h("p.event.recovery", h("strong", icon("check"), say.recoveredHere)),
  ];
}

function words({ text, length, failed, affect }) {
  if (!text) return h("p.withheld", failed ? say.noAnswer : length ? say.hiddenText(length) : say.noWords);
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

function alarmBox({ id, kind, reasons, tier, correct }, reviewer, setup) {
  const why = reasons.map((name) => signalName(setup, name)).join(language === "ja" ? "、" : "; ");
  const answer = (value, words) => h("button", { type: "button", value, "data-alarm": id, "aria-pressed": correct === value }, words);
  return h(
    "div.event.alarm",
    { "data-key": id },
    h("strong", icon("alarm"), term("needs", kind)),
    h("span.muted", ` ${term("tiers", tier)}`),
    h("p", why),
    h(
      "p.review",
      { role: "group", "aria-label": say.wasItRight },
      h("span.muted", say.wasItRight),
      answer(true, say.right),
      answer(false, say.wrong),
      reviewer && h("bdi.muted", reviewer),
    ),
  );
}

function decisionBox({ counteraction: { action, rule, text, upstream }, status }) {
  return h(
    `div.event.decision.${status === "taken" ? "taken" : ""}`,
    h("strong", icon("action"), term("actions", action)),
    h("span.muted", ` ${term("statuses", status)} · ${rule === "(staff)" ? say.fromTheDesk : say.rule(rule)}`),
    h("p", writtenIn(text), text || upstream),
  );
}
