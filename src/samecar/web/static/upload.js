// Choosing, dropping or pasting images. A drop or a paste always starts a new search.
import { address } from "./live.js";

const picker = document.querySelector("input[type=file]");
const action = picker?.form.action;

function send(files, target) {
  if (!picker || !files.length) return;
  const limit = Number(picker.dataset.limit);
  if ([...files].reduce((bytes, file) => bytes + file.size, 0) > limit) {
    const problem = document.querySelector("#problem");
    problem.textContent = `That is over the limit of ${limit / 2 ** 20} MB for one search.`;
    return;
  }
  picker.files = files;
  picker.form.action = target;
  picker.form.submit();
}

picker?.addEventListener("change", () => send(picker.files, action));
addEventListener("paste", (event) => send(event.clipboardData.files, address("search")));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") send(event.dataTransfer.files, address("search"));
  });
}
