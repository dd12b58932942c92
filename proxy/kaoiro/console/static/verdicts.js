// What the judge said about one conversation.

import { h } from "./dom.js";
import { causeName, tone } from "./marks.js";
import { say, signed, term } from "./words.js";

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
