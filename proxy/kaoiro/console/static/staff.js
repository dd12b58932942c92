// What staff do with the open conversation: take over, answer, hint, hand back, mark and review.

import { api } from "./api.js";
import { byId, h, onClick, onSubmit, show } from "./dom.js";
import { standing, withFlags } from "./marks.js";
import { preferences } from "./memory.js";
import { duration, say } from "./words.js";

const RENEW_MS = 20_000; // typing keeps a takeover alive
const drafts = new Map();

let current = null;
let hinting = false;
let busy = false;
let failure = null;
let renewedAt = 0;

const myName = () => byId("staff-name").value.trim();
const isMine = () => current?.state === "taken_over" && [myName(), "", null].includes(current.taken_over_by);
const draftKey = () => `${current?.id} ${hinting}`;

export function startStaff({ refresh, redraw }) {
  const text = byId("composer-text");

  /** Gives whether it was done. One action at a time, so a double click sends nothing twice. */
  async function act(path, method, body) {
    if (busy) return false;
    failure = myName() ? null : { code: "no_name" };
    if (failure) byId("staff-name").focus();
    else {
      busy = true;
      const asked = current.id;
      const error = await api(path, { method, body: { name: myName(), ...body } }).then(() => null, (e) => e);
      failure = current?.id === asked ? error : null;
      await refresh();
      busy = false;
    }
    redraw();
    return !failure;
  }
  const change = (what, method, body) => act(`conversations/${current.id}/${what}`, method, body);

  byId("staff-name").value = preferences.get("name") ?? "";
  byId("staff-name").addEventListener("input", () => {
    preferences.set("name", myName());
    if (failure?.code === "no_name") failure = null;
    redraw();
  });
  onClick(byId("detail-actions"), "button", async (button) => {
    const [method, what] = button.value.split(" ");
    if (button.getAttribute("aria-disabled") === "true") return;
    if (what === "hint") setHinting(!hinting);
    else if ((await change(what, method)) && what === "takeover") setHinting(false);
    redraw();
    if (!byId("composer").hidden && what !== "handled" && !failure) text.focus();
  });
  onClick(byId("detail-body"), ".review button", (button) =>
    act(`alarms/${button.dataset.alarm}/review`, "POST", { correct: button.value === "true" }),
  );
  onSubmit(byId("composer"), async () => {
    const [key, sent] = [draftKey(), text.value];
    if (!sent.trim() || !(await change(hinting ? "hint" : "messages", "POST", { text: sent }))) return;
    drafts.set(key, (drafts.get(key) ?? "").replace(sent, ""));
    if (key === draftKey()) setHinting(false);
    redraw();
  });
  text.addEventListener("input", () => {
    drafts.set(draftKey(), text.value);
    if (current.taken_over_by === myName() && performance.now() - renewedAt > RENEW_MS) {
      renewedAt = performance.now();
      api(`conversations/${current.id}/takeover`, { body: { name: myName() } }).catch(() => {});
    }
  });
  // Enter alone ends a conversion in a Japanese input method, so it never sends.
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) byId("composer").requestSubmit();
  });
}

function setHinting(on) {
  hinting = on;
  byId("composer-text").value = drafts.get(draftKey()) ?? "";
}

/** The words for the last action that failed, if it did. */
export function failedAction() {
  if (!failure) return null;
  return say.refusals[failure.code] ?? say.obstacles[failure.code] ?? say.notSaved(failure.status ? failure.message : say.noAnswerFromServer);
}

export function showStaff({ setup, detail, live, counteractions }) {
  const changed = detail?.id !== current?.id;
  current = detail;
  if (changed) {
    failure = null;
    setHinting(false);
  }
  byId("detail-foot").hidden = !detail?.turns;
  if (!detail?.turns) return show(byId("detail-state"));
  const { state, takeover, link, continued_as: next } = detail;
  const held = state === "taken_over";
  const obstacle = takeover.obstacle;
  const noHint = !counteractions.act || counteractions.paused || next;
  const button = (look, value, words, more) => h(`button.${look}`, { type: "button", value, ...more }, words);

  show(
    byId("detail-state"),
    h("span.state", standing(detail)),
    state === "waiting" && h("span.muted", say.waited(duration(Math.max(0, live.now - detail.waiting_since)))),
    held && takeover.until && h("span.muted", say.endsIn(duration(Math.max(0, takeover.until - live.now)))),
    link && h("a", { href: link, target: "_blank", rel: "noopener noreferrer" }, say.ownSystem),
    next && h("a", { href: `#${next}` }, say.openNewer),
  );
  show(
    byId("detail-actions"),
    held
      ? button("hand-back", "DELETE takeover", say.handBack)
      : button("take-over.primary", "POST takeover", say.takeOver, obstacle && { "aria-disabled": true, "aria-describedby": "detail-help" }),
    state === "handled" ? button("undo-handled", "DELETE handled", say.undoHandled) : button("mark-handled", "POST handled", say.markHandled),
    button("hint", "POST hint", say.hintTheBot, { "aria-pressed": hinting, "aria-disabled": Boolean(noHint) }),
  );
  const help = [
    obstacle ? say.cannotTakeOver(say.obstacles[obstacle] ?? obstacle) : !takeover.text_readable && say.unreadable,
    hinting ? say.hintHelp : held && (isMine() ? say.channels[takeover.channel] : say.heldByAnother(detail.taken_over_by)),
  ];
  show(byId("detail-help"), help.map((words) => words && h("p.note", withFlags(words))));

  // A reply that was being written stays in sight when the takeover ends.
  const text = byId("composer-text");
  byId("composer").hidden = !(hinting || isMine() || text.value);
  text.maxLength = hinting ? setup.longest.hint : setup.longest.message;
  text.placeholder = hinting ? say.hintInput : say.replyInput;
  text.setAttribute("aria-label", text.placeholder);
  show(byId("composer-send"), hinting ? say.sendHint : say.send);
}
