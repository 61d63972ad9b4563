// Verdicts by click or key. Each is sent at once, and stays in an outbox until the server has it.
// The outbox is in sessionStorage, so a reload or a new sign-in sends what was still in it.
import { address, dropRemoved, refresh, sendJson } from "./live.js";

const STORE = `unsaved verdicts at ${address("")}`;
const STATES = { true: "Confirmed", false: "Rejected", null: "" };
const outbox = new Map(JSON.parse(sessionStorage.getItem(STORE)) ?? []); // subject => { url, same }
const sending = new Map(); // subject => promise
const failures = new Map(); // subject => reason

const problem = document.querySelector("#problem");
const cards = () => [...document.querySelectorAll("[data-subject]")];
const cardOf = (subject) => document.querySelector(`[data-subject="${CSS.escape(subject)}"]`);

function show(subject, same) {
  sessionStorage.setItem(STORE, JSON.stringify([...outbox]));
  const banner = document.querySelector("#unsaved");
  banner.hidden = !failures.size;
  const count = failures.size === 1 ? "1 verdict is" : `${failures.size} verdicts are`;
  banner.firstChild.textContent = `${count} not saved. ${[...failures.values()][0]}`;

  const card = cardOf(subject);
  if (!card) return;
  card.dataset.same = same;
  const saving = failures.has(subject) ? "failed" : outbox.has(subject) ? "pending" : null;
  if (saving) card.dataset.saving = saving;
  else delete card.dataset.saving;
  card.querySelector(".state").textContent = { failed: "Not saved", pending: "Saving…" }[saving] ?? STATES[same];
  for (const button of card.querySelectorAll(".verdict button")) button.ariaPressed = button.value === String(same);
}

// Returns why a verdict was not saved, or nothing if it was.
async function put(subject, { url, same }) {
  try {
    const response = await sendJson("PUT", url, { ...JSON.parse(subject), same }, { keepalive: true });
    if (response.ok) return;
    if (response.status === 401) return "Reload the page to sign in again.";
    if (response.status === 404) {
      await dropRemoved();
      if (!cardOf(subject)) return;
    }
    const { detail } = await response.json();
    return typeof detail === "string" ? detail : "The server refused it.";
  } catch {
    return "The server did not answer.";
  }
}

// One request at a time for each card, so that the last word on it is the one that stands.
async function deliver(subject) {
  const verdict = outbox.get(subject);
  const failure = await put(subject, verdict);
  if (outbox.get(subject) !== verdict) return deliver(subject);
  sending.delete(subject);
  if (failure) failures.set(subject, failure);
  else outbox.delete(subject);
  show(subject, verdict.same);
  if (!sending.size && cardOf(subject)) reconcile(subject, verdict.same).catch(() => {});
}

// Verdicts chain, so one can settle other cards, and an undo can leave a card settled.
async function reconcile(subject, same) {
  const fresh = await refresh("[data-refresh]");
  if (!fresh || sending.size) return;
  for (const { dataset } of fresh.querySelectorAll("[data-subject]")) {
    if (outbox.has(dataset.subject) || cardOf(dataset.subject)?.dataset.same === dataset.same) continue;
    show(dataset.subject, JSON.parse(dataset.same));
    if (dataset.subject === subject && same === null) {
      problem.textContent = "That follows from verdicts on other tracks. To overrule them, give the opposite verdict.";
    }
  }
}

function send(subject) {
  failures.delete(subject);
  show(subject, outbox.get(subject).same);
  if (!sending.has(subject)) sending.set(subject, deliver(subject));
}

function judge(card, answer) {
  const { subject, url, same } = card.dataset;
  if (answer === same && !failures.has(subject)) return;
  problem.textContent = "";
  outbox.set(subject, { url, same: JSON.parse(answer) });
  send(subject);
}

function focus(card) {
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

addEventListener("click", async (event) => {
  const button = event.target.closest("[data-subject] button[value]");
  if (button) {
    const card = button.closest("[data-subject]");
    if (button.value === "null") card.focus({ preventScroll: true }); // Undo is about to vanish.
    judge(card, button.value);
  }
  // What these links fetch depends on the verdicts, so those go first.
  const link = event.target.closest("#export, #more");
  if (link && sending.size) {
    event.preventDefault();
    while (sending.size) await Promise.all(sending.values());
    link.click();
  }
});

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const answer = { y: "true", n: "false", u: "null" }[key];
  const step = { j: 1, k: -1, y: 1, n: 1, u: 0 }[key];
  const all = cards();
  if (step === undefined || !all.length || event.ctrlKey || event.metaKey || event.altKey) return;
  // A held key must not judge cards that nobody has looked at.
  if (event.target.closest("input, select") || (answer && event.repeat)) return;
  document.querySelector("#zoom").close();
  const card = document.activeElement.closest("[data-subject]");
  if (!card) return focus(key === "k" && event.target.id === "more" ? all.at(-1) : all[0]);
  if (answer) judge(card, answer);
  focus(all[all.indexOf(card) + step] ?? (step > 0 ? document.querySelector("#more") : null) ?? card);
});

addEventListener("beforeunload", (event) => failures.size && event.preventDefault());
addEventListener("online", () => [...failures.keys()].forEach(send));
document.querySelector("#retry").addEventListener("click", () => [...failures.keys()].forEach(send));
document.querySelector("#discard").addEventListener("click", () => {
  for (const subject of failures.keys()) outbox.delete(subject);
  failures.clear();
  show();
  location.reload();
});

[...outbox.keys()].forEach(send);
if (document.querySelector("[data-autofocus]")) cards()[0]?.focus({ preventScroll: true });
