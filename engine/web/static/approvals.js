// The tasks that wait for a person's answer.

/** @import { Card, Outcome, View } from "./api.js" */
import { get } from "./api.js";
/** @import { Dialog } from "./dialog.js" */
import { dialog } from "./dialog.js";
import { clock, disc, empty, facts, failure, fill, h, heading, part, sync, toast } from "./dom.js";
import { question, verdicts } from "./question.js";
import { conclude, progress } from "./task.js";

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
    h("footer", "", h("span", "grow soft small", card.live ? "Approves this one run." : "Approves these calls, once."), ...verdicts(card, async (answering, yes) => {
      const box = yes ? await whileApplied(card, answering) : undefined;
      const outcome = await answering;
      element.remove(); // a command ends with its answer, so no refresh may follow
      answered(outcome, yes, box);
    })));
  return element;
}

/**
 * Shows how far an approved task has got, if it takes a while, and returns the dialog for that.
 * @param {Card} card
 * @param {Promise<Outcome>} answering
 */
async function whileApplied(card, answering) {
  const ended = answering.then(() => true, () => true);
  const endsSoon = () => Promise.race([ended, new Promise((resume) => setTimeout(resume, 400, false))]);
  if (await endsSoon()) return undefined;
  const box = dialog(card.sentence);
  const meter = progress();
  box.show([h("p", "soft", "You approved it."), ...meter.elements], []);
  answering.catch(box.close);
  do await get(`approvals/${card.id}/progress`).then(meter.update, () => {}); // the answer tells of a process that has ended
  while (!(await endsSoon()));
  return box;
}

/**
 * @param {Outcome} outcome
 * @param {boolean} yes
 * @param {Dialog} [box]
 */
function answered(outcome, yes, box) {
  if (outcome.kind !== (yes ? "done" : "refused")) return conclude(box?.element.open ? box : dialog(""), "Apply", outcome);
  box?.close();
  part("main").focus({ preventScroll: true });
  toast(yes ? `Approved. ${outcome.sentence}.` : "Refused. None of its changes is made.");
}
