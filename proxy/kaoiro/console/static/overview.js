// The figures of a period. Each links to the conversations behind it.

import { addressOf, apiQuery, chosen, range } from "./address.js";
import { byId, h, show } from "./dom.js";
import { causeName, signalName, tone, withFlags } from "./marks.js";
import { count, duration, percent, say, signed } from "./words.js";

export const overviewPath = () => `overview?${apiQuery()}`;

function link(filters, ...words) {
  const href = addressOf({ ...chosen(), view: "", range: range(), ...filters });
  return h("a", { href, "data-view": "" }, words);
}

const between = (interval, write) => interval && say.between(...interval.map(write));
const attitude = (value) => (value == null ? "–" : h(`span.${tone(value)}`, signed(value)));
const stat = (name, value, note) => h("div.card.stat", h("dt", name), h("dd", value), note && h("dd.muted", note));

function table(title, columns, rows, ...notes) {
  const cells = (row) => h("tr", row.map((cell) => h("td", cell)));
  return h(
    "section.card",
    { "data-key": title },
    h("div.card-head", h("h2", title)),
    rows.length > 0 &&
      h("table.ranking", h("thead", h("tr", columns.map((name) => h("th", { scope: "col" }, name)))), h("tbody", rows.map(cells))),
    notes.map((note) => note && h("p.note", withFlags(note))),
  );
}

export function showOverview({ setup, live, overview }) {
  if (!overview) return;
  if (overview.error) return show(byId("overview"), h("p.card.vacant.error", say.failed(overview.error)));
  const { conversations, alarms, alarmed, waiting, reviews, ratings, first_response: response } = overview;
  const { reasons, causes, topics, versions } = overview;
  const reviewed = reviews.right + reviews.wrong;
  const ranked = (filter, rows, name) => rows.map((row) => [link({ [filter]: row.name }, name(setup, row.name)), count(row.conversations)]);
  const figure = (value, interval) => [value, interval && h("small.muted", interval)];
  show(
    byId("overview"),
    h(
      "dl.stats",
      stat(say.conversations, link({}, count(conversations))),
      stat(say.alarms, link({ alarmed: "true" }, count(alarms)), say.inConversations(alarmed)),
      stat(say.stillWaiting, link({ state: "waiting" }, count(waiting))),
      stat(say.firstResponse, response.conversations ? duration(response.median_seconds) : "–", say.medianOf(response.conversations)),
      stat(say.attitudePerConversation, attitude(overview.attitude), between(overview.attitude_interval, signed)),
      stat(say.alarmsRight, reviewed ? percent(reviews.share_right) : "–", reviewed ? `${say.rightOf(reviews.right, reviewed)} · ${between(reviews.interval, percent)}` : say.noReviews),
    ),
    h(
      "div.rankings",
      table(say.topReasons, [say.reason, say.conversations], ranked("reason", reasons, signalName), !reasons.length && say.noAlarms),
      table(
        say.topTopics,
        [say.topic, say.conversations, say.withAlarm],
        topics.map((row) => [link({ topic: row.name }, h("bdi", row.name)), count(row.conversations), count(row.alarmed)]),
        !topics.length && say.topicsNeedJudge,
        !topics.length && setup.text === "phrases" && say.noTopics,
      ),
      causes.length > 0 && table(say.topCauses, [say.cause, say.conversations], ranked("cause", causes, causeName)),
      table(
        say.versions,
        [say.version, say.conversations, say.attitudePerConversation, say.withAlarm],
        versions.map((row) => [
          link({ agent: row.agent, version: row.version }, h("bdi", row.version), live.agents.length > 1 && ` (${row.agent})`),
          count(row.conversations),
          figure(attitude(row.attitude), between(row.attitude_interval, signed)),
          figure(percent(row.alarmed / row.conversations), between(row.alarmed_interval, percent)),
        ]),
        versions.length ? say.versionsHelp : say.noVersions,
      ),
      table(
        say.ratings,
        [say.rating, say.conversations, say.attitudePerConversation],
        ratings.conversations ? ratings.by_rating.toReversed().map((row) => [link({ rating: row.rating }, `${row.rating} / 5`), count(row.conversations), attitude(row.attitude)]) : [],
        !ratings.conversations ? say.noRatings : ratings.spearman == null ? say.fewRatings : say.spearman(signed(ratings.spearman), ratings.conversations),
      ),
    ),
    !setup.lasting && h("p.note", withFlags(say.inMemory(setup.kept && duration(setup.kept)))),
  );
}
