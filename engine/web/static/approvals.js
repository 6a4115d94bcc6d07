// The tasks that wait for a person's answer.

/** @import { Answer, Card, View } from "./api.js" */
import { get } from "./api.js";
import { dialog, outcome } from "./dialog.js";
import { button, clock, disc, empty, facts, failure, fill, h, heading, part, sync, toast } from "./dom.js";
import { question, verdicts } from "./question.js";

/**
 * @param {string} wanted the id of the card to bring into view
 * @returns {View}
 */
export function approvals(wanted) {
  const problem = h("div", { hidden: true });
  const list = h("div", "stack");
  const none = empty("shield", "Nothing is waiting for you", "When a connector’s mode asks before a change, the change waits here until you answer.");
  none.hidden = true;
  return {
    element: h("div", "", heading("Approvals", "Nothing here has been changed yet."), h("div", "stack", problem, none, list)),
    async refresh() {
      /** @type {{cards: Card[], problem: string}} */
      const waiting = await get("approvals");
      sync(list, waiting.cards, (card) => card.id, approval);
      fill(problem, failure(waiting.problem)).hidden = !waiting.problem;
      none.hidden = list.hidden = false;
      (waiting.cards.length > 0 ? none : list).hidden = true;
      const card = wanted && document.getElementById(wanted);
      if (card) card.focus({ preventScroll: card === list.firstChild });
      wanted = "";
    },
  };
}

/** @param {Card} card */
function approval(card) {
  const element = h("article", { class: "card approval stop", id: card.id, tabindex: "-1", "aria-label": card.sentence },
    h("header", "pad", disc("accent", "shield"),
      h("div", "grow", h("h2", "", card.sentence), facts(card.app, h("code", "", card.id), `expires at ${clock(card.expires)}`))),
    h("div", "pad stack", ...question(card)),
    h("footer", "", h("span", "grow soft small", card.live ? "Approves this one run." : "Approves these calls, once."), ...verdicts(card, (answer, yes) => {
      element.remove(); // a command ends with its answer, so no refresh may follow
      answered(answer, yes);
    })));
  return element;
}

/**
 * @param {Answer} answer
 * @param {boolean} yes
 */
function answered(answer, yes) {
  part("main").focus({ preventScroll: true });
  if (answer.outcome === (yes ? "done" : "refused") && !answer.caveats) return toast(yes ? "Approved." : "Refused. None of its changes is made.");
  const box = dialog(yes ? "Approved" : "Refused");
  box.show(outcome(answer), [button("primary", "Close", box.close)]);
}
