// What the page shows is in its address, so any view can be reloaded, shared or gone back to.

const DAYS_BACK = { today: [0, 1], yesterday: [1, 0], week: [6, 1], month: [29, 1] };
export const RANGES = [...Object.keys(DAYS_BACK), "custom"];
/** The filters that only a link from the overview sets. */
export const DRILLED = ["reason", "cause", "topic", "rating", "alarmed"];

export const chosen = () => Object.fromEntries(new URLSearchParams(location.search));
export const view = () => (chosen().view === "overview" ? "overview" : "desk");
export const range = () => chosen().range ?? (view() === "overview" ? "today" : "");
export const opened = () => location.hash.match(/^#([0-9a-f]+)$/)?.[1];

const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
export const addressOf = (values) => `${location.pathname}?${query(values)}`.replace(/\?$/, "");

export function choose(changes) {
  history.replaceState(null, "", addressOf({ ...chosen(), ...changes }) + location.hash);
}

/** Days begin at the reader's own midnight. */
function midnight(day, later) {
  const moment = day ? new Date(`${day}T00:00`) : new Date();
  moment.setHours(0, 0, 0, 0);
  moment.setDate(moment.getDate() + later);
  return Number.isNaN(moment.getTime()) ? "" : moment.toISOString();
}

/** The query for the API, with the range as two times. */
export function apiQuery(more = {}) {
  const { view: _, range: __, from, to, ...filters } = chosen();
  const days = DAYS_BACK[range()];
  const custom = range() === "custom";
  const since = days ? midnight("", -days[0]) : custom && from && midnight(from, 0);
  const until = days ? midnight("", days[1]) : custom && to && midnight(to, 1);
  return query({ ...filters, since, until, ...more });
}
