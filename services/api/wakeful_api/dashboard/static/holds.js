// Keeps a press from reaching a button that the user has not had time to see.
//
// A button ignores presses for a moment after it appears, changes what it acts on, moves under the
// pointer, or has been used. So the second half of a double click never acts on the next row.
// A form whose data-reads changes stays held until the page is loaded again, since the work that it
// would act on is not what the user has read.

const HOLD_MILLISECONDS = 1000;

const heldUntil = new WeakMap();
const firstRead = new Map();
let pointer = null;

export function isHeld(button) {
  return heldUntil.get(button) > performance.now() || Boolean(button.closest(".outdated, .changed"));
}

export function hold(buttons) {
  for (const button of buttons) heldUntil.set(button, performance.now() + HOLD_MILLISECONDS);
  markHeldButtons();
  if (buttons.length) setTimeout(markHeldButtons, HOLD_MILLISECONDS + 20);
}

export function holdWhatChanges(redraw, { isNewPage }) {
  if (isNewPage) firstRead.clear();
  const meanings = new Map(listButtons().map((button) => [button, meaningOf(button)]));
  const wasUnderPointer = findUnderPointer();
  redraw();
  const underPointer = findUnderPointer();
  const hasSlidIn = (button) => button === underPointer && button !== wasUnderPointer;
  hold(listButtons().filter((button) => meanings.get(button) !== meaningOf(button) || hasSlidIn(button)));
}

function listButtons() {
  return [...document.querySelectorAll("form[method=post] button")];
}

function meaningOf(button) {
  const fixed = [...button.form.querySelectorAll("[type=hidden]")].map((control) => control.value);
  const route = button.getAttribute("formaction") ?? button.form.getAttribute("action");
  return JSON.stringify([route, button.value, fixed]);
}

function findUnderPointer() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest("button");
}

function markHeldButtons() {
  for (const form of document.querySelectorAll("[data-reads]")) {
    if (!firstRead.has(form.id)) firstRead.set(form.id, form.dataset.reads);
    form.classList.toggle("changed", firstRead.get(form.id) !== form.dataset.reads);
  }
  for (const button of listButtons()) {
    if (isHeld(button)) button.setAttribute("aria-disabled", "true");
    else button.removeAttribute("aria-disabled");
  }
}

hold(listButtons());
for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (event) => (pointer = { x: event.clientX, y: event.clientY }), { passive: true });
}
// Somebody who edits a form has seen it.
addEventListener("input", (event) => {
  for (const button of event.target.form?.querySelectorAll("button") ?? []) heldUntil.delete(button);
  markHeldButtons();
});
