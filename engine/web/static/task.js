// The dialog that follows a task: its plan, its question, its progress, and what came of it.

/** @import { Conflict, Ending, Job, Link, Outcome, Progress } from "./api.js" */
/** @import { Dialog } from "./dialog.js" */
/** @import { Child, Tone } from "./dom.js" */
import { get, post } from "./api.js";
import { button, clipped, consent, count, failure, fill, gradually, h, notice, section, toast } from "./dom.js";
import { block, bullets, notes, plan, stays } from "./effects.js";
import { question, verdicts } from "./question.js";

/**
 * Starts a task and follows it to its end. A plan is shown with a button that applies it.
 * @param {Dialog} box
 * @param {string} verb the label of that button
 * @param {Promise<Job>} started
 * @param {(outcome?: Outcome) => Child} [more] gives another button for its end
 */
export async function follow(box, verb, started, more) {
  box.element.classList.remove("narrow");
  try {
    const outcome = await watch(box, started);
    conclude(box, verb, outcome, more?.(outcome));
  } catch (error) {
    box.show([failure(error)], [more?.(), button("", "Close", box.close)]);
  }
}

/**
 * @param {Dialog} box
 * @param {Promise<Job>} started
 * @returns {Promise<Outcome>}
 */
async function watch(box, started) {
  const meter = progress();
  const stop = button("", "Stop and put back", async () => {
    meter.stop();
    box.show(meter.elements, []);
    await post(`jobs/${(await started).job}/cancel`);
  });
  box.show(meter.elements, [stop]);
  let job = await started;
  for (let asked = ""; !job.outcome; job = await get(`jobs/${job.job}`)) {
    meter.update(job.progress);
    const asks = job.card ? job.card.id + job.card.digest : "";
    if (asks === asked) continue;
    asked = asks;
    if (job.card) box.show(question(job.card), verdicts(job.card, (answering) => answering));
    else box.show(meter.elements, [stop]);
  }
  return job.outcome;
}

/** Builds a bar, with a line that says what a task is doing and for how long. */
export function progress() {
  const began = Date.now();
  const stage = h("span", { role: "status" }, "Reading…");
  const time = h("span", "soft small");
  const bar = h("progress", { "aria-label": "Progress" });
  let stopping = false;
  /** @param {Progress} now */
  function update({ made, total, puttingBack }) {
    const text = stageOf({ made, total, puttingBack }, stopping);
    if (stage.textContent !== text) fill(stage, text);
    const seconds = Math.floor((Date.now() - began) / 1000);
    fill(time, seconds > 1 && `${seconds} s`);
    if (total > 0) Object.assign(bar, { max: total, value: made });
    else bar.removeAttribute("value");
  }
  function stop() {
    stopping = true;
    update({ made: 0, total: 0, puttingBack: false });
  }
  return { elements: [h("p", "row", h("span", "grow", stage), time), bar], update, stop };
}

/**
 * @param {Progress} progress
 * @param {boolean} stopping
 */
function stageOf({ made, total, puttingBack }, stopping) {
  const calls = `${made.toLocaleString("en")} of ${count(total, "call")}`;
  if (puttingBack) return total > 0 ? `Putting back: ${calls} made` : "Putting back: reading what was changed…";
  if (stopping) return "Stopping: waiting for the call that is under way…";
  if (total === 0) return "Reading…";
  return made < total ? `${calls} made` : `${calls} made. Reading back…`;
}

/** @type {Record<Ending, [Tone, string]>} */
const endings = {
  done: ["good", "Done."],
  warned: ["warn", "Done, with a warning."],
  partial: ["warn", "Done in part."],
  stopped: ["bad", "Stopped."],
  refused: ["warn", "Refused."],
  idle: ["plain", ""],
  planned: ["plain", ""],
  stale: ["warn", "Its objects changed after its plan was shown."],
};

/**
 * Shows what came of a task, with a button for each thing that can be done next.
 * @param {Dialog} box
 * @param {string} verb the label of the button that applies a plan
 * @param {Outcome} outcome
 * @param {Child} [more]
 */
export function conclude(box, verb, outcome, more) {
  const { id, kind, sentence, cause, state } = outcome;
  if (!box.element.open) return void (outcome.plan || toast([sentence, cause].filter(Boolean).join(": ")));
  if (outcome.plan) return offer(box, verb, outcome);
  const [tone, word] = endings[kind];
  box.retitle(sentence);
  const undo = () => {
    box.retitle(`Undo: ${sentence}`);
    follow(box, "Undo", post(`tasks/${id}/undo`));
  };
  box.show([
    h("div", { class: `notice ${tone}`, role: "status" }, h("strong", "", word), " ", cause && kind !== "stale" && h("p", "", "Reason: ", clipped(cause)), state),
    outcome.problems.length > 0 && notice("bad", bullets(outcome.problems)),
    outcome.conflicts.length > 0 && gradually(h("div", "stack"), outcome.conflicts, 5, conflict),
    outcome.earlier.length > 0 && section("Made earlier in this run, and still in place", ...outcome.earlier.map((task) => h("p", "", link(task)))),
    notes(outcome),
    stays(outcome),
    outcome.output && section("Output", h("pre", "", outcome.output)),
  ], [
    id && kind !== "stale" && h("span", "grow", link({ id, sentence: "Show in Activity" })),
    outcome.readOnly && h("a", { class: "grow", href: "#connectors" }, "Change its mode"),
    outcome.canUndo && button("", kind === "stopped" ? "Undo what stays" : "Undo", undo),
    more,
    button(kind === "stale" ? "" : "primary", "Close", box.close),
    kind === "stale" && button("primary", "Review the new plan", () => void follow(box, "Apply", post(`plans/${id}/show`))),
  ]);
}

/**
 * Shows a plan, and the button that applies exactly that.
 * @param {Dialog} box
 * @param {string} verb
 * @param {Outcome} outcome
 */
function offer(box, verb, { id, kind, sentence, cause, rewinds, plan: card }) {
  if (verb === "Apply") box.retitle(sentence);
  const stale = kind === "stale";
  box.show([
    stale && notice("warn", h("strong", "", endings.stale[1]), " Nothing was changed. This is the new plan."),
    !stale && h("p", "soft", `Nothing has changed yet. This will ${sentence.charAt(0).toLowerCase()}${sentence.slice(1)}.`),
    cause && notice("bad", `It would be refused: ${cause}.`),
    rewinds.length > 0 && section(`Takes back ${count(rewinds.length, "task")}`, bullets(rewinds.map((task) => task.sentence))),
    card?.midway && notice("warn", "This is only the part of its program up to world.commit(). The rest will not run."),
    ...(card ? plan(card) : []),
  ], [
    button("", "Cancel", box.close),
    (stale ? consent : button)("primary", verb, () => void follow(box, verb, post(`plans/${id}/apply`))),
  ]);
}

/** @type {(task: Link) => HTMLElement} */
export const link = ({ id, sentence }) => h("a", { href: `#activity/${id}` }, sentence);

/** @param {Conflict} conflict */
function conflict({ block: since, what, by }) {
  const next = by
    ? ["To go on, first undo the later task: ", link(by)]
    : ["No task in this history did that. To go on, change it back yourself."];
  return h("div", "stack tight", block(since, ["As the task left it", "Now"]), h("p", "", `${what}. `, ...next));
}
