// Keeps an open page in step with the gallery: new tracks appear, and removed crops go.
const POLL_MS = 2000;
let revision = null;
let pointerMoved = -Infinity;
let refreshes = 0;

export const address = (path) => new URL(`../${path}`, import.meta.url);

export const sendJson = (method, url, body, options) =>
  fetch(url, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), ...options });

// Renews some parts of the page from the server, and returns the new page unless it is outdated.
// The focus and all scroll positions stay.
export async function refresh(selector, source = location.href) {
  const mine = ++refreshes;
  const response = await fetch(source);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || mine !== refreshes) return;
  const focused = document.activeElement;
  const top = focused.getBoundingClientRect().top;
  for (const part of document.querySelectorAll(selector)) {
    const next = fresh.getElementById(part.id);
    if (next && !next.isEqualNode(part)) renew(part, next);
  }
  if (focused.isConnected && focused !== document.body) {
    focused.focus({ preventScroll: true });
    scrollBy(0, focused.getBoundingClientRect().top - top);
  }
  document.title = fresh.title;
  return fresh;
}

function renew(part, next) {
  // Unchanged children are kept, so that their pictures are not fetched again.
  const known = new Map([...part.children].map((child) => [child.outerHTML, child]));
  const { scrollLeft } = part;
  part.replaceChildren(...[...next.childNodes].map((node) => known.get(node.outerHTML) ?? node));
  Object.assign(part.dataset, next.dataset);
  part.scrollLeft = scrollLeft;
}

// Takes removed crops off the page, and returns the gallery's revision.
export async function dropRemoved() {
  const pictures = [...document.querySelectorAll("img[data-id]")];
  const response = await sendJson("POST", address("changes"), [...new Set(pictures.map((each) => each.dataset.id))]);
  if (!response.ok) return revision;
  const changes = await response.json();
  const gone = pictures.filter((picture) => changes.gone.includes(picture.dataset.id));
  // Without one of its query's views, or of a vehicle's tracks, the whole page is another.
  if (gone.some((picture) => picture.closest(".query, .steps"))) location.reload();
  for (const picture of gone) picture.closest("li, figure").remove();
  if (gone.length && document.querySelector("[data-refresh]")) await refresh("[data-refresh]");
  return changes.revision;
}

async function poll() {
  if (document.hidden) return;
  const pending = document.querySelector("[data-pending=true]");
  if (pending) return refresh("[data-pending]", pending.dataset.source);
  const latest = await dropRemoved();
  // Cards must not move under a pointer that is about to pick one.
  if (latest === revision || performance.now() - pointerMoved < POLL_MS) return;
  if (document.querySelector("[data-live]")) await refresh("[data-live]");
  revision = latest;
}

export function watchGallery() {
  addEventListener("pointermove", (event) => {
    if (event.target.closest?.("[data-live]")) pointerMoved = performance.now();
  });
  // A picture that fails to load has most likely just been removed.
  addEventListener("error", (event) => event.target.dataset?.id && (event.target.style.visibility = "hidden"), true);
  // While the server is away there is nothing to learn, so a failed poll only waits for the next.
  const again = () => setTimeout(() => poll().then(again, again), document.querySelector("[data-pending=true]") ? 500 : POLL_MS);
  again();
}
