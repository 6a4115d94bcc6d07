// Dialogs, and the one that follows a task from its preview to its answer.

/** @import { Answer, Job } from "./api.js" */
/** @import { Child, Tone } from "./dom.js" */
import { get, post } from "./api.js";
import { button, failure, fill, h, part, toast } from "./dom.js";
import { plan } from "./effects.js";
import { question, verdicts } from "./question.js";

/** @typedef {{element: HTMLDialogElement, close: () => void, show: (body: Child[], buttons: Child[]) => void}} Dialog */

/**
 * Opens a modal dialog. Focus goes to its first input, or else to its text,
 * and never to a button: a stray Enter must not change anything.
 * @param {string} title
 * @returns {Dialog}
 */
export function dialog(title) {
  const body = h("div", { class: "pad stack", tabindex: "-1" });
  const footer = h("footer");
  const element = h("dialog", { "aria-label": title }, h("h2", "", title), body, footer);
  const row = document.activeElement?.closest(".item");
  const rowId = row?.id;
  element.addEventListener("close", () => {
    element.remove();
    // The button that opened it is gone if its row was drawn again meanwhile.
    if (document.activeElement === document.body) (document.getElementById(rowId ?? "")?.querySelector("summary") ?? part("main")).focus();
  });
  document.body.append(element);
  element.showModal();
  return {
    element,
    close: () => element.close(),
    show(children, buttons) {
      fill(body, ...children);
      fill(footer, ...buttons);
      /** @type {HTMLElement} */ (body.querySelector("input, select, textarea") ?? body).focus();
    },
  };
}

/**
 * Starts a task and shows its progress, its question if a mode asks one, and
 * its answer. A plan is shown with a button that applies it.
 * @param {Dialog} box
 * @param {string} verb the label of that button
 * @param {Promise<Job>} started
 */
export async function follow(box, verb, started) {
  box.element.classList.remove("narrow");
  try {
    const answer = await watch(box, started);
    const preview = answer.plan;
    if (!preview && !box.element.open) return toast(answer.text.split("\n")[0] ?? "");
    if (!preview) return box.show(outcome(answer), [button("primary", "Close", box.close)]);
    box.show([h("p", "soft", "Nothing has changed yet. This is what will be done:"), ...plan(preview)], [
      button("", "Cancel", box.close),
      button("primary", verb, () => follow(box, verb, post(`plans/${answer.id}/apply`))),
    ]);
  } catch (error) {
    box.show([failure(error)], [button("", "Close", box.close)]);
  }
}

/**
 * @param {Dialog} box
 * @param {Promise<Job>} started
 * @returns {Promise<Answer>}
 */
async function watch(box, started) {
  const bar = h("progress", { "aria-label": "Progress" });
  const stop = button("", "Stop and put back", async () => post(`jobs/${(await started).job}/cancel`));
  const working = () => box.show([h("p", "soft", "Working…"), bar], [stop]);
  working();
  let job = await started;
  for (let asked = ""; !job.answer; job = await get(`jobs/${job.job}`)) {
    if (job.total > 0) Object.assign(bar, { max: job.total, value: job.done });
    const asks = job.card ? job.card.id + job.card.digest : "";
    if (asks === asked) continue;
    asked = asks;
    if (job.card) box.show(question(job.card), verdicts(job.card, () => {}));
    else working();
  }
  return job.answer;
}

/** @type {Record<string, [Tone, string]>} */
const outcomes = {
  done: ["good", "Done"],
  caveats: ["warn", "Done, with a warning"],
  partial: ["warn", "Done in part"],
  refused: ["warn", "Refused"],
  "nothing-to-undo": ["plain", "Nothing to undo"],
};

/** @param {Answer} answer */
export function outcome(answer) {
  const [tone, words] = outcomes[answer.caveats ? "caveats" : answer.outcome] ?? ["bad", "Stopped"];
  return [h("p", { class: `notice ${tone}`, role: "status" }, h("strong", "", words)), h("pre", "", answer.text)];
}
