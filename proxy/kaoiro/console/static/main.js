// Polls the admin port, and draws every view from what it last said.

import { chosen, view } from "./address.js";
import { showAgents } from "./agents.js";
import { api, ApiError } from "./api.js";
import { showChat, startChat } from "./chat.js";
import { showUtterances } from "./circle.js";
import { listPath, showConversations, startConversations } from "./conversations.js";
import { fetchDetail, showDetail, startDetail } from "./detail.js";
import { byId, onSubmit, show } from "./dom.js";
import { showFilters, startFilters } from "./filters.js";
import { showHeader, startHeader } from "./header.js";
import { session } from "./memory.js";
import { overviewPath, showOverview } from "./overview.js";
import { showStaff, startStaff } from "./staff.js";
import { showTrial, startTrial } from "./trial.js";
import { say } from "./words.js";

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 10_000; // a tab in the background still counts in its title
const COSTLY_MS = 5000; // a search or an overview is asked for less often

const state = { setup: null, live: null, list: null, overview: null, counteractions: null, detail: null, trouble: null, locked: false };
let timer;
let round = 0;
let costly = { path: null, at: 0 };

function redraw() {
  const main = document.querySelector("main");
  const ready = state.live && !state.locked;
  main.hidden = byId("tabs").hidden = !ready;
  main.classList.toggle("stale", Boolean(state.trouble));
  byId("sign-in").hidden = !state.locked;
  show(byId("token-error"), state.locked && session.get("token") && say.tokenWrong);
  if (ready) showStaff(state);
  showHeader(state);
  showDetail(state);
  if (!ready) return;
  const onDesk = view() === "desk";
  byId("desk").hidden = byId("agents").hidden = !onDesk;
  byId("overview").hidden = onDesk;
  showAgents(state);
  showFilters(state);
  if (!onDesk) return showOverview(state);
  showConversations(state);
  showUtterances(state);
  showTrial();
  byId("chat").hidden = !state.setup.chat;
  showChat();
}

/** The list or the overview. A filter that the server refuses is no outage. */
async function fetchView(polling) {
  const [name, path] = view() === "desk" ? ["list", listPath()] : ["overview", overviewPath()];
  const isCostly = name === "overview" || chosen().q;
  if (polling && isCostly && path === costly.path && performance.now() - costly.at < COSTLY_MS) return {};
  const found = await api(path).catch((error) => (error.status === 400 ? { error: error.message } : Promise.reject(error)));
  costly = { path, at: performance.now() };
  return { [name]: found };
}

async function load(polling) {
  clearTimeout(timer);
  const mine = ++round;
  const fresh = { trouble: null };
  try {
    // The switch comes first and alone: it must work while the store is down.
    fresh.counteractions = await api("counteractions");
    // After an outage the server may have restarted with other settings.
    if (!state.setup || state.trouble) fresh.setup = await api("console/setup");
    const [live, detail, viewed] = await Promise.all([api("console/live"), fetchDetail(), fetchView(polling)]);
    Object.assign(fresh, { live, detail }, viewed);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fresh.trouble = error;
  }
  if (mine !== round) return;
  const wasLocked = state.locked;
  Object.assign(state, fresh, { locked: fresh.trouble?.status === 401 });
  if (!state.locked) timer = setTimeout(() => load(true), document.hidden ? HIDDEN_POLL_MS : POLL_MS);
  redraw();
  if (state.locked && !wasLocked) byId("token").focus();
}

const refresh = () => load(false);

for (const start of [startHeader, startFilters, startConversations, startDetail, startStaff, startTrial, startChat]) {
  start({ redraw, refresh });
}
onSubmit(byId("sign-in"), () => {
  session.set("token", byId("token").value.trim());
  byId("token").value = "";
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || state.locked || refresh());
redraw();
refresh();
