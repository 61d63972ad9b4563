// Pages come whole from the server. This adds dropping, pasting, and verdicts without a reload.
const picker = document.querySelector("input[type=file]");
const problem = document.querySelector("#problem");

function searchBy(files) {
  if (!picker || !files.length) return;
  const limit = Number(picker.dataset.limit);
  if ([...files].reduce((bytes, file) => bytes + file.size, 0) > limit) {
    problem.textContent = `That is over the limit of ${limit / 2 ** 20} MB for one search.`;
    return;
  }
  picker.files = files;
  picker.form.submit();
}

picker?.addEventListener("change", () => searchBy(picker.files));
// After Back, choosing the same file again must count as a change.
addEventListener("pageshow", () => picker?.form.reset());
addEventListener("paste", (event) => searchBy(event.clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") searchBy(event.dataTransfer.files);
  });
}

async function ask(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.text();
}

async function record(id) {
  const button = document.getElementById(id);
  const main = document.querySelector("main");
  const verdict = {
    query: main.dataset.query,
    crop: button.closest(".hit").dataset.crop,
    same: button.getAttribute("aria-pressed") === "true" ? null : button.value === "true",
  };
  const headers = { "Content-Type": "application/json" };
  await ask("/api/verdicts", { method: "PUT", headers, body: JSON.stringify(verdict) });
  const fresh = new DOMParser().parseFromString(await ask(location.href), "text/html");

  // The timeline may grow or shrink. The focus and the judged card stay where they are.
  const focused = document.activeElement.id;
  const height = () => document.getElementById(id)?.getBoundingClientRect().top ?? 0;
  const before = height();
  main.replaceWith(fresh.querySelector("main"));
  scrollBy(0, height() - before);
  document.getElementById(focused)?.focus({ preventScroll: true });
  document.title = fresh.title;
  problem.textContent = "";
}

let queue = Promise.resolve();
addEventListener("click", (event) => {
  const button = event.target.closest(".verdict button");
  if (!button) return;
  queue = queue
    .then(() => record(button.id))
    .catch((error) => (problem.textContent = `That may not have been saved: ${error.message}`));
});

addEventListener("keydown", (event) => {
  const value = { y: "true", n: "false" }[event.key?.toLowerCase()];
  const button = event.target.closest(".hit")?.querySelector(`button[value="${value}"]`);
  if (!button || event.ctrlKey || event.metaKey || event.altKey) return;
  button.click();
  const buttons = [...document.querySelectorAll(`button[value="${value}"]`)];
  (buttons[buttons.indexOf(button) + 1] ?? button).focus();
});

// On a narrow screen, open filters would push the results out of sight.
if (matchMedia("(max-width: 800px)").matches) document.querySelector("details")?.removeAttribute("open");
