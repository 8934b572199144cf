// @ts-check
"use strict";

/**
 * Lets the reader step through one run.
 * @param {Element} trace
 * @returns {void}
 */
function stepThrough(trace) {
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => Array.from(trace.querySelectorAll(selector));
  const slider = /** @type {HTMLInputElement} */ (all("input")[0]);
  const [steps, lanes, track] = [all(".steps li"), all("[data-thread]"), all(".track")[0]];
  const width = Number(track.dataset.step);

  /** @type {(wanted: number) => void} */
  const show = (wanted) => {
    const at = Math.max(0, Math.min(steps.length - 1, wanted));
    const x = width * at + width / 2;
    slider.value = String(at);
    all("output")[0].textContent = `step ${at + 1} of ${steps.length}`;
    steps.forEach((step, index) => step.setAttribute("aria-current", String(index === at)));
    all(".moving")[0].setAttribute("transform", `translate(${x})`);
    all(".later")[0].toggleAttribute("hidden", at === steps.length - 1);
    track.scrollLeft = x - track.clientWidth / 2;
    all(".steps")[0].scrollTop = steps[at].offsetTop - 110;
    all(".now")[0].replaceChildren(...lanes.map((lane) => {
      const bars = /** @type {SVGElement[]} */ (Array.from(lane.querySelectorAll("rect")));
      const open = bars.filter((bar) => Number(bar.dataset.from) <= at && at < Number(bar.dataset.to));
      const item = document.createElement("li");
      item.textContent = `${lane.dataset.thread} ${open.slice(-6).map((bar) => bar.textContent).join(", ") || "holds nothing"}`;
      return item;
    }));
  };
  slider.addEventListener("input", () => show(Number(slider.value)));
  all("button").forEach((button) => button.addEventListener("click", () => show(Number(slider.value) + Number(button.value))));
  steps.forEach((step, index) => step.addEventListener("click", () => show(index)));
  all("circle").forEach((dot) => dot.addEventListener("click", () => show(Number(dot.dataset.step))));
  show(steps.length - 1);
}

/**
 * Shows the findings that have every word of the search, and the chosen reach.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function filterFindings(form) {
  const data = new FormData(form);
  const words = String(data.get("words")).toLowerCase().split(/\s+/);
  const findings = /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll("[data-reach]")));
  for (const finding of findings) {
    const text = String(finding.textContent).toLowerCase();
    finding.hidden = !words.every((word) => text.includes(word)) || !["", finding.dataset.reach].includes(String(data.get("reach")));
  }
  form.querySelectorAll("output")[0].textContent = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length} shown`;
}

document.querySelectorAll(".trace").forEach(stepThrough);
document.querySelectorAll("form").forEach((form) => {
  form.addEventListener("input", () => filterFindings(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  filterFindings(form);
});
