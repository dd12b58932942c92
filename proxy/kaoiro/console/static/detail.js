// One conversation, in a panel over the page. The address's fragment says which, so it can be shared.

import { api } from "./api.js";
import { byId, h, onClick, show, svg } from "./dom.js";
import { icon, privacyNote, standing } from "./marks.js";
import { dot, place, plot } from "./plot.js";
import { turnItem, verdictItem } from "./turns.js";
import { percent, say, signed } from "./words.js";

const MOST_TICKS = 10;

const opened = () => location.hash.match(/^#([0-9a-f]+)$/)?.[1];

export function startDetail({ refresh, report }) {
  const dialog = byId("detail");
  window.addEventListener("hashchange", refresh);
  byId("detail-close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    history.replaceState(null, "", location.pathname + location.search);
  });
  onClick(dialog, ".mark-handled", async () => {
    await api(`console/conversations/${opened()}/needs`, { method: "DELETE" }).catch(report);
    byId("detail-close").focus();
    refresh();
  });
}

/** The open conversation: null if none is open, and without turns if it is no longer held. */
export async function fetchDetail() {
  const id = opened();
  if (!id) return null;
  try {
    return await api(`console/conversations/${id}`);
  } catch (error) {
    if (error.status === 404) return { id };
    throw error;
  }
}

export function showDetail({ setup, detail, locked }) {
  const dialog = byId("detail");
  if (locked || !detail || detail.id !== opened()) {
    if (dialog.open && (locked || !opened())) dialog.close();
    return;
  }
  const name = h("code", { title: detail.id }, detail.id.slice(0, 8));
  show(byId("detail-title"), say.conversation, " ", name, " ", h("span.muted", detail.agent));
  show(byId("detail-body"), detail.turns ? body(detail, setup) : h("p.vacant", say.gone));
  if (!dialog.open) {
    dialog.showModal();
    byId("detail-body").scrollTop = 0;
  }
}

function body(detail, setup) {
  const { turns } = detail;
  const { engagement, arm, drifting } = turns.at(-1).outcome;
  const recovered = turns.some(({ outcome }) => outcome.recovered);
  const figure = (name, value) => h("div", h("dt", name), h("dd", value));
  const said = turns.filter((turn) => turn.role === "user" && !turn.affect.foreign);
  const attitude = turns.findLast((turn) => turn.verdict || said.includes(turn))?.outcome.attitude;
  const reaction = (i) => turns.slice(i + 1).find((turn) => !turn.verdict);
  const item = (turn, i) =>
    turn.verdict ? verdictItem(turn, setup) : turnItem(turn, reaction(i)?.role === "user" ? reaction(i) : null, setup);
  return [
    h(
      "div.summary",
      h("span.state", standing({ ...detail, drifting, recovered }), arm === "holdout" && h("span.badge", say.holdout)),
      h(
        "dl",
        figure(say.attitude, attitude == null ? "–" : signed(attitude)),
        figure(say.risk, percent(turns.at(-1).outcome.risk)),
        figure(say.engagement, engagement == null ? "–" : percent(engagement)),
      ),
      detail.needs.length > 0 && h("button.mark-handled.primary", { type: "button" }, say.markHandled),
    ),
    said.length > 0 && curve(said),
    turns[0].index > 0 && h("p.muted", say.earlierGone(turns[0].index)),
    h("ol.turns", turns.map(item)),
    privacyNote(setup),
  ];
}

function curve(said) {
  const points = said.map((turn, i) => ({ x: (i + 0.5) / said.length, y: turn.outcome.attitude }));
  const sign = (name, point, rise) =>
    svg("svg", place(point), svg(`g.flag-${name}`, { transform: `translate(-8 ${rise - 8})` }, sized(name)));
  const marks = said.map(({ index, outcome, decisions }, i) => {
    const away = outcome.attitude > 0.4 ? 18 : -18;
    const signs = [outcome.alarms.length && "alarm", decisions.length && "action"].filter(Boolean);
    return [
      dot(points[i], 4, `${index + 1}: ${signed(outcome.attitude)}`),
      signs.map((name, n) => sign(name, points[i], away * (n + 1))),
    ];
  });
  const every = Math.ceil(said.length / MOST_TICKS);
  const ticks = said.map(({ index }, i) => ({ x: points[i].x, words: index + 1 }));
  return h(
    "figure",
    h(
      "figcaption",
      h("strong", say.curve),
      h("span.flag-alarm", icon("alarm"), say.alarm),
      h("span.flag-action", icon("action"), say.counteraction),
    ),
    plot({ label: say.curve, runs: [points], marks, ticks: ticks.filter((_, i) => i % every === 0) }),
  );
}

// Inside another drawing, an icon takes its size from attributes and not from the style sheet.
function sized(name) {
  const drawn = icon(name);
  for (const side of ["width", "height"]) drawn.setAttribute(side, 16);
  return drawn;
}
