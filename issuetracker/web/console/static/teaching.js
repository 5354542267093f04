// Turns clicks in the preview into an example, and shows what the rule that is learned from it reads.
import { ask, problem } from "./console.js";
import { markPreview, markShownValues, onPreview, previewed, shownSample } from "./viewer.js";

const PAUSE_MS = 400;
const form = document.querySelector("#lesson");
const evidence = document.querySelector("#evidence");
const hint = document.querySelector("#hint");
const usualHint = hint.textContent;
const slots = [...form.querySelectorAll(".slot")];
const inputOf = (slot) => slot.querySelector("textarea");
const stored = JSON.parse(form.dataset.stored);
const changed = {}; // The text of every input, by the page.
const textsOf = (sample) => changed[sample] ?? stored[sample] ?? [];
const lesson = (more) =>
  new URLSearchParams([...new FormData(form), ...Object.entries({ shown: shownSample(), texts: JSON.stringify(changed), ...more })]);

let unsaved = false;
let timer, aimed;
let filledFor; // The page whose values the inputs hold.
let trying = false;
let outdated = false;
let clicks = Promise.resolve();

// One trial at a time, so that fast clicking queues no work on the worker.
async function tryLesson() {
  outdated = true;
  if (trying) return;
  trying = true;
  evidence.ariaBusy = "true";
  while (outdated) {
    outdated = false;
    const sample = shownSample();
    try {
      const { html, marks, excluded } = await (await ask("/teach/trial", lesson())).json();
      if (outdated || sample !== shownSample()) continue;
      evidence.replaceChildren(...new DOMParser().parseFromString(html, "text/html").body.children);
      markShownValues();
      markPreview(new Map(marks), excluded);
    } catch (error) {
      evidence.replaceChildren(problem(error));
    }
  }
  trying = false;
  evidence.ariaBusy = "false";
}

function markTaughtPages() {
  for (const tab of document.querySelectorAll("[data-sample]")) tab.toggleAttribute("data-taught", textsOf(tab.dataset.sample).some(Boolean));
}

function noteChange() {
  changed[filledFor] = slots.map((slot) => inputOf(slot).value);
  unsaved = true;
  markTaughtPages();
  clearTimeout(timer);
  timer = setTimeout(tryLesson, PAUSE_MS);
}

function aim(slot, remark = "") {
  aimed = slot;
  for (const each of slots) {
    each.classList.toggle("aimed", each === slot);
    each.querySelector("button").ariaPressed = String(each === slot);
  }
  hint.textContent = slot ? `${remark}Click the ${slot.dataset.name} in the page, or select its text. Esc stops.` : usualHint;
  hint.classList.toggle("picking", Boolean(slot));
  previewed()?.body?.classList.toggle("picking", Boolean(slot));
}

const nextBlank = (after) => slots.slice(slots.indexOf(after) + 1).find((slot) => !inputOf(slot).value);

async function take(element, selected) {
  const [slot, sample] = [aimed, filledFor];
  if (!slot) return;
  const click = { slot: slots.indexOf(slot), element, texts: "{}" };
  const values = selected ? [selected] : (await (await ask("/teach/value", lesson(click))).json()).values;
  if (sample !== filledFor) return;
  if (!values.length) return aim(slot, "That holds no such value; you can type it. ");
  const input = inputOf(slot);
  const kept = "many" in slot.dataset ? input.value.split("\n").filter(Boolean) : [];
  input.value = [...kept, ...values.filter((value) => !kept.includes(value))].join("\n");
  aim(nextBlank(slot));
  noteChange();
}

function stopOnEscape(event) {
  if (event.key === "Escape") aim(null);
}

form.addEventListener("input", noteChange);
form.addEventListener("click", ({ target }) => {
  const slot = target.matches("button") && target.closest(".slot");
  if (!slot) return;
  aim(slot === aimed ? null : slot);
  if (aimed) document.querySelector(".viewer").scrollIntoView({ block: "nearest" });
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  try {
    await clicks;
    const reply = await ask("/teach/save", lesson());
    unsaved = false;
    location.assign(reply.headers.get("Location"));
  } catch (error) {
    evidence.replaceChildren(problem(error));
    evidence.scrollIntoView({ block: "nearest" });
    event.submitter.disabled = false;
  }
});
document.querySelector("[data-discards]").addEventListener("click", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("keydown", stopOnEscape);

onPreview((page) => {
  filledFor = shownSample();
  slots.forEach((slot, at) => (inputOf(slot).value = textsOf(filledFor)[at] ?? ""));
  markTaughtPages();
  // Once there is an example, the other pages are mostly opened to be looked at.
  aim(document.querySelector("[data-taught]") ? null : slots[0]);
  page.addEventListener("keydown", stopOnEscape);
  page.addEventListener("click", ({ target }) => {
    const element = target.closest("[data-n]");
    const selected = page.getSelection().toString().trim();
    if (!element) return;
    // In turn, since each click moves the aim on.
    clicks = clicks.then(() => take(element.dataset.n, selected)).catch((error) => evidence.replaceChildren(problem(error)));
  });
  tryLesson();
});
