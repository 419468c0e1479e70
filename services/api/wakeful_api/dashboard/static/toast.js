// Shows one message at a time at the foot of the window.

const toast = document.getElementById("toast");
let timer;

// A refusal stays longer, since it has more to read.
export function showToast(text, { isError = false } = {}) {
  toast.textContent = text;
  toast.classList.toggle("refusal", isError);
  clearTimeout(timer);
  timer = setTimeout(() => (toast.textContent = ""), isError ? 15_000 : 6000);
}

export function addToToast(sentence) {
  showToast(`${toast.textContent.replace(sentence, "").trim()} ${sentence}`.trim());
}
