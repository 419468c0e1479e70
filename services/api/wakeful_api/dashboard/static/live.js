// Keeps the page up to date. Each event from the feed only triggers a refresh, which fetches the
// whole page again. That page names the last event that it reflects, and the feed resumes from
// there, so an outage cannot leave a gap.

import { holdWhatChanges } from "./holds.js";
import { morphPage } from "./morph.js";
import { showToast } from "./toast.js";

const FORMATS = {
  clock: { hour: "2-digit", minute: "2-digit" },
  "clock-second": { hour: "2-digit", minute: "2-digit", second: "2-digit" },
  weekday: { weekday: "short", hour: "2-digit", minute: "2-digit" },
  day: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" },
};
const formatters = Object.fromEntries(
  Object.entries(FORMATS).map(([name, parts]) => [
    name,
    new Intl.DateTimeFormat(undefined, { ...parts, hourCycle: "h23" }),
  ]),
);
const page = document.getElementById("page");
const offline = document.getElementById("offline");

let feed = null;
let refreshing = false;
let stale = false;
let refreshedAt = Date.now();
let shownAddress = currentAddress();
let endPause = () => {};
const waiting = [];

// Resolves once a fetch that began after this call has ended, even if it failed.
export function refresh({ atOnce = false } = {}) {
  stale = true;
  const refreshed = new Promise((resolve) => waiting.push({ resolve, atOnce }));
  if (atOnce) endPause();
  if (!refreshing) refreshWhileStale();
  return refreshed;
}

// Shows another address without loading the scripts again, so that the toast and the holds remain.
export function goTo(address) {
  history.pushState(null, "", address);
  return refresh({ atOnce: true });
}

async function refreshWhileStale() {
  refreshing = true;
  while (stale && !document.hidden) {
    stale = false;
    const [startedAt, served] = [Date.now(), waiting.splice(0)];
    try {
      await fetchAndMorph();
      offline.textContent = "";
      openFeed();
      document.dispatchEvent(new Event("refreshed"));
    } catch {
      offline.textContent = "Wakeful does not answer, so this page may be out of date. Retrying…";
      closeFeed();
      stale = true;
    }
    refreshedAt = Date.now();
    for (const { resolve } of served) resolve();
    if (waiting.some(({ atOnce }) => atOnce)) continue;
    // Pause in proportion to the time taken, so that a burst of events cannot keep the api busy.
    const pause = offline.textContent ? 1000 : Math.min(Math.max(300, 3 * (refreshedAt - startedAt)), 3000);
    await new Promise((resolve) => setTimeout((endPause = resolve), pause));
  }
  refreshing = false;
}

async function fetchAndMorph() {
  const address = currentAddress();
  const response = await fetch(address, { signal: AbortSignal.timeout(20_000) });
  if (response.status >= 500) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (address !== currentAddress()) return;
  localiseTimes(fresh);
  // Nothing of the old page may stay once the session has ended, or the user has moved on.
  const isSignedOut = response.status === 401 && !document.getElementById("sign-in");
  const isNewPage = isSignedOut || address !== shownAddress;
  // Leave the log alone while the user has scrolled back to read it.
  const log = document.querySelector("[data-follow]");
  const following = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 30;
  log?.toggleAttribute("data-keep", !following);
  document.title = fresh.title;
  holdWhatChanges(() => morphPage(page, fresh.getElementById("page"), { keepTyped: !isNewPage }), { isNewPage });
  if (isSignedOut) showToast("");
  if (following) scrollLogsToEnd();
  if (isNewPage) {
    shownAddress = address;
    scrollTo(0, 0);
    centreMarkedItems();
    document.querySelector("[data-start]")?.focus({ preventScroll: true });
  }
}

function currentAddress() {
  return location.pathname + location.search;
}

function openFeed() {
  if (!page.dataset.feed || document.hidden) return closeFeed();
  if (feed) return;
  feed = new EventSource(page.dataset.feed);
  feed.onmessage = () => refresh();
  feed.onerror = () => {
    closeFeed();
    setTimeout(refresh, 1000);
  };
}

function closeFeed() {
  feed?.close();
  feed = null;
}

function localiseTimes(root) {
  const today = new Date().toDateString();
  for (const element of root.querySelectorAll("[datetime]")) {
    const moment = new Date(element.getAttribute("datetime"));
    let format = element.dataset.format;
    if (!formatters[format]) {
      const clock = format === "second" ? "clock-second" : "clock";
      format = moment.toDateString() === today ? clock : "day";
    }
    element.textContent = formatters[format].format(moment);
  }
}

function scrollLogsToEnd() {
  for (const log of document.querySelectorAll("[data-follow]")) log.scrollTop = log.scrollHeight;
}

// Scroll each data-scrolls box, and not the window, to its marked item if that is out of sight.
function centreMarkedItems() {
  for (const item of document.querySelectorAll("[data-centre]")) {
    const box = item.closest("[data-scrolls]");
    const [inner, outer] = [item.getBoundingClientRect(), box.getBoundingClientRect()];
    if (inner.top >= outer.top && inner.bottom <= outer.bottom && inner.right <= outer.right) continue;
    box.scrollBy((inner.left + inner.right - outer.left - outer.right) / 2, (inner.top + inner.bottom - outer.top - outer.bottom) / 2);
  }
}

localiseTimes(document);
scrollLogsToEnd();
centreMarkedItems();
openFeed();
// A link from another site sends no cookie, and so gets the sign-in form. A refresh does send it.
if (document.getElementById("sign-in") && location.pathname !== "/sign-in") refresh();
// Poll as well, because new output, spending and a stopped service produce no event.
setInterval(() => {
  if (Date.now() - refreshedAt >= 1000 * page.dataset.refresh) refresh();
}, 250);
addEventListener("popstate", () => refresh({ atOnce: true }));
// Another tab has signed in or out.
addEventListener("storage", () => refresh({ atOnce: true }));
// A browser's tabs share six connections to each host, so a hidden tab closes its feed.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) closeFeed();
  else refresh();
});
