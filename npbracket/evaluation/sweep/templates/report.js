"use strict";

// The page shows what its address says. Every control changes the address, and then calls show().
let choices = new URLSearchParams(location.search);

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const collator = new Intl.Collator("en", { numeric: true });

function addressWith(changes, anchor) {
  const changed = new URLSearchParams(choices);
  for (const [key, value] of changes) {
    if (value) changed.set(key, value);
    else changed.delete(key);
  }
  return Object.assign(new URL(location.href), { search: changed, hash: anchor });
}

function choose(changes, { anchor = location.hash, isStep = true } = {}) {
  const address = addressWith(changes, anchor);
  choices = address.searchParams;
  show();
  if (isStep) history.pushState(null, "", address);
  else history.replaceState(null, "", address);
}

function show() {
  for (const showPhrases of phraseLists) showPhrases();
  for (const table of all("[data-sort]")) sort(table);
  for (const link of all("[data-pair]")) {
    link.href = addressWith(new URLSearchParams(link.dataset.pair), link.hash);
  }
  measurePinnedCells();
}

function compareKeys(a, b) {
  // The collator alone would put 0.3 before 0.05.
  return Number.isNaN(a - b) ? collator.compare(a, b) : a - b;
}

// The address has a column's key, after a minus if the order is descending.
function sort(table) {
  const wanted = choices.get(table.dataset.sort) ?? "";
  const sign = wanted.startsWith("-") ? -1 : 1;
  const heading = all("[data-key]", table).find((th) => th.dataset.key === wanted.replace(/^-/, ""));
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows];
  rows.forEach((row, place) => (row.dataset.place ??= place));
  rows.sort((a, b) => a.dataset.place - b.dataset.place);
  if (heading) {
    const keyOf = (row) => {
      const cell = row.cells[heading.cellIndex];
      return cell.dataset.value ?? cell.textContent;
    };
    // Rows without a value go last in either direction.
    const order = (a, b) => (a === "") - (b === "") || compareKeys(a, b) * sign;
    rows.sort((a, b) => order(keyOf(a), keyOf(b)));
  }
  for (const row of rows) table.tBodies[0].append(row);
}

function sortBy(heading) {
  const current = heading.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : heading.dataset.first === "ascending";
  choose([[heading.closest("table").dataset.sort, (ascending ? "" : "-") + heading.dataset.key]]);
}

function bracketed(phrase, label) {
  const words = phrase.split(" ");
  if (words.length !== 3) return label;
  const [a, b, c] = words;
  return label === "left" ? `(${a} ${b}) ${c}` : label === "right" ? `${a} (${b} ${c})` : label;
}

function addPhrase(body, phrase, gold, answers, areRight) {
  const row = body.appendChild(document.createElement("tr"));
  const add = (tag, textContent, className) =>
    row.append(Object.assign(document.createElement(tag), { textContent, className }));
  add("th", phrase, "text");
  add("td", bracketed(phrase, gold), "text wraps");
  answers.forEach((answer, side) => {
    const [mark, kind] = areRight[side] ? ["✓", "right"] : ["✗", "wrong"];
    add("td", `${mark} ${bracketed(phrase, answer)}`, `text wraps ${kind}`);
  });
}

// Returns the function that lists the phrases on which the chosen pair disagrees.
function setUpPhraseList(section) {
  const { questions, names, models, tests } = JSON.parse(section.querySelector("script").textContent);
  const field = (name) => section.querySelector(`[name=${name}]`);
  const chosen = (name) => choices.get(name + section.dataset.suffix) ?? "";
  const body = section.querySelector("tbody");

  // Adds the rows, and returns a sentence about them.
  function fill([first, second], runs) {
    if (first === second) return "Choose two different models.";
    const unscored = new Set(runs.flatMap((run) => run.unscored));
    const wanted = chosen("word").trim().toLowerCase();
    const wins = [0, 0];
    let count = 0;
    questions.forEach(([phrase, gold], n) => {
      const answers = runs.map((run) => run.mistakes[n] ?? run.alternatives[n] ?? gold);
      const areRight = runs.map((run) => !(n in run.mistakes));
      if (unscored.has(n) || answers[0] === answers[1]) return;
      count += 1;
      areRight.forEach((isRight, side) => (wins[side] += isRight));
      if (phrase.toLowerCase().includes(wanted)) addPhrase(body, phrase, gold, answers, areRight);
    });
    const p = tests[`${first} ${second}`] ?? tests[`${second} ${first}`];
    const matches = `${body.rows.length} of the ${count} ${body.rows.length === 1 ? "contains" : "contain"}`;
    return (
      `They disagree on ${count} of ${questions.length - unscored.size} scored phrases: ` +
      `“${names[first]}” is right on ${wins[0]}, and “${names[second]}” on ${wins[1]}. Holm p: ${p}.` +
      (wanted && ` ${matches} “${wanted}”.`)
    );
  }

  for (const name of ["a", "b", "run", "word"]) {
    field(name).addEventListener("input", ({ target }) => {
      // Back should not undo a search one letter at a time.
      choose([[name + section.dataset.suffix, target.value]], { isStep: name !== "word" });
    });
  }

  return () => {
    const pair = ["a", "b"].map((side, usual) => {
      const model = names.includes(chosen(side)) ? names.indexOf(chosen(side)) : usual;
      field(side).selectedIndex = model;
      section.querySelector(`[data-key=${side}] button`).textContent = names[model];
      return model;
    });
    const seeds = new Set(pair.flatMap((model) => models[model].map((run) => run.seeds)));
    if (seeds.size > 1) seeds.delete(""); // a model without seeds faces each of its rival's
    field("run").replaceChildren(...[...seeds].map((text) => new Option(text)));
    if (seeds.has(chosen("run"))) field("run").value = chosen("run");
    if (field("word").value !== chosen("word")) field("word").value = chosen("word");
    const runs = pair.map(
      (model) => models[model].find((run) => run.seeds === field("run").value) ?? models[model][0],
    );
    body.replaceChildren();
    section.querySelector(".tally").textContent = fill(pair, runs);
    body.closest(".scroll").hidden = !body.rows.length;
  };
}

function measurePinnedCells() {
  for (const frame of all(".scroll")) {
    frame.style.setProperty("--pinned", `${frame.querySelector("thead tr > *").offsetWidth}px`);
  }
}

// Paper does not scroll, so the style sheet shrinks each table by its width.
function measureTables() {
  for (const table of all("table")) {
    table.classList.add("measuring");
    table.style.setProperty("--width", table.offsetWidth || 1);
    table.classList.remove("measuring");
  }
}

const phraseLists = all(".disagreements").map(setUpPhraseList);
for (const heading of all("[data-key]")) heading.addEventListener("click", () => sortBy(heading));
for (const link of all("[data-pair]")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // it opens in a new tab
    event.preventDefault();
    choose(new URLSearchParams(link.dataset.pair), { anchor: link.hash });
    document.querySelector(link.hash).scrollIntoView();
  });
}
for (const frame of all(".scroll")) {
  // A browser leaves a cell that is partly in view where it is, even under the pinned ones.
  frame.addEventListener("focusin", ({ target }) => {
    const isPinned = target.closest("th, td")?.cellIndex === 0;
    if (!isPinned && target.matches(":focus-visible")) {
      target.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  });
}
addEventListener("popstate", () => {
  choices = new URLSearchParams(location.search);
  show();
});
addEventListener("resize", measurePinnedCells);
addEventListener("beforeprint", measureTables);
show();
