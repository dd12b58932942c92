// One conversation, in a panel over the page. The address's fragment says which, so it can be shared.

import { opened } from "./address.js";
import { api } from "./api.js";
import { byId, h, onClick, show, svg } from "./dom.js";
import { icon, privacyNote } from "./marks.js";
import { dot, place, plot } from "./plot.js";
import { timeline } from "./turns.js";
import { percent, say, signed, term } from "./words.js";

const MOST_TICKS = 10;
const NEAR_END_PX = 80;
const COPIED_MS = 2500;

let shown = null;
let following = true; // staff want the latest words, unless they have scrolled back to read
let copiedAt = -Infinity;

const linkTo = (id) => `${location.origin}${location.pathname}#${id}`;

export function startDetail({ refresh, redraw }) {
  const dialog = byId("detail");
  const scrolled = byId("detail-body");
  let height = 0;
  scrolled.addEventListener("scroll", () => {
    if (scrolled.clientHeight === height) following = scrolled.scrollHeight - scrolled.scrollTop - height < NEAR_END_PX;
  });
  // The controls below grow, and so does a phone's keyboard.
  new ResizeObserver(() => ((height = scrolled.clientHeight), follow())).observe(scrolled);
  byId("composer").addEventListener("submit", () => ((following = true), follow()));
  window.addEventListener("hashchange", refresh);
  byId("detail-close").addEventListener("click", () => dialog.close());
  // A selection that is dragged out of the panel must not close it.
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    if (opened() === shown && byId("sign-in").hidden) history.replaceState(null, "", location.pathname + location.search);
    if (document.activeElement === document.body || dialog.contains(document.activeElement)) {
      (document.querySelector(`a.row[href="#${shown}"]`) ?? byId("conversations-title")).focus();
    }
    shown = null;
  });
  onClick(dialog, "#copy-link", async () => {
    try {
      await navigator.clipboard.writeText(linkTo(shown));
      copiedAt = performance.now();
      redraw();
    } catch {
      prompt(say.copyLink, linkTo(shown)); // a page without TLS has no clipboard
    }
  });
}

/** The open conversation: null if none is open, and without turns if it is no longer held. */
export async function fetchDetail() {
  const id = opened();
  if (!id) return null;
  try {
    return { ...(await api(`conversations/${id}`)), asked: id };
  } catch (error) {
    if (error.status === 404) return { id, asked: id };
    throw error;
  }
}

export function showDetail({ setup, detail, locked }) {
  const dialog = byId("detail");
  if (locked || !detail || detail.asked !== opened()) {
    if (dialog.open && (locked || !opened())) dialog.close();
    return;
  }
  const scrolled = byId("detail-body");
  following ||= shown !== detail.asked;
  const height = scrolled.scrollHeight;
  const who = detail.user_reference ?? detail.reference;
  const name = who ? h("bdi", who) : [say.conversation, " ", h("code", { title: detail.id }, detail.id.slice(0, 8))];
  show(byId("detail-title"), name, " ", h("span.muted", detail.agent));
  show(byId("copy-link"), performance.now() - copiedAt < COPIED_MS ? say.copied : say.copyLink);
  show(scrolled, detail.turns ? body(detail, setup) : h("p.vacant", say.gone));
  if (!dialog.open) dialog.showModal();
  if (shown !== detail.asked || scrolled.scrollHeight !== height) follow();
  shown = detail.asked;
}

function follow() {
  if (following) byId("detail-body").scrollTop = byId("detail-body").scrollHeight;
}

function body(detail, setup) {
  const { turns, attitude, rating } = detail;
  const { engagement, arm } = turns.at(-1)?.outcome ?? {};
  const figure = (name, value) => h("div", h("dt", name), h("dd", value));
  const fact = (name, value) => value && h("div", h("dt", name), h("dd", h("bdi", value)));
  const said = turns.filter((turn) => turn.role === "user" && !turn.affect.foreign);
  return [
    h(
      "dl.summary",
      figure(say.attitude, attitude == null ? "–" : signed(attitude)),
      figure(say.risk, percent(detail.risk)),
      figure(say.engagement, engagement == null ? "–" : percent(engagement)),
      rating && figure(say.rating, `${rating} / 5`),
    ),
    h(
      "dl.identity",
      fact(say.userId, detail.user_reference),
      fact(say.botsId, detail.reference),
      fact(say.kaoirosId, detail.id),
      fact(say.userLanguage, [...new Set(said.map((turn) => term("languages", turn.language)))].join(" / ")),
      fact(say.version, detail.version),
      fact(say.topic, detail.topic),
      fact(say.arm, arm === "holdout" && say.holdout),
    ),
    said.length > 0 && curve(said),
    privacyNote(setup),
    turns[0]?.index > 0 && h("p.muted", say.earlierGone(turns[0].index)),
    h("ol.turns", timeline(detail, setup)),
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
