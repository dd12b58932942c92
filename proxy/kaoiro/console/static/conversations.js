// The list of conversations, a page at a time. Those who wait come first.

import { apiQuery } from "./address.js";
import { byId, h, onClick, show } from "./dom.js";
import { privacyNote, quoted, signalName, standing, tone, withFlags } from "./marks.js";
import { sparkline } from "./plot.js";
import { ago, duration, language, say, signed, writtenIn } from "./words.js";

const PAGE = 20;
const STILL_MS = 1200;

let cursors = []; // those of the pages after the first, up to the one that is shown
let filters = "";
let pointedAt = -Infinity;

export function startConversations({ refresh }) {
  const list = byId("conversations");
  list.addEventListener("pointermove", () => (pointedAt = performance.now()));
  list.addEventListener("pointerleave", () => (pointedAt = -Infinity));
  onClick(list, "button", (button) => {
    if (button.getAttribute("aria-disabled") === "true" || cursors.includes(button.value)) return;
    if (button.value) cursors.push(button.value);
    else cursors.pop();
    pointedAt = -Infinity;
    refresh();
  });
}

export function listPath() {
  if (filters !== (filters = apiQuery().toString())) cursors = [];
  return `conversations?${apiQuery({ limit: PAGE, cursor: cursors.at(-1) })}`;
}

export function showConversations({ setup, live, list }) {
  // Rows must not slide away under a pointer that is reaching for one.
  if (!list || performance.now() - pointedAt < STILL_MS) return;
  const { conversations, next, error } = list;
  if (error) return show(byId("conversations"), h("p.vacant.error", say.failed(error)));
  if (!conversations.length && !cursors.length) {
    const title = filters ? say.noMatches : say.noConversations;
    const help = filters ? setup.text === "phrases" && say.noWordSearch : say.noConversationsHelp;
    return show(byId("conversations"), h("div.vacant", h("strong", title), help && h("p", withFlags(help))), keeping(setup));
  }
  const turn = (words, value, possible) => h("button.quiet", { type: "button", value, "aria-disabled": !possible }, words);
  show(
    byId("conversations"),
    h("ol.rows", conversations.map((found) => row(found, setup, live))),
    (next || cursors.length > 0) &&
      h("div.more", turn(say.previousPage, "", cursors.length), h("span.muted", say.page(cursors.length + 1)), turn(say.nextPage, next, next)),
    privacyNote(setup),
    keeping(setup),
  );
}

const keeping = ({ lasting, kept }) => !lasting && h("p.note", withFlags(say.inMemory(kept && duration(kept))));

function row(found, setup, { now, agents }) {
  const { attitude, state } = found;
  const signals = found.signals.slice(0, language === "ja" ? 3 : 2).map((name) => signalName(setup, name));
  const about = [
    found.user_reference ?? found.reference ?? found.id.slice(0, 8),
    agents.length > 1 && found.agent,
    found.judged && say.tiers.judge,
    signals.join(language === "ja" ? "、" : ", "),
    found.rating && say.rated(found.rating),
    say.turnCount(found.turn_count),
  ];
  const said = found.text
    ? h("bdi", writtenIn(found.text), found.text)
    : found.phrases.length
      ? found.phrases.map(quoted)
      : h("span.muted", say.noPhrases);
  const waited = state === "waiting" && now - found.waiting_since;
  return h(
    "li",
    { "data-key": found.id },
    h(
      `a.row.${state === "waiting" || found.owes_answer ? "in-need" : ""}`,
      { href: `#${found.id}` },
      h("span.state", standing({ ...found, needs: found.needs.slice(0, 1) })),
      h("span.said", said),
      h("span.about", about.filter(Boolean).map((each, i) => [i > 0 && " · ", h("bdi", each)])),
      sparkline(found.curve),
      h(`span.figure.${tone(attitude ?? 0)}`, attitude == null ? "–" : signed(attitude)),
      h("span.when", waited >= 60 ? say.waited(duration(waited)) : ago(now - found.last_turn_at)),
    ),
  );
}
