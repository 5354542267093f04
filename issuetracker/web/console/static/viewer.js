// The frame that shows a stored page. No script runs inside it, so this one reaches in.
import { onKey } from "./console.js";

const frame = document.querySelector(".viewer iframe");
const tabs = [...document.querySelectorAll("[data-sample]")];

export const shownSample = () => tabs.find((tab) => tab.ariaCurrent)?.dataset.sample;
export const previewed = () => frame?.contentDocument;

// Calls back with each page that the frame shows, the first included.
export function onPreview(callback) {
  frame?.addEventListener("load", () => callback(previewed()));
  if (previewed()?.readyState === "complete" && previewed().URL !== "about:blank") callback(previewed());
}

export function markShownValues() {
  for (const row of document.querySelectorAll("[data-of]")) row.classList.toggle("shown", row.dataset.of === shownSample());
}

// `marks` holds the field, tone and role of each element's number.
export function markPreview(marks, excluded = []) {
  const leftOut = new Set(excluded);
  for (const element of previewed().querySelectorAll("[data-n]")) {
    const number = Number(element.dataset.n);
    for (const key of ["field", "tone", "role"]) {
      if (marks.get(number)) element.dataset[key] = marks.get(number)[key];
      else delete element.dataset[key];
    }
    element.toggleAttribute("data-excluded", leftOut.has(element.dataset.n));
  }
  for (const text of previewed().querySelectorAll("[data-piece]")) text.toggleAttribute("data-excluded", leftOut.has(text.dataset.piece));
}

function reveal(selector) {
  const element = previewed()?.querySelector(selector);
  if (element) frame.contentWindow.scrollBy(0, element.getBoundingClientRect().top - 96);
  return element;
}

function show(tab) {
  for (const each of tabs) each.ariaCurrent = each === tab ? "true" : null;
  Object.assign(document.querySelector(".address a"), { href: tab.dataset.url, textContent: tab.title });
  frame.contentWindow.location.replace(tab.href); // Leaves the browser's history to the rules.
  markShownValues();
}

addEventListener("click", (event) => {
  const sample = event.target.closest("[data-sample], [data-of]")?.dataset;
  const field = event.target.closest(".field-name[data-field]");
  if (field) reveal(`[data-field="${CSS.escape(field.dataset.field)}"]`);
  if (!sample) return;
  event.preventDefault();
  const tab = tabs.find((each) => each.dataset.sample === (sample.sample ?? sample.of));
  if (!tab.ariaCurrent) show(tab);
});
onPreview((page) => {
  page.addEventListener("keydown", onKey);
  reveal("[data-role=headline]:not([data-hidden])") ?? reveal("[data-field]:not([data-hidden])");
});
markShownValues();
