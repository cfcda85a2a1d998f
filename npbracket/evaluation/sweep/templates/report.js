"use strict";

const byId = (id) => document.getElementById(id);
const collator = new Intl.Collator("en", { numeric: true });

function compareKeys(a, b) {
  // The collator alone would put 0.3 before 0.05.
  return Number.isNaN(a - b) ? collator.compare(a, b) : a - b;
}

function sortBy(heading) {
  const table = heading.closest("table");
  const current = heading.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : heading.dataset.first === "ascending";
  forgetOrder(table);
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const keyOf = (row) => {
    const cell = row.cells[heading.cellIndex];
    return cell ? (cell.dataset.value ?? cell.textContent) : "";
  };
  const rows = [...table.tBodies[0].rows].map((row) => [keyOf(row), row]);
  // Rows without a value go last in either direction.
  rows.sort(([a], [b]) => (a === "") - (b === "") || compareKeys(a, b) * (ascending ? 1 : -1));
  for (const [, row] of rows) table.tBodies[0].append(row);
}

function forgetOrder(table) {
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
}

function bracketed(phrase, label) {
  const words = phrase.split(" ");
  if (words.length !== 3) return label;
  const [a, b, c] = words;
  return label === "left" ? `(${a} ${b}) ${c}` : label === "right" ? `${a} (${b} ${c})` : label;
}

function setUpPicker({ datasets, models, tests }) {
  const pickers = [byId("model-A"), byId("model-B")];
  const chosen = () => pickers.map((picker) => picker.selectedIndex);

  function offerSeeds() {
    const seeds = new Set(chosen().flatMap((model) => models[model].map((run) => run.seeds)));
    byId("seeds").replaceChildren(...[...seeds].map((text) => new Option(text)));
    list();
  }

  function list() {
    const body = byId("phrases");
    body.replaceChildren();
    forgetOrder(body.closest("table"));
    byId("tally").textContent = fill(body);
    body.closest(".scroll").hidden = !body.rows.length;
  }

  // Adds the rows, and returns a sentence about them.
  function fill(body) {
    const [first, second] = chosen();
    if (first === second) return "Choose two different models.";
    const runs = chosen().map(
      (model) => models[model].find((run) => run.seeds === byId("seeds").value) ?? models[model][0],
    );
    if (runs[0].dataset !== runs[1].dataset) return "These two were scored on different phrases.";
    const questions = datasets[runs[0].dataset];
    const unscored = new Set(runs.flatMap((run) => run.unscored));
    const wanted = byId("search").value.trim().toLowerCase();
    const wins = [0, 0];
    let count = 0;
    questions.forEach(([phrase, gold], n) => {
      const answers = runs.map((run) => run.mistakes[n] ?? run.alternatives[n] ?? gold);
      const areRight = runs.map((run) => !(n in run.mistakes));
      if (unscored.has(n) || answers[0] === answers[1]) return;
      count += 1;
      areRight.forEach((isRight, side) => (wins[side] += isRight));
      if (!phrase.toLowerCase().includes(wanted)) return;
      const row = body.appendChild(document.createElement("tr"));
      const add = (textContent, kind = "") =>
        Object.assign(row.insertCell(), { textContent, className: `text wraps ${kind}` });
      add(phrase);
      add(bracketed(phrase, gold));
      areRight.forEach((isRight, side) => {
        const answer = bracketed(phrase, answers[side]);
        add(`${isRight ? "✓" : "✗"} ${answer}`, isRight ? "right" : "wrong");
      });
    });
    const p = tests[`${first} ${second}`] ?? tests[`${second} ${first}`];
    const matches = `${body.rows.length} of the ${count} ${body.rows.length === 1 ? "contains" : "contain"}`;
    return (
      `They disagree on ${count} of ${questions.length - unscored.size} scored phrases: ` +
      `A is right on ${wins[0]}, and B on ${wins[1]}. Holm p for the two models: ${p}.` +
      (wanted && ` ${matches} “${wanted}”.`)
    );
  }

  for (const picker of pickers) picker.addEventListener("change", offerSeeds);
  byId("seeds").addEventListener("change", list);
  byId("search").addEventListener("input", list);
  for (const link of document.querySelectorAll("[data-pair]")) {
    link.addEventListener("click", () => {
      link.dataset.pair.split(" ").forEach((model, side) => (pickers[side].selectedIndex = model));
      offerSeeds();
    });
  }
  offerSeeds();
}

// Paper does not scroll, so the style sheet shrinks each table by its width.
function measureTables() {
  for (const table of document.querySelectorAll("table")) {
    table.classList.add("measuring");
    table.style.setProperty("--width", table.offsetWidth || 1);
    table.classList.remove("measuring");
  }
}

addEventListener("beforeprint", measureTables);
for (const heading of document.querySelectorAll("th[data-first]")) {
  heading.addEventListener("click", () => sortBy(heading));
}
if (byId("answers")) setUpPicker(JSON.parse(byId("answers").textContent));
