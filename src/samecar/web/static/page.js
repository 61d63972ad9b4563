// Pages come whole from the server. These modules add what HTML alone cannot do.
import "./upload.js";
import "./verdicts.js";
import "./zoom.js";
import { watchGallery } from "./live.js";

watchGallery();

// A time that was typed without a date would mean another day in tomorrow's bookmark.
const lasting = document.querySelector("#address");
if (lasting) history.replaceState(null, "", lasting.href + location.hash);

// Back restores what was typed into a form, which the results on the page would not have.
addEventListener("pageshow", (event) => {
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (event.persisted || isBack) for (const form of document.forms) form.reset();
});

// On a narrow screen, open filters would push the results out of sight.
if (matchMedia("(max-width: 800px)").matches) {
  document.querySelector(".filters:not(:has(.error))")?.removeAttribute("open");
}
