// @ts-check
"use strict";

/**
 * The elements below `root` that match.
 * @param {ParentNode} root
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(root, selector) {
  return Array.from(root.querySelectorAll(selector));
}

/**
 * Lets the reader step through one run, and gives the function that moves by some steps.
 * @param {HTMLElement} trace
 * @returns {(by: number) => void}
 */
function stepThrough(trace) {
  /** @type {(selector: string) => HTMLElement} */
  const one = (selector) => all(trace, selector)[0];
  const slider = /** @type {HTMLInputElement} */ (one("input"));
  const steps = all(trace, ".steps li");
  const view = one(".lanes");
  const width = Number(one(".track").dataset.step);
  let at = steps.length - 1;

  /** @type {(lane: HTMLElement) => HTMLElement} */
  const holdings = (lane) => {
    const open = all(lane, "[data-from]").filter((bar) => Number(bar.dataset.from) <= at && at < Number(bar.dataset.to));
    const item = document.createElement("li");
    item.textContent = `${lane.dataset.thread} ${open.map((bar) => all(bar, "title")[0].textContent).join(", ") || "holds nothing"}`;
    return item;
  };

  /** @type {(wanted: number) => void} */
  const show = (wanted) => {
    at = Math.max(0, Math.min(steps.length - 1, wanted));
    const x = width * at + width / 2;
    slider.value = String(at);
    one("output").textContent = `step ${at + 1} of ${steps.length}`;
    one(".current").replaceChildren(...Array.from(steps[at].childNodes, (node) => node.cloneNode(true)));
    steps.forEach((step, index) => step.setAttribute("aria-current", String(index === at)));
    one(".moving").setAttribute("transform", `translate(${x})`);
    one(".later").toggleAttribute("hidden", at === steps.length - 1);
    const dot = all(trace, `circle[data-step="${at}"]`)[0];
    view.scrollTo(x - (view.clientWidth - one(".names").clientWidth) / 2, dot ? Number(dot.getAttribute("cy")) - view.clientHeight / 2 : view.scrollTop);
    one(".steps").scrollTop = steps[at].offsetTop - 110;
    one(".now").replaceChildren(...all(trace, "[data-thread]").map(holdings));
  };
  // A bar's label stays in view while its start is scrolled away.
  const moveLabels = () => all(trace, "[data-from][x]").forEach((bar) => {
    all(bar, "text")[0].setAttribute("x", String(5 + Math.max(0, view.scrollLeft - width / 2 - Number(bar.getAttribute("x")))));
  });
  view.addEventListener("scroll", moveLabels);
  slider.addEventListener("input", () => show(Number(slider.value)));
  all(trace, "button").forEach((button) => button.addEventListener("click", () => show(at + Number(button.getAttribute("value")))));
  steps.forEach((step, index) => step.addEventListener("click", () => show(index)));
  all(trace, "circle").forEach((dot) => dot.addEventListener("click", () => show(Number(dot.dataset.step))));
  // After the browser's Back, it may have put an old value into the slider.
  window.addEventListener("pageshow", () => show(at));
  trace.closest("details")?.addEventListener("toggle", () => show(at));
  show(at);
  moveLabels();
  return (by) => show(at + by);
}

/**
 * Shows the entries that have every word of the search, and are of the chosen group.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function filterEntries(form) {
  const data = new FormData(form);
  const words = String(data.get("words")).toLowerCase().split(/\s+/);
  const entries = all(document, "[data-words]");
  for (const entry of entries) {
    const text = String(entry.dataset.words).toLowerCase();
    entry.hidden = !words.every((word) => text.includes(word)) || !["", entry.dataset.group].includes(String(data.get("group")));
  }
  all(form, "output")[0].textContent = `${entries.filter((entry) => !entry.hidden).length} of ${entries.length} shown`;
}

/**
 * Opens the entry that the address names.
 * @returns {void}
 */
function openLinked() {
  const entry = all(document, "details").find((it) => `#${it.id}` === location.hash);
  entry?.setAttribute("open", "");
  entry?.scrollIntoView();
}

const traces = all(document, ".trace").map((element) => ({ element, move: stepThrough(element) }));

// The arrow keys move the run that has the focus, or else the first one in view.
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || event.altKey || event.ctrlKey || event.metaKey || document.activeElement?.matches("[type=search], select")) return;
  const open = traces.filter(({ element }) => element.closest("details[open]:not([hidden])"));
  const trace = open.find(({ element }) => element.contains(document.activeElement))
    ?? open.find(({ element }) => element.getBoundingClientRect().bottom > 0)
    ?? open.at(-1);
  trace?.move(by);
  if (trace) event.preventDefault();
});

document.querySelectorAll("form").forEach((form) => {
  form.addEventListener("input", () => filterEntries(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("pageshow", () => filterEntries(form));
  filterEntries(form);
});
window.addEventListener("hashchange", openLinked);
openLinked();
