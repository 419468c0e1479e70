// Sends each form to the api as JSON, and shows a refusal in the api's own words.

import { refresh } from "./live.js";
import { isEdited } from "./morph.js";

const READERS = {
  lines: (text) => text.split("\n").filter((line) => line.trim()),
  words: (text) => text.split(/[\s,]+/).filter(Boolean),
  micros: (text) => Math.round(Number(text) * 1e6),
  null: () => null,
};
const NEXT = {
  reload: () => location.reload(),
  task: (task) => location.assign(`tasks/${encodeURIComponent(task.key)}`),
  "signed-in": (answer) => {
    localStorage.setItem("csrf-key", answer.csrf_key);
    if (location.pathname !== "/sign-in") return location.reload();
    const project = invitation.get("project");
    location.replace(project ? `/projects/${encodeURIComponent(project)}` : "/");
  },
};

const sending = new WeakSet();
let invitation = new URLSearchParams();
let fading;

// Only what was edited is sent, so saving never undoes somebody else's change.
function bodyOf(form) {
  const body = {};
  for (const control of form.querySelectorAll("[name]")) {
    if (control.type !== "hidden" && !isEdited(control)) continue;
    const read = READERS[control.dataset.as];
    if (control.type === "checkbox") body[control.name] = read ? read() : control.checked;
    else if (control.value.trim()) body[control.name] = read ? read(control.value) : control.value;
    else if (form.dataset.method === "PATCH") body[control.name] = null;
  }
  return body;
}

async function send(form, body) {
  if (sending.has(form)) return;
  sending.add(form);
  const { method = "POST", then, told } = form.dataset;
  const refusal = form.querySelector(".refusal") ?? document.getElementById("told");
  const typed = JSON.stringify(bodyOf(form));
  refusal.textContent = "";
  tell("");
  try {
    const response = await fetch(form.getAttribute("action"), {
      method,
      headers: {
        "Content-Type": "application/json",
        "X-CSRF-Key": localStorage.getItem("csrf-key") ?? "",
      },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    if (!response.ok) {
      refusal.textContent = answer.detail;
      // The event that explains a refusal may have taken its form away.
      if (!form.isConnected) tell(answer.detail);
    } else if (then) {
      // The form stays spent while the next page loads.
      return NEXT[then](answer);
    } else {
      if (JSON.stringify(bodyOf(form)) === typed) form.reset();
      const idle = document.getElementById("nothing-runs");
      tell(idle ? `${told} ${idle.querySelector("b").textContent}` : told);
      refresh();
    }
  } catch {
    refusal.textContent = "Wakeful did not answer. Check whether this took effect, then try again.";
  }
  sending.delete(form);
}

function tell(text) {
  const told = document.getElementById("told");
  told.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (told.textContent = ""), 6000);
}

// A code comes after the #, which reaches no server's log, and is at once taken out of the history.
function acceptInvitation() {
  const offered = new URLSearchParams(location.hash.slice(1));
  if (location.pathname !== "/sign-in" || !offered.has("code")) return;
  invitation = offered;
  history.replaceState(null, "", location.pathname);
  send(document.getElementById("sign-in"), { code: offered.get("code") });
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  // `required` is content with spaces, which are not sent.
  for (const control of event.target.querySelectorAll("[required]")) {
    if (!control.value.trim()) control.value = "";
  }
  if (event.target.reportValidity()) send(event.target, bodyOf(event.target));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("hashchange", acceptInvitation);
acceptInvitation();
