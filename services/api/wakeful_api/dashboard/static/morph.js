// Updates the page to match a fresh copy, and touches only what differs. Whatever the user has
// typed, focused, opened or scrolled stays as it is, and so does any element with data-keep.

const CONTROLS = "input, textarea, select";

export function isEdited(control) {
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  if (!control.options) return control.value !== control.defaultValue;
  const initial = [...control.options].findIndex((option) => option.defaultSelected);
  return control.selectedIndex !== Math.max(initial, 0);
}

export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    // Appending to a log keeps a selection within it.
    if (fresh.data.startsWith(node.data)) node.appendData(fresh.data.slice(node.length));
    else node.data = fresh.data;
    return;
  }
  if (node.hasAttribute("data-keep") || (node.matches(CONTROLS) && isEdited(node))) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) {
      node.setAttribute(name, fresh.getAttribute(name));
    }
  }
  morphChildren(node, fresh);
  // Once a field has been typed in, it ignores a new value attribute, even if the edit was undone.
  if (node.matches("input, textarea") && isEdited(node)) node.value = node.defaultValue;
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

// An element with an id matches only that id. Other nodes match by tag name, in order.
function matchKey(node) {
  return node.id ? `#${node.id}` : node.nodeName;
}

function hasUnsentText(node) {
  return [...(node.querySelectorAll?.("textarea, input:not([type])") ?? [])].some(isEdited);
}
