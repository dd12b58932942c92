// What the judge said: about one conversation, and ranked over many.

import { byId, h, show } from "./dom.js";
import { signalName, tone } from "./marks.js";
import { count, say, signed, term } from "./words.js";

export const causeName = (setup, cause) => (cause === "other" ? say.otherCause : signalName(setup, `agent_${cause}`));

export function verdictBox(verdict, setup) {
  const failure = ({ turn, cause }) => h("span.chip.bad", turn != null && `${say.turnNumber(turn + 1)}: `, causeName(setup, cause));
  const chips = [
    ...verdict.failures.map(failure),
    verdict.wants_person && h("span.chip.bad", term("needs", "handoff_request")),
    verdict.abusive && h("span.chip.bad", term("needs", "abuse")),
    verdict.outcome !== "unknown" && h("span.chip", term("outcomes", verdict.outcome)),
    verdict.topic && h("span.chip", `${say.topic}: `, h("bdi", verdict.topic)),
  ].filter(Boolean);
  return h(
    "div.event.judged",
    h("strong", say.verdict, " ", h(`span.${tone(verdict.attitude)}`, signed(verdict.attitude))),
    verdict.late && h("span.muted", ` ${say.verdictUpTo(verdict.turns)}`),
    verdict.why && h("p", h("bdi", verdict.why)),
    chips.length > 0 && h("p.chips", chips),
  );
}

export function showFindings({ setup, overview: { findings } }) {
  byId("findings-card").hidden = !findings.judged;
  const table = (columns, rows) =>
    h(
      "table.ranking",
      h("thead", h("tr", columns.map((name) => h("th", name)))),
      h("tbody", rows.map(([name, ...counts]) => h("tr", h("td", name), counts.map((n) => h("td", count(n)))))),
    );
  const causes = findings.causes.map(([cause, n]) => [causeName(setup, cause), n]);
  const topics = findings.topics.map(([topic, ...counts]) => [h("bdi", topic), ...counts]);
  show(byId("findings-basis"), say.findingsBasis(count(findings.judged)));
  show(
    byId("findings"),
    causes.length ? table(say.causeColumns, causes) : h("p.muted", say.noCauses),
    topics.length > 0 && table(say.topicColumns, topics),
    !topics.length && setup.text === "phrases" && h("p.note", say.noTopics),
  );
}
