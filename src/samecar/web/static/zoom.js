// Enlarges a card's pictures, beside the query if the page has one.
import { address } from "./live.js";

const MOST_VIEWS = 7;
const dialog = document.querySelector("#zoom");

// Offers the other crops of a picture's track, which may show what this one hides.
async function offerViews(picture) {
  const response = await fetch(address(`api/crops/${picture.dataset.id}/track`));
  const crops = response.ok ? await response.json() : [];
  if (crops.length < 2) return;
  const views = picture.parentElement.appendChild(document.createElement("div"));
  for (const { id } of crops.filter((_, place) => place % Math.ceil(crops.length / MOST_VIEWS) === 0)) {
    const button = views.appendChild(document.createElement("button"));
    const view = Object.assign(new Image(), { src: address(`images/${id}`), alt: "Another view" });
    button.append(view);
    button.addEventListener("click", () => (picture.src = view.src));
  }
}

function enlarge(card) {
  const query = card.closest(".query") ? null : document.querySelector(".query img");
  const figures = [query, ...card.querySelectorAll("img")].filter(Boolean).map((picture) => {
    const figure = document.createElement("figure");
    const caption = document.createElement("figcaption");
    caption.textContent = picture === query ? `Looking for: ${picture.alt}` : picture.alt;
    figure.append(picture.cloneNode(), caption);
    return figure;
  });
  dialog.firstElementChild.replaceChildren(...figures);
  dialog.showModal();
  for (const figure of figures) offerViews(figure.firstChild).catch(() => {});
}

addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
  else if (event.target.closest(".enlarge")) enlarge(event.target.closest(".card"));
});

addEventListener("keydown", (event) => {
  if (event.key?.toLowerCase() !== "e" || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = event.target.closest(".card:has(.enlarge)");
  if (dialog.open) dialog.close();
  else if (card) enlarge(card);
});
