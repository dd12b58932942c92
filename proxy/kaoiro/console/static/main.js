// Polls the admin port, and draws every view from what it last said.

import { showAgents } from "./agents.js";
import { api, ApiError } from "./api.js";
import { showChat, startChat } from "./chat.js";
import { showUtterances } from "./circle.js";
import { chosenAgent, showConversations, startConversations } from "./conversations.js";
import { fetchDetail, showDetail, startDetail } from "./detail.js";
import { byId, onSubmit, show } from "./dom.js";
import { showHeader, startHeader } from "./header.js";
import { session } from "./memory.js";
import { showTrial, startTrial } from "./trial.js";
import { showFindings } from "./verdicts.js";
import { say } from "./words.js";

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 10_000; // a tab in the background still counts in its title

const state = { setup: null, overview: null, counteractions: null, detail: null, trouble: null, locked: false };
let timer;
let round = 0;

function redraw() {
  const main = document.querySelector("main");
  const ready = state.overview && !state.locked;
  showHeader(state);
  main.hidden = !ready;
  main.classList.toggle("stale", Boolean(state.trouble));
  byId("sign-in").hidden = !state.locked;
  show(byId("token-error"), state.locked && session.get("token") && say.tokenWrong);
  showDetail(state);
  if (!ready) return;
  showAgents(state);
  showConversations(state);
  showFindings(state);
  showUtterances(state);
  showTrial();
  byId("chat").hidden = !state.setup.chat;
  showChat();
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++round;
  const fresh = { trouble: null };
  try {
    // The switch comes first and alone: it must work while the store is down.
    fresh.counteractions = await api("counteractions");
    // After an outage the server may have restarted with other settings.
    if (!state.setup || state.trouble) fresh.setup = await api("console/setup");
    const query = chosenAgent() && `?${new URLSearchParams({ agent: chosenAgent() })}`;
    [fresh.overview, fresh.detail] = await Promise.all([api(`console/overview${query}`), fetchDetail()]);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fresh.trouble = error;
  }
  if (mine !== round) return;
  Object.assign(state, fresh, { locked: fresh.trouble?.status === 401 });
  if (!state.locked) timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
  redraw();
  if (state.locked) byId("token").focus();
}

function report(error) {
  state.trouble = error;
  redraw();
}

for (const start of [startHeader, startConversations, startDetail, startTrial, startChat]) {
  start({ redraw, refresh, report });
}
onSubmit(byId("sign-in"), () => {
  session.set("token", byId("token").value.trim());
  byId("token").value = "";
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || state.locked || refresh());
redraw();
refresh();
