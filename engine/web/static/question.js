// A card as a question, wherever it is asked.

/** @import { Card, Outcome } from "./api.js" */
import { post } from "./api.js";
import { consent, fold, h, notice, section } from "./dom.js";
import { plan } from "./effects.js";

/** @param {Card} card */
export function question(card) {
  const program = h("pre", "", card.program);
  return [
    h("p", "", "This needs your approval because ", card.reason, "."),
    card.live && notice("warn", "This program runs live. Each of its calls is made at once, with no further question."),
    card.ended && notice("warn", h("strong", "", "Its program is no longer running."),
      " Approving makes only these changes, up to its world.commit(). The rest of it will not run. For all of it, refuse and run it again."),
    card.midway && !card.ended && h("p", "soft", "Its program goes on after these changes, and may ask again."),
    ...plan(card),
    card.program && (card.live || card.ended ? section("Program", program) : fold("Program", program)),
  ];
}

/**
 * Returns the two buttons. They answer for the calls that this card showed, and no others.
 * @param {Card} card
 * @param {(answering: Promise<Outcome>, yes: boolean) => Promise<unknown>} wait
 */
export function verdicts({ id, digest, ended }, wait) {
  /** @param {boolean} yes */
  const answer = (yes) => wait(post(`approvals/${id}`, { digest, yes }), yes);
  return [consent("danger", "Refuse", () => answer(false)), consent("primary", ended ? "Approve this part only" : "Approve", () => answer(true))];
}
