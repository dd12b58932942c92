// The headline, and a card for each agent: how users feel, and which way that is moving.

import { byId, h, show } from "./dom.js";
import { gauge } from "./gauge.js";
import { icon, tone } from "./marks.js";
import { dot, plot } from "./plot.js";
import { clock, count, duration, percent, say, signed, term } from "./words.js";

const STEADY = 0.05;
const LONGEST_GAP = 5; // steps without a turn, beyond which the line is broken

export function showAgents({ setup, live }) {
  const { agents, now, waiting: inNeed, taken_over: held } = live;
  const idle = !live.utterances.length && agents.every((agent) => !agent.trend.length);
  const [look, sign, words] = inNeed
    ? ["urgent", "alarm", say.inNeed(inNeed)]
    : idle
      ? ["idle", "wait", say.waiting]
      : ["good", "check", held ? say.noneWaiting : say.noneInNeed];
  byId("headline").className = `headline ${look}`;
  show(byId("headline"), icon(sign), words, held > 0 && h("small", say.beingHelped(held)));
  document.title = inNeed ? `(${inNeed}) kaoiro` : "kaoiro";
  // One scale for all, so that cards can be compared at a glance.
  const reach = agents.some((agent) => agent.trend.some(([, y]) => Math.abs(y) > 0.5)) ? 1 : 0.5;
  show(byId("agents"), agents.map((agent) => card(agent, setup.window, now, reach)));
}

function card(agent, window, now, reach) {
  const figure = (name, value, title) => h("div", { title }, h("dt", name), h("dd", value));
  return h(
    "article.card.agent",
    { "data-key": agent.name },
    h(
      "div.card-head",
      h("h2", agent.name),
      h("span.muted", say.lastSpan(duration(window))),
      agent.waiting > 0 &&
        h("span.badge.bad", { title: say.inNeed(agent.waiting) }, icon("handoff_request"), count(agent.waiting)),
    ),
    gauge(agent.attitude),
    h(
      "div.facts",
      agent.utterances > 0 && movement(agent.change),
      agent.utterances > 0 &&
        h(
          "dl",
          figure(say.engagementPerTurn, percent(agent.engagement), say.engagementHelp),
          figure(say.userTurns, count(agent.utterances)),
        ),
    ),
    agent.trend.length ? trend(agent, now, reach) : h("p.no-trend.muted", say.noTurns(duration(window))),
    unread(agent.unread, window),
  );
}

function unread(counts, window) {
  const causes = Object.entries(counts);
  const total = causes.reduce((sum, [, n]) => sum + n, 0);
  const cause = ([reason, n]) => h("li", { title: reason }, say.unreadCause(term("unreadReasons", reason), n));
  const misconfigured = counts.unknown_protocol || counts.unknown_shape;
  return (
    total > 0 &&
    h(
      "div.notice.unread",
      h("strong", say.unread(total, duration(window))),
      h("ul", causes.map(cause)),
      misconfigured && h("p", say.unreadHelp),
    )
  );
}

function movement(change) {
  if (change == null) return h("p.movement.unknown", say.movements.unknown);
  const look = tone(change, STEADY);
  const way = { good: "up", bad: "down", even: "flat" }[look];
  const words = [icon(way), say.movements[way], " ", h("small", signed(change))];
  return h(`p.movement.${look}`, { title: say.movementHelp }, words);
}

function trend({ trend: steps, span, step }, now, reach) {
  const runs = [];
  const marks = [];
  steps.forEach(([start, attitude, turns], i) => {
    const x = Math.min(1, Math.max(0, 1 - (now - start - step / 2) / span));
    const point = { x, y: attitude / reach };
    if (!i || start - steps[i - 1][0] > LONGEST_GAP * step) runs.push([]);
    runs.at(-1).push(point);
    const title = `${clock(start, { seconds: true })}  ${signed(attitude)}  ${say.turnCount(turns)}`;
    const alone = runs.at(-1).length === 1 && !(steps[i + 1]?.[0] - start <= LONGEST_GAP * step);
    marks.push(dot(point, i === steps.length - 1 ? 4 : alone ? 2.5 : 0.1, title, tone(attitude)));
  });
  const ticks = [
    { x: 0, words: clock(now - span, { dated: false }), anchor: "start" },
    { x: 0.5, words: clock(now - span / 2, { dated: false }) },
    { x: 1, words: say.now, anchor: "end" },
  ];
  return plot({ label: say.trend, runs, marks, ticks, reach });
}
