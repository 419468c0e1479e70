// Sends each form to the api as JSON, and shows the api's message if it refuses.
//
// A form may set data-method (POST by default), data-success (a message to show) and data-then (one
// of AFTER_SUCCESS). A control may set data-as (one of PARSERS) to convert its value.

import { refresh } from "./live.js";
import { isEdited } from "./morph.js";

const PARSERS = {
  lines: (text) => text.split("\n").filter((line) => line.trim()),
  words: (text) => text.split(/[\s,]+/).filter(Boolean),
  micros: (text) => Math.round(Number(text) * 1e6),
  null: () => null,
};
const AFTER_SUCCESS = {
  reload: () => location.reload(),
  task: (task) => location.assign(`tasks/${encodeURIComponent(task.key)}`),
  "signed-in": (result) => {
    localStorage.setItem("csrf-key", result.csrf_key);
    if (location.pathname !== "/sign-in") return location.reload();
    const project = signInParams.get("project");
    location.replace(project ? `/projects/${encodeURIComponent(project)}` : "/");
  },
};

const sending = new WeakSet();
let signInParams = new URLSearchParams();
let toastTimer;

// Collect only the edited fields, so that saving never undoes somebody else's change.
function buildBody(form) {
  const body = {};
  for (const control of form.querySelectorAll("[name]")) {
    if (control.type !== "hidden" && !isEdited(control)) continue;
    const parse = PARSERS[control.dataset.as];
    if (control.type === "checkbox") body[control.name] = parse ? parse(control.value) : control.checked;
    else if (control.value.trim()) body[control.name] = parse ? parse(control.value) : control.value;
    else if (form.dataset.method === "PATCH") body[control.name] = null;
  }
  return body;
}

async function send(form, body) {
  if (sending.has(form)) return;
  sending.add(form);
  const { method = "POST", then, success } = form.dataset;
  const errorBox = form.querySelector(".error") ?? document.getElementById("toast");
  const submitted = JSON.stringify(buildBody(form));
  errorBox.textContent = "";
  showToast("");
  try {
    const response = await fetch(form.getAttribute("action"), {
      method,
      headers: {
        "Content-Type": "application/json",
        "X-CSRF-Key": localStorage.getItem("csrf-key") ?? "",
      },
      body: JSON.stringify(body),
    });
    const result = await response.json();
    if (!response.ok) {
      errorBox.textContent = result.detail;
      // A live update may have removed the form in the meantime, and its error box with it.
      if (!form.isConnected) showToast(result.detail);
    } else if (then) {
      // The form stays in `sending`, so it cannot be sent again while the next page loads.
      return AFTER_SUCCESS[then](result);
    } else {
      if (JSON.stringify(buildBody(form)) === submitted) form.reset();
      const idleNotice = document.getElementById("nothing-runs");
      showToast(idleNotice ? `${success} ${idleNotice.querySelector("b").textContent}` : success);
      refresh();
    }
  } catch {
    errorBox.textContent = "Wakeful did not answer. Check whether this took effect, then try again.";
  }
  sending.delete(form);
}

function showToast(text) {
  const toast = document.getElementById("toast");
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), 6000);
}

// The code is in the URL's fragment, which reaches no server's log. Remove it from the history too.
function signInWithCode() {
  const params = new URLSearchParams(location.hash.slice(1));
  if (location.pathname !== "/sign-in" || !params.has("code")) return;
  signInParams = params;
  history.replaceState(null, "", location.pathname);
  send(document.getElementById("sign-in"), { code: params.get("code") });
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  // `required` accepts a value of only spaces, which would not be sent, so clear such a value.
  for (const control of event.target.querySelectorAll("[required]")) {
    if (!control.value.trim()) control.value = "";
  }
  if (event.target.reportValidity()) send(event.target, buildBody(event.target));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("hashchange", signInWithCode);
signInWithCode();
