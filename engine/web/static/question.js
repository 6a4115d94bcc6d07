// A card as a question, wherever it is asked.

/** @import { Answer, Card } from "./api.js" */
import { post } from "./api.js";
import { button, consent, fold, h, section } from "./dom.js";
import { plan } from "./effects.js";

/** @param {Card} card */
export function question(card) {
  const program = h("pre", "", card.program);
  return [
    h("p", "", "This needs your approval because ", card.reason, "."),
    card.live && h("p", "notice warn", "This program runs live. Each of its calls is made at once, with no further question."),
    ...plan(card),
    card.program && (card.live ? section("Program", program) : fold("Program", program)),
  ];
}

/**
 * Returns the two buttons. They answer for the calls that this card showed, and no others.
 * @param {Card} card
 * @param {(answer: Answer, yes: boolean) => void} answered
 */
export function verdicts({ id, digest }, answered) {
  /** @param {boolean} yes */
  const answer = async (yes) => answered(await post(`approvals/${id}`, { digest, yes }), yes);
  return [button("danger", "Refuse", () => answer(false)), consent("primary", "Approve", () => answer(true))];
}
