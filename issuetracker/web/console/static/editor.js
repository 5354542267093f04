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

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const label = (text) => element("small", {}, text);
const button = (text, title, onclick) => element("button", { type: "button", title, onclick }, text);

// Asks about a click, and offers the choices and the elements around it. `again` is called with one of those.
async function offer(field, click, choiceButton, again) {
  let found;
  try {
    found = await (await ask("/editor/pick", draft({ field, ...click }))).json();
  } catch (error) {
    complain(error);
    return [];
  }
  const box = sectionOf(field).querySelector(".choices");
  box.replaceChildren(
    label(found.choices.length ? "Choices" : (found.problem ?? "No selector reaches only that.")),
    ...found.choices.map(choiceButton),
    ...(found.wider.length ? [label("Wider")] : []),
    ...found.wider.map(([number, name]) => button(name, "Take this element around it", () => again(number))),
  );
  box.hidden = false;
  return Object.assign(found.choices, { multi: found.multi });
}

async function pick(field, click) {
  const input = (name) => form.elements[`${field}.${name}`];
  const take = (css) => {
    input("css").value = css;
    for (const name of ["xpath", "label", "json", "attribute"]) input(name).value = "";
    input("multi").checked = choices.multi;
    changed();
  };
  const choices = await offer(
    field,
    click,
    ({ css, matches, pages }) => button(css, `Matches here: ${matches}. Samples that have it: ${pages}.`, () => take(css)),
    (number) => pick(field, { element: number, exact: "yes" }),
  );
  if (choices.length) take(choices[0].css);
}

function showLosses(box, { takes_more, losses }) {
  const rows = losses.map(({ count, texts }, index) => {
    const lines = texts.map((text) => element("p", { className: "line", title: text }, element("del", {}, text)));
    if (count > texts.length) lines.push(label(`and ${count - texts.length} more`));
    const number = element("span", { className: "sample" }, index + 1);
    const row = element("li", {}, number, element("div", { dir: "auto" }, ...(count ? lines : [label("nothing")])));
    row.dataset.of = form.querySelectorAll("[name=sample]")[index].value;
    return row;
  });
  const heading = takes_more ? "This leaves out more than you clicked:" : "This leaves out, on each sample:";
  box.className = `losses callout ${takes_more ? "warn" : ""}`;
  box.replaceChildren(element("b", {}, heading), element("ol", { className: "values" }, ...rows));
  box.hidden = false;
  markShownValues();
}

// `kept` is the exclusions from before the click, so that a second choice replaces the first.
async function leaveOut(field, click, kept) {
  const box = sectionOf(field).querySelector(".losses");
  const write = (choice) => {
    for (const [key, before] of Object.entries(kept)) {
      const input = form.elements[`${field}.${key}`];
      input.value = [before, ...(key === choice?.key ? choice.entries : [])].filter(Boolean).join("\n");
      input.rows = input.value.split("\n").length;
    }
    if (choice) showLosses(box, choice);
    else box.hidden = true;
    changed();
  };
  write(null);
  const choices = await offer(
    field,
    { ...click, excludes: "yes" },
    (choice) => {
      const name = choice.key === "exclude" ? choice.entries[0] : `lines like ${choice.entries[0].slice(0, 30)}`;
      return button(`${name}${choice.takes_more ? " (takes more)" : ""}`, choice.entries.join("\n"), () => write(choice));
    },
    (number) => leaveOut(field, { element: number }, kept),
  );
  if (choices.length && !choices[0].takes_more) write(choices[0]);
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

form.addEventListener("input", ({ target }) => {
  // What a choice left out is no longer known once its field is typed in.
  target.closest("[data-id]")?.querySelector(".losses").setAttribute("hidden", "");
  changed();
});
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
    const number = target.closest("[data-n]")?.dataset.n;
    if (!picker || !number) return;
    const field = picker.closest(".field").dataset.id;
    const kept = Object.fromEntries(["exclude", "exclude_lines"].map((key) => [key, form.elements[`${field}.${key}`].value]));
    if (picker.dataset.pick) leaveOut(field, { element: number, piece: target.dataset.piece ?? "" }, kept);
    else pick(field, { element: number });
    startPicking(null);
  });
  tryDraft();
});
