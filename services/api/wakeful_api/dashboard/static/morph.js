// Updates the page to match a fresh copy, and touches only what differs. Whatever the user has
// typed, focused, opened or scrolled stays as it is, and so does any element with data-keep.

const CONTROLS = "input, textarea, select";

export function isEdited(control) {
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  if (!control.options) return control.value !== control.defaultValue;
  return control.selectedIndex !== findDefaultOption(control);
}

// Without `keepTyped`, an element that has left the page goes even if it holds unsent text.
export function morphPage(page, fresh, { keepTyped }) {
  const focused = document.activeElement;
  const ancestors = [];
  for (let node = focused; node; node = node.parentElement) if (node.id) ancestors.push(node.id);
  morph(page, fresh);
  if (!keepTyped) for (const node of page.querySelectorAll(".outdated")) node.remove();
  if (focused !== document.activeElement) restoreFocus(focused, ancestors);
}

// Focus the same link in its new place, or else the nearest part of the page that is still there.
// It is never another button, which a second key press would act on.
function restoreFocus(lost, ancestorIds) {
  const part = ancestorIds.map((id) => document.getElementById(id)).find(Boolean);
  const link = lost.href && [...(part?.querySelectorAll("a") ?? [])].find((other) => other.href === lost.href);
  const target = lost.isConnected ? lost : link || part;
  if (!target) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    // Appending to a log keeps a selection within it.
    if (fresh.data.startsWith(node.data)) node.appendData(fresh.data.slice(node.length));
    else node.data = fresh.data;
    return;
  }
  if (node.hasAttribute("data-keep") || (node.matches(CONTROLS) && isEdited(node))) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || (name === "tabindex" && node === document.activeElement)) continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) {
      node.setAttribute(name, fresh.getAttribute(name));
    }
  }
  morphChildren(node, fresh);
  // Once a control has been used, it ignores a new default, even if the edit was undone.
  if (node.matches(CONTROLS) && isEdited(node)) showDefault(node);
}

function showDefault(control) {
  if (control.type === "checkbox") control.checked = control.defaultChecked;
  else if (control.options) control.selectedIndex = findDefaultOption(control);
  else control.value = control.defaultValue;
}

function findDefaultOption(menu) {
  return Math.max([...menu.options].findIndex((option) => option.defaultSelected), 0);
}

function morphChildren(parent, fresh) {
  const unused = new Map();
  for (const child of parent.childNodes) {
    if (!unused.has(matchKey(child))) unused.set(matchKey(child), []);
    unused.get(matchKey(child)).push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const match = unused.get(matchKey(child))?.shift();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const child of [...unused.values()].flat()) {
    if (hasUnsentText(child)) child.classList.add("outdated");
    else child.remove();
  }
  let last = null;
  for (const child of wanted) {
    let next = last ? last.nextSibling : parent.firstChild;
    while (next?.classList?.contains("outdated")) next = next.nextSibling;
    // Moving an element takes its focus away, so the others move around that one.
    if (child !== next && !child.contains(document.activeElement)) parent.insertBefore(child, next);
    last = child;
  }
}

// An element with an id matches only that id and data-version. Other nodes match by tag name, in order.
function matchKey(node) {
  return node.id ? `#${node.id} ${node.dataset.version}` : node.nodeName;
}

function hasUnsentText(node) {
  return [...(node.querySelectorAll?.("textarea, input:not([type])") ?? [])].some(isEdited);
}
