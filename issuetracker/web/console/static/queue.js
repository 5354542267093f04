// The review queue's tick boxes: one for the whole page, and a count of those that are ticked.

const all = document.querySelector("#tick-all");
const boxes = [...document.querySelectorAll('input[name="id"]')];

function update() {
  const count = boxes.filter((box) => box.checked).length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && count < boxes.length;
  document.querySelector("#ticked").textContent = count ? `${count} ticked` : "";
  for (const button of document.querySelectorAll("[data-needs-ticks]")) button.disabled = !count;
}

if (all) {
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  all.form.addEventListener("change", update);
  addEventListener("pageshow", update);
}
