// Sends each form to the api as JSON, and shows the api's message if it refuses.
//
// A form or the button that was pressed may set data-success (a message to show), data-next (an
// address to go on to), data-then (one of AFTER_SUCCESS) and data-warns (the message also says what
// keeps agents from working).

import { buildBody, withFieldLabel } from "./form-body.js";
import { hold, isHeld } from "./holds.js";
import { goTo, refresh } from "./live.js";
import { addToToast, showToast } from "./toast.js";

const NO_ANSWER = "Wakeful did not answer. Check whether this took effect, then try again.";
const AFTER_SUCCESS = {
  task: (task) => location.assign(`tasks/${encodeURIComponent(task.key)}`),
  "signed-in": (result) => {
    localStorage.setItem("csrf-key", result.csrf_key);
    if (location.pathname !== "/sign-in") return location.reload();
    const project = signInParams.get("project");
    location.replace(project ? `/projects/${encodeURIComponent(project)}` : "/");
  },
  "signed-out": () => {
    localStorage.removeItem("csrf-key");
    location.reload();
  },
};

const sending = new WeakSet();
let signInParams = new URLSearchParams();

async function submit(form, button) {
  let body;
  try {
    body = buildBody(form, button);
  } catch (error) {
    return showError(form, error.message);
  }
  await send(form, button, body);
}

async function send(form, button, body) {
  if (sending.has(form)) return;
  sending.add(form);
  const { then, success, next, warns } = { ...form.dataset, ...button.dataset };
  const typed = readFields(form);
  showError(form, "");
  showToast("");
  const { ok, status, result } = await post(button.getAttribute("formaction") ?? form.getAttribute("action"), body);
  // The form stays in `sending`, so it cannot be sent again while the next page loads.
  if (ok && then) return AFTER_SUCCESS[then](result);
  if (ok) {
    if (readFields(form) === typed) form.reset();
    showToast(success);
    await (next ? goTo(next) : refresh({ atOnce: true }));
    const warnings = [...document.querySelectorAll("[data-warning]")].map((notice) => notice.dataset.warning);
    if (warns !== undefined && warnings.length) showToast([success, ...warnings].join(" "));
    hold([button]);
  } else {
    showError(form, result ? withFieldLabel(result.detail, form) : NO_ANSWER);
    if (!result) document.addEventListener("refreshed", () => withdrawNoAnswer(form), { once: true });
    if (!result || (status === 401 && !then)) refresh();
  }
  sending.delete(form);
}

// Resolves with no result if there is no answer from the api.
async function post(route, body) {
  try {
    const response = await fetch(route, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRF-Key": localStorage.getItem("csrf-key") ?? "" },
      body: JSON.stringify(body),
    });
    return { ok: response.ok, status: response.status, result: await response.json() };
  } catch {
    return { ok: false };
  }
}

function readFields(form) {
  return JSON.stringify([...new FormData(form)]);
}

function showError(form, text) {
  const box = form.querySelector(".error");
  if (box) box.textContent = text;
  // A lone button has no room for a message, and a live update may have removed the form.
  if (text && !box?.isConnected) showToast(text, { isError: true });
}

function withdrawNoAnswer(form) {
  if (form.querySelector(".error")?.textContent === NO_ANSWER) showError(form, "");
  showToast("Wakeful answers again. Check whether your last action took effect.");
}

// The code is in the URL's fragment, which reaches no server's log. Remove it from the history too.
function signInWithCode() {
  const params = new URLSearchParams(location.hash.slice(1));
  if (location.pathname !== "/sign-in" || !params.has("code")) return;
  signInParams = params;
  history.replaceState(null, "", location.pathname);
  const form = document.getElementById("sign-in");
  send(form, form.querySelector("button"), { code: params.get("code") });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const button = event.submitter ?? form.querySelector("button");
  if (isHeld(button)) return addToToast("The page had changed, so your last press did nothing.");
  // `required` accepts a value of only spaces, which would not be sent, so clear such a value.
  for (const control of form.querySelectorAll("[required]")) {
    if (!control.value.trim()) control.value = "";
  }
  if (button.formNoValidate || form.reportValidity()) submit(form, button);
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("hashchange", signInWithCode);
signInWithCode();
