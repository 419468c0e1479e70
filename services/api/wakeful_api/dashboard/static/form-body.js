// Turns a form into the JSON body of a request.
//
// A control may set data-as (one of PARSERS) to convert its value. A form with data-empty="null"
// sends null for a field that the user has emptied.

import { isEdited } from "./morph.js";

const PARSERS = {
  lines: (text) => text.split("\n").filter((line) => line.trim()),
  words: (text) => text.split(/[\s,]+/).filter(Boolean),
  micros: (text) => Math.round(Number(text) * 1e6),
  number: Number,
  false: () => false,
  null: () => null,
};

// Collect only the edited fields, so that saving never undoes somebody else's change. Lists under
// one name are joined. Any other two values for one name are an error, since one would be lost.
export function buildBody(form, button) {
  const body = {};
  const isSent = (control) =>
    control.matches("button") ? control === button : control.type === "hidden" || isEdited(control);
  for (const control of [...form.querySelectorAll("[name]")].filter(isSent)) {
    const [earlier, value] = [body[control.name], readValue(control)];
    if (value === undefined) continue;
    if (Array.isArray(earlier) && Array.isArray(value)) body[control.name] = [...new Set([...earlier, ...value])];
    else if (earlier === undefined || earlier === value) body[control.name] = value;
    else throw new Error(`You have typed a value for ${control.name}, and also ticked "Remove it". Do only one.`);
  }
  return body;
}

function readValue(control) {
  const parse = PARSERS[control.dataset.as];
  if (control.type === "checkbox" && !parse) return control.checked;
  if (control.value.trim() || (parse && control.matches("button"))) return parse ? parse(control.value) : control.value;
  return control.form.dataset.empty === "null" ? null : undefined;
}

// The api names a field as the request does. Give it the label that the user sees instead.
export function withFieldLabel(message, form) {
  return message.replace(/^(\w+)(\[\d+\])?: /, (whole, name) => {
    const control = form.querySelector(`[name="${name}"]`);
    const label = control?.getAttribute("aria-label") ?? control?.labels?.[0]?.firstChild.textContent.trim();
    return label ? `${label}: ` : whole;
  });
}
