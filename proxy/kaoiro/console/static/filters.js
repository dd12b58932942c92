// The two tabs, and the search and filters that the list and the overview share.

import { addressOf, choose, chosen, DRILLED, range, RANGES, view } from "./address.js";
import { byId, h, onClick, onSubmit, show } from "./dom.js";
import { causeName, signalName } from "./marks.js";
import { say } from "./words.js";

const TYPING_MS = 300;

export function startFilters({ refresh, redraw }) {
  const form = byId("filters");
  let timer;
  const changed = () => (redraw(), refresh());
  form.addEventListener("input", ({ target, isComposing }) => {
    clearTimeout(timer);
    choose({ [target.name]: target.value });
    if (!isComposing) timer = setTimeout(changed, target.tagName === "SELECT" ? 0 : TYPING_MS);
  });
  form.addEventListener("compositionend", () => (timer = setTimeout(changed, TYPING_MS)));
  onSubmit(form, changed);
  onClick(byId("drilled"), "button", (button) => (choose({ [button.value]: "" }), changed()));
  onClick(document.body, "a[data-view]", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    changed();
    if (!link.closest("nav")) byId("conversations-title").focus();
  });
  window.addEventListener("popstate", changed);
}

export function showFilters({ setup, live }) {
  const values = { ...chosen(), range: range() };
  const onDesk = view() === "desk";
  const tab = (name) =>
    h(
      "a",
      { href: addressOf({ view: name === "overview" && name, agent: values.agent }), "data-view": "", "aria-current": view() === name ? "page" : null },
      say.views[name],
    );
  show(byId("tabs"), tab("desk"), tab("overview"));

  const { q, state, agent, range: ranges, from, to } = byId("filters").elements;
  const option = (value, words) => h("option", { value, "data-key": value }, words);
  const agents = new Set([...live.agents.map(({ name }) => name), values.agent].filter(Boolean));
  show(state, option("", say.allStates), Object.entries(say.states).map(([name, words]) => option(name, words)));
  show(agent, option("", say.allAgents), [...agents].map((name) => option(name, name)));
  show(ranges, onDesk && option("", say.anyTime), RANGES.map((name) => option(name, say.ranges[name])));
  q.placeholder = setup.text === "phrases" ? say.searchIds : say.searchWords;
  q.hidden = state.hidden = !onDesk;
  agent.hidden = agents.size < 2 && !values.agent;
  from.hidden = to.hidden = values.range !== "custom";
  for (const field of byId("filters").elements) {
    const value = values[field.name] ?? "";
    if (field.name && field.value !== value && (field.tagName === "SELECT" || field !== document.activeElement)) {
      field.value = value;
    }
  }

  const names = { reason: signalName, cause: causeName, alarmed: () => "" };
  const chip = (name) =>
    h(
      "button.chip",
      { type: "button", value: name, title: say.removeFilter },
      h("bdi", say.drilled[name](names[name] ? names[name](setup, values[name]) : values[name])),
      h("span", { "aria-hidden": true }, " ×"),
    );
  show(byId("drilled"), onDesk && DRILLED.filter((name) => values[name]).map(chip));
}
