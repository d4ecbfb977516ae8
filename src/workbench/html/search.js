// @ts-check
// Keeps the entries of the index that have every word of the query.

const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const tally = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));

/** @type {[HTMLLIElement, string][]} */
const entries = [...document.querySelectorAll("li")].map((item) => [
  item,
  `${item.textContent} ${item.dataset.words}`.toLowerCase(),
]);

/** @returns {void} */
function filter() {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const [item, text] of entries) {
    item.hidden = !words.every((word) => text.includes(word));
  }
  const shown = entries.filter(([item]) => !item.hidden).length;
  tally.textContent = `${shown} of ${entries.length} pages`;
}

input.addEventListener("input", filter);
input.value ||= new URLSearchParams(location.search).get("q") ?? "";
filter();
