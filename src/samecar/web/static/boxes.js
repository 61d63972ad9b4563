// Picking a detected vehicle in a frame, or drawing a box. Boxes are in percent of its sides.
const form = document.querySelector("#box");
const frame = form.querySelector(".frame");
const drawn = frame.querySelector(".drawn");
const status = document.querySelector("#finding");
const edges = ["left", "top", "right", "bottom"].map((name) => form.elements[name]);
const DRAG_PIXELS = 8;

function place(element, [left, top, right, bottom]) {
  element.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
}

function choose(box) {
  if (box) edges.forEach((input, side) => (input.value = Number(box[side].toFixed(1))));
  place(drawn, edges.map((input) => input.valueAsNumber));
  drawn.hidden = false;
  Object.assign(form.elements.cut, { className: "primary", textContent: "Search by this box" });
}

function percent(event) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  const within = (share) => Math.min(100, Math.max(0, 100 * share));
  return [within((event.clientX - left) / width), within((event.clientY - top) / height)];
}

let start = null;
frame.addEventListener("pointerdown", (event) => (start = event));
addEventListener("pointerup", () => (start = null));
addEventListener("pointercancel", () => (start = null));
frame.addEventListener("pointermove", (event) => {
  if (!start || Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_PIXELS) return;
  // From here on it is a drag, and so no click on the vehicle under it.
  frame.setPointerCapture(event.pointerId);
  const [[x0, y0], [x1, y1]] = [percent(start), percent(event)];
  choose([Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)]);
});
form.addEventListener("input", () => choose());

status.textContent = "Looking for vehicles…";
try {
  const response = await fetch(frame.dataset.vehicles);
  const vehicles = await response.json();
  if (!response.ok) throw new Error(vehicles.detail);
  // They come largest first, so a small one lies on top and can be picked.
  for (const [number, { box, name }] of vehicles.entries()) {
    const button = Object.assign(document.createElement("button"), { type: "button", title: `Search for ${name} ${number + 1}` });
    button.addEventListener("click", () => (choose(box), form.submit()));
    place(button, box);
    frame.append(button);
  }
  status.textContent = vehicles.length ? `${vehicles.length} found.` : "None was found, so draw a box.";
} catch (error) {
  status.textContent = `Draw a box. ${error.message}`;
}
