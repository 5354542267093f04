// Tries the draft as it changes, and turns clicks in the preview into selectors.
import { ask, problem } from "./console.js";
import { markPreview, markShownValues, onPreview, previewed, shownSample } from "./viewer.js";

const PAUSE_MS = 150;
const form = document.querySelector("#draft");
const hint = document.querySelector("#hint");
const usualHint = hint.textContent;
const part = (name) => form.querySelector(`[data-part="${name}"]`);
const sectionOf = (id) => form.querySelector(`[data-id="${id}"]`);
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
const complain = (error) => part("findings").replaceChildren(problem(error));
// Without the blank inputs, or a large type's form would have too many fields.
const draft = (more) =>
  new URLSearchParams([...new FormData(form), ...Object.entries({ shown: shownSample() ?? "", ...more })].filter(([, value]) => value !== ""));

let unsaved = false;
let timer, picker;
let trying = false;
let outdated = false;

// One trial at a time, so that fast typing queues no work on the worker.
async function tryDraft() {
  outdated = true;
  if (trying || !shownSample()) return;
  trying = true;
  form.ariaBusy = "true";
  while (outdated) {
    outdated = false;
    const sample = shownSample();
    try {
      const trial = await (await ask("/editor/trial", draft())).json();
      if (!outdated && sample === shownSample()) showTrial(trial);
    } catch (error) {
      complain(error);
    }
  }
  trying = false;
  form.ariaBusy = "false";
}

function showTrial({ html, fields, excluded }) {
  const fresh = new Map([...parsed(html).querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each.children]));
  for (const old of form.querySelectorAll("[data-part]")) old.replaceChildren(...(fresh.get(old.dataset.part) ?? []));
  markShownValues();
  // A field that is only among the other keys has no section to take its colour from.
  const marks = new Map(fields.map(([number, id]) => [number, sectionOf(id)?.dataset]));
  markPreview(marks, excluded);
}

function changed() {
  unsaved = true;
  clearTimeout(timer);
  timer = setTimeout(tryDraft, PAUSE_MS);
}

function startPicking(button) {
  picker = button;
  for (const each of form.querySelectorAll("[data-pick]")) each.ariaPressed = String(each === button);
  const field = button?.closest(".field").dataset.field;
  const aim = button?.dataset.pick ? `what to leave out of ${field}` : `the ${field}`;
  hint.textContent = button ? `Click ${aim} in the page. Esc cancels.` : usualHint;
  hint.classList.toggle("picking", Boolean(button));
  previewed()?.body.classList.toggle("picking", Boolean(button));
  if (button) document.querySelector(".viewer").scrollIntoView({ block: "nearest" });
}

// `kept` is the exclusions from before the click, so that a second choice replaces the first.
async function pick(field, element, { excludes, exact, kept }) {
  const input = (name) => form.elements[`${field}.${name}`];
  const box = sectionOf(field).querySelector(".choices");
  let found;
  try {
    const click = { field, element, excludes: excludes ? "yes" : "", exact: exact ? "yes" : "" };
    found = await (await ask("/editor/pick", draft(click))).json();
  } catch (error) {
    return complain(error);
  }
  const take = (css) => {
    if (excludes) {
      input("exclude").value = `${kept}\n${css}`.trim();
    } else {
      input("css").value = css;
      for (const name of ["xpath", "label", "json", "attribute"]) input(name).value = "";
      input("multi").checked = found.multi;
    }
    changed();
  };
  const label = (text) => Object.assign(document.createElement("small"), { textContent: text });
  const button = (text, title, onclick) =>
    Object.assign(document.createElement("button"), { type: "button", textContent: text, title, onclick });
  box.replaceChildren(
    label(found.choices.length ? "Choices" : "No selector reaches only that."),
    ...found.choices.map(({ css, matches, pages }) =>
      button(css, `Matches here: ${matches}. Samples that have it: ${pages}.`, () => take(css)),
    ),
    ...(found.wider.length ? [label("Wider")] : []),
    ...found.wider.map(([number, name]) =>
      button(name, "Pick this element around it", () => pick(field, number, { excludes, exact: true, kept })),
    ),
  );
  box.hidden = false;
  if (found.choices.length) take(found.choices[0].css);
}

async function addField(inside) {
  let section;
  try {
    section = parsed((await (await ask("/editor/field", draft({ inside }))).json()).html).querySelector(".field");
  } catch (error) {
    return complain(error);
  }
  if (!sectionOf(section.dataset.id)) document.querySelector("#adding").before(section);
  form.elements.new_field.value = "";
  form.elements[`${section.dataset.id}.css`].focus();
}

function cancelOnEscape(event) {
  if (event.key === "Escape") startPicking(null);
}

form.addEventListener("input", changed);
form.addEventListener("click", ({ target }) => target.matches("[data-pick]") && startPicking(target === picker ? null : target));
form.addEventListener("click", ({ target }) => target.matches("[data-add]") && addField(target.dataset.add));
form.addEventListener("keydown", (event) => {
  // Enter at the end of a selector is a habit, not a wish to save.
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const buttons = document.querySelectorAll("button[form=draft]");
  for (const button of buttons) button.disabled = true;
  try {
    const reply = await ask("/editor/save", draft({ enable: event.submitter.value }));
    unsaved = false;
    location.assign(reply.headers.get("Location"));
  } catch (error) {
    complain(error);
    for (const button of buttons) button.disabled = false;
  }
});
document.querySelector("[data-discards]").addEventListener("click", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("keydown", cancelOnEscape);

onPreview((page) => {
  startPicking(picker);
  page.addEventListener("keydown", cancelOnEscape);
  page.addEventListener("click", ({ target }) => {
    const element = target.closest("[data-n]");
    if (!picker || !element) return;
    const field = picker.closest(".field").dataset.id;
    const kept = form.elements[`${field}.exclude`].value.trim();
    pick(field, element.dataset.n, { excludes: Boolean(picker.dataset.pick), exact: false, kept });
    startPicking(null);
  });
  tryDraft();
});
