// Fills in the records that the rule gives on its samples.
import { ask, problem } from "./console.js";
import { markShownValues } from "./viewer.js";

const evidence = document.querySelector("#evidence[data-trial]");
if (evidence) {
  try {
    evidence.innerHTML = (await (await ask(evidence.dataset.trial)).json()).html;
    markShownValues();
  } catch (error) {
    evidence.firstElementChild.replaceWith(problem(error));
  }
}
