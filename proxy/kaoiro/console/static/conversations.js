// The list of conversations, highest risk first.

import { byId, h, onClick, show } from "./dom.js";
import { privacyNote, quoted, signalName, standing, tone } from "./marks.js";
import { sparkline } from "./plot.js";
import { ago, count, duration, language, say, signed } from "./words.js";

const FEW = 10;
const STILL_MS = 1200;

let expanded = false;
let pointedAt = -Infinity;

export function startConversations({ redraw, refresh }) {
  const list = byId("conversations");
  list.addEventListener("pointermove", () => (pointedAt = performance.now()));
  list.addEventListener("pointerleave", () => (pointedAt = -Infinity));
  onClick(list, "button", () => {
    expanded = !expanded;
    pointedAt = -Infinity;
    redraw();
  });
  byId("filter").addEventListener("change", refresh);
}

export const chosenAgent = () => byId("filter").value;

export function showConversations({ setup, overview }) {
  const { agents, conversations, held, now } = overview;
  const several = agents.length > 1;
  byId("filter").hidden = !several;
  const option = (value, words) => h("option", { value, "data-key": value }, words);
  show(byId("filter"), option("", say.allAgents), agents.map(({ name }) => option(name, name)));
  // Rows must not slide away under a pointer that is reaching for one.
  if (performance.now() - pointedAt < STILL_MS) return;
  if (!conversations.length) {
    const help = h("p", say.noConversationsHelp(duration(setup.kept)));
    show(byId("conversations"), h("div.vacant", h("strong", say.noConversations), help));
    return;
  }
  const shown = expanded ? conversations : conversations.slice(0, FEW);
  const more = conversations.length - FEW;
  show(
    byId("conversations"),
    h("ol.rows", shown.map((found) => row(found, setup, now, several))),
    more > 0 &&
      h(
        "div.more",
        h("span.muted", say.heldOf(shown.length, count(held))),
        h("button.quiet", { type: "button" }, expanded ? say.showFewer : say.showMore(more)),
      ),
    privacyNote(setup),
  );
}

function row(found, setup, now, several) {
  const { attitude } = found;
  const signals = found.signals.slice(0, language === "ja" ? 3 : 2).map((name) => signalName(setup, name));
  const about = [several && found.agent, found.judged && say.tiers.judge, signals.join(language === "ja" ? "、" : ", ")];
  const said = found.text
    ? h("bdi", { lang: "ja" }, found.text)
    : found.phrases.length
      ? found.phrases.map(quoted)
      : h("span.muted", say.noPhrases);
  return h(
    "li",
    { "data-key": found.id },
    h(
      `a.row.${found.needs.length ? "in-need" : ""}`,
      { href: `#${found.id}` },
      h("span.state", standing({ ...found, needs: found.needs.slice(0, 1) })),
      h("span.said", said),
      h("span.about", [...about, say.turnCount(found.turns)].filter(Boolean).join(" · ")),
      sparkline(found.curve),
      h(`span.figure.${tone(attitude ?? 0)}`, attitude == null ? "–" : signed(attitude)),
      h("span.when", ago(now - found.at)),
    ),
  );
}
