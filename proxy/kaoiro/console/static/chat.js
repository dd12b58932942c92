// The demo's chat with the sample bot. Each message passes through the real proxy.

import { api } from "./api.js";
import { byId, h, onClick, onSubmit, show } from "./dom.js";
import { gauge } from "./gauge.js";
import { icon } from "./marks.js";
import { say, term, writtenIn } from "./words.js";

const HELD_MS = 60_000; // during a takeover, the answer waits for staff

function newChat() {
  const name = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16).padStart(16, "0");
  return { name: `you-${name}`, id: null, exchanges: [], sending: null, failure: null };
}

let chat = newChat();

export function startChat({ refresh }) {
  const input = byId("chat-text");
  onSubmit(byId("chat-form"), async () => {
    const text = input.value.trim();
    if (!text || chat.sending) return;
    input.value = "";
    if (!(await send(text))) input.value ||= text;
    refresh();
  });
  onClick(byId("chat-log"), "button", (button) => chat.sending || send(button.value).then(refresh));
  byId("chat-reset").addEventListener("click", () => {
    chat = newChat();
    showChat();
    input.focus();
  });
}

async function send(text) {
  const mine = Object.assign(chat, { sending: text, failure: null });
  const messages = mine.exchanges.flatMap(({ said, reply }) => [
    { role: "user", content: said },
    { role: "assistant", content: reply },
  ]);
  messages.push({ role: "user", content: text });
  showNewest();
  try {
    const { reply } = await api("console/chat", { body: { name: mine.name, messages }, patience: HELD_MS });
    const known = await api(`conversations/${mine.name}`).catch(() => null);
    const [turn, answer] = known?.turns.slice(-2) ?? [];
    mine.id = known?.id;
    mine.exchanges.push({ said: text, reply, turn, role: answer?.role });
  } catch (error) {
    mine.failure = error.message;
  }
  mine.sending = null;
  showNewest();
  return !mine.failure;
}

function showNewest() {
  showChat();
  byId("chat-log").scrollTop = byId("chat-log").scrollHeight;
}

const bubble = (role, text) => h(`p.bubble.by-${role}`, writtenIn(text), text);

function exchange({ said, reply, turn, role }) {
  const alarms = turn?.outcome.alarms ?? [];
  const taken = turn?.decisions.filter(({ status }) => status === "taken") ?? [];
  const events = [
    ...alarms.map(({ kind }) => h("span.flag-alarm", icon("alarm"), term("needs", kind))),
    ...taken.map((d) => h("span.flag-action", icon("action"), term("actions", d.counteraction.action))),
  ];
  return [bubble("user", said), events.length > 0 && h("p.happened", events), role === "staff" && h("p.muted", say.roles.staff), bubble("agent", reply)];
}

/** The sample line that comes next in the story. */
function suggestion() {
  const last = say.chatLines.indexOf(chat.exchanges.at(-1)?.said);
  const next = chat.exchanges.length ? (last < 0 ? -1 : last + 1) : 0;
  const value = say.chatLines[next];
  return value && h("button.suggestion", { type: "button", value }, h("span", value));
}

export function showChat() {
  const { exchanges, sending, failure } = chat;
  const latest = exchanges.findLast(({ turn }) => turn && !turn.affect.foreign)?.turn;
  show(
    byId("chat-log"),
    !exchanges.length && !sending && h("p.muted", say.chatHelp),
    exchanges.map(exchange),
    sending && bubble("user", sending),
    failure && h("p.error", say.failed(failure)),
    suggestion(),
  );
  show(
    byId("chat-gauge"),
    h("p.muted", say.yourAttitude),
    gauge(latest?.outcome.attitude),
    latest && h("a", { href: `#${chat.id}` }, say.details),
  );
}
