// Enlarges a card's pictures, beside the query if the page has one.
const dialog = document.querySelector("#zoom");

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
