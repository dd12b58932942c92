// The top bar: whether the page is live, the counteraction switch, language and theme.

import { api } from "./api.js";
import { byId, h, onClick, show } from "./dom.js";
import { preferences } from "./memory.js";
import { failedAction } from "./staff.js";
import { clock, language, say, switchLanguage, translatePage } from "./words.js";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const theme = () => preferences.get("theme") ?? (systemDark.matches ? "dark" : "light");

const WARNING_MS = 5000;

let switchFailedAt = null;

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
    switchFailedAt = await api("counteractions", { method: "PUT", body }).then(() => null, () => performance.now());
    refresh();
  });
}

export function showHeader({ setup, counteractions, live, trouble, locked }) {
  const outage = trouble ? explain(trouble) : live && backgroundOutage(live);
  // Once all is reachable again, the switch shows what every replica does.
  if (!outage && performance.now() - switchFailedAt > WARNING_MS) switchFailedAt = null;
  document.documentElement.dataset.theme = theme();
  show(byId("theme"), theme() === "dark" ? say.toLight : say.toDark);
  show(byId("language"), say.otherLanguage);
  byId("language").lang = language === "ja" ? "en" : "ja";
  byId("live").classList.toggle("stale", Boolean(outage));
  show(byId("live"), !locked && (outage ? say.notLive : live && say.live));
  show(byId("switch"), !locked && counteractions && control(counteractions, setup?.admin ?? true));
  const down = outage && [outage, trouble && live && ` ${say.asOf(clock(live.now, { seconds: true }))}`];
  const notices = (...all) => all.map((words) => words && h("p.notice", words));
  show(byId("notices"), !locked && notices(down, counteractions?.paused && say.pausedNotice, switchFailedAt && say.switchFailed));
  // The panel covers the page, so it says these again.
  show(byId("detail-notices"), notices(down, failedAction()));
}

function backgroundOutage({ store_up: storeUp, history_failure: failure, queued }) {
  return !storeUp ? say.storeDown : failure && `${say.historyDown} ${say.queued(queued)}`;
}

function explain({ status, message, code }) {
  if (status === 503) return code === "history" ? say.historyDown : say.storeDown;
  return status ? say.failed(message) : say.offline;
}

function control({ act, paused }, admin) {
  if (!act && !paused) {
    return h("p.observing", h("span.badge", say.observing), " ", h("span.muted", say.observingHelp));
  }
  if (!admin) return h("p.observing", h("span.badge", `${say.counteractions}: ${paused ? say.off : say.on}`));
  return h(
    "button.switch",
    { type: "button", role: "switch", "aria-checked": !paused },
    say.counteractions,
    h("span.track"),
    h("strong", { "aria-hidden": true }, paused ? say.off : say.on),
  );
}
