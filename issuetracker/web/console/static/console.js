// What every screen has: keys for the controls that name one, confirmations, and calls to the worker.

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.closest?.(event.key === "Enter" ? "a, button, summary, input, select" : "input, textarea, select")) return;
  // With a Korean layout the E key types ㄷ, so fall back on the key's place.
  const typed = event.key === "Enter" || /^[ -~]$/.test(event.key) ? event.key : event.code.replace(/^Key|^Digit/, "");
  const control = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key.toLowerCase() === typed.toLowerCase(),
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else control.click();
}

// Throws the worker's own message.
export async function ask(path, fields) {
  const options = { headers: { Accept: "application/json" }, ...(fields && { method: "POST", body: fields }) };
  const reply = await fetch(path, options).catch(() => Promise.reject(new Error("the worker does not answer")));
  if (reply.status === 401) throw new Error("you are signed out; sign in again in another tab");
  if (!reply.ok) throw new Error((await reply.json()).message);
  return reply;
}

export function problem(error) {
  const text = `That did not work: ${error.message}.`;
  return Object.assign(document.createElement("p"), { className: "callout bad", role: "alert", textContent: text });
}

let sent = false;
addEventListener("keydown", onKey);
addEventListener("pageshow", () => (sent = false));
addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (sent || (question && !confirm(question))) event.preventDefault();
  else sent = true;
});
document.querySelector("[data-back]")?.addEventListener("click", () => history.back());
