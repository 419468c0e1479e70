// The keyboard's shortcuts, and the field that filters a list of choices.

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=checkbox])");
  if (event.repeat) {
    // A key that is held down acts once.
    if (event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form?.requestSubmit(event.target.form.querySelector("button"));
  } else if (field) {
    if (event.key === "Escape") field.blur();
    if (event.key === "Enter" && field.dataset.filters) event.preventDefault();
  } else if (!(event.ctrlKey || event.metaKey || event.altKey)) {
    const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]:not(.outdated *)`);
    if (!target) return;
    event.preventDefault();
    if (target.matches("textarea, summary")) target.focus();
    target.click();
  }
});

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.filters) return;
  const words = target.value.toLocaleLowerCase().split(/\s+/);
  for (const item of document.getElementById(target.dataset.filters).querySelectorAll("li")) {
    const text = item.textContent.toLocaleLowerCase();
    item.hidden = !item.querySelector(":checked") && !words.every((word) => text.includes(word));
  }
});
