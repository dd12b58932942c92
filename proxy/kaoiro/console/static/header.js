// The top bar: whether the page is live, the counteraction switch, language and theme.

import { api } from "./api.js";
import { byId, h, onClick, show } from "./dom.js";
import { preferences } from "./memory.js";
import { clock, language, say, switchLanguage, translatePage } from "./words.js";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const theme = () => preferences.get("theme") ?? (systemDark.matches ? "dark" : "light");

let switchFailed = false;

export function startHeader({ redraw, refresh }) {
  translatePage();
  byId("language").addEventListener("click", () => {
    switchLanguage();
    translatePage();
    redraw();
  });
  byId("theme").addEventListener("click", () => {
    preferences.set("theme", theme() === "dark" ? "light" : "dark");
    redraw();
  });
  systemDark.addEventListener("change", redraw);
  onClick(byId("switch"), "button", async (button) => {
    const body = { paused: button.getAttribute("aria-checked") === "true" };
    switchFailed = await api("counteractions", { method: "PUT", body }).then(() => false, () => true);
    refresh();
  });
}

export function showHeader({ counteractions, overview, trouble, locked }) {
  document.documentElement.dataset.theme = theme();
  show(byId("theme"), theme() === "dark" ? say.toLight : say.toDark);
  show(byId("language"), say.otherLanguage);
  byId("language").lang = language === "ja" ? "en" : "ja";
  byId("live").classList.toggle("stale", Boolean(trouble));
  show(byId("live"), !locked && (trouble ? say.notLive : overview && say.live));
  show(byId("switch"), !locked && counteractions && control(counteractions));
  const notices = [
    trouble && [explain(trouble), overview && ` ${say.asOf(clock(overview.now, { seconds: true }))}`],
    counteractions?.paused && say.pausedNotice,
    switchFailed && say.switchFailed,
  ];
  show(byId("notices"), !locked && notices.map((words) => words && h("p.notice", words)));
}

function explain({ status, message }) {
  if (status === 503) return say.storeDown;
  return status ? say.failed(message) : say.offline;
}

function control({ act, paused }) {
  if (!act && !paused) {
    return h("p.observing", h("span.badge", say.observing), " ", h("span.muted", say.observingHelp));
  }
  return h(
    "button.switch",
    { type: "button", role: "switch", "aria-checked": !paused },
    say.counteractions,
    h("span.track"),
    h("strong", { "aria-hidden": true }, paused ? say.off : say.on),
  );
}
