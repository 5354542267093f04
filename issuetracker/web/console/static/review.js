// Fills in the values of a rule that has no stored evidence.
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
