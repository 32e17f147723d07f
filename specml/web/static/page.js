// Each tab is a form. Results that no longer answer it are dimmed, and cannot be downloaded.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const jobs = JSON.parse($("#jobs").textContent);
const [predict, data] = document.forms;
const PLOT = { responsive: true, displaylogo: false, showSendToCloud: false };
const shown = new Map(); // by form: the question that its results answer
const pending = new Map(); // by element: the request that will fill it
let job;

const named = (form) => all("[name]", form);
const values = (form) => Object.fromEntries(new FormData(form));
// The open row and the unit of its spectra do not change a data set's table.
const question = (form) => JSON.stringify({ ...values(form), ...(form === data && { row: "", unit: "" }) });
const field = (form, name) => $(`[name="${name}"]`, form);

// The response, or an error whose message is for the user.
async function send(url, options) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    $("#offline").hidden = false;
    for (const form of document.forms) {
      shown.delete(form);
      empty($(".results", form));
    }
    throw new Error("");
  });
  $("#offline").hidden = true;
  if (response.ok) return response;
  const failure = `The explorer could not answer (${response.statusText}). Its terminal may say why.`;
  throw new Error(response.status === 422 ? await response.text() : failure);
}

function post(view, form, signal) {
  const headers = { "Content-Type": "application/json" };
  return send(`/${view}`, { method: "POST", headers, body: JSON.stringify(values(form)), signal });
}

function empty(target) {
  all(".js-plotly-plot", target).forEach((plot) => Plotly.purge(plot));
  target.replaceChildren();
}

function complain(target, { message }) {
  empty(target);
  const attributes = { className: "problem", role: "alert", textContent: message };
  if (message) target.append(Object.assign(document.createElement("p"), attributes));
}

// Put the server's answer in `target`, unless a later request overtakes it. True if it did.
async function fill(target, view, form) {
  const request = new AbortController();
  pending.get(target)?.abort();
  pending.set(target, request);
  refresh(form);
  try {
    const html = await (await post(view, form, request.signal)).text();
    empty(target);
    target.innerHTML = html;
    draw(target);
    return true;
  } catch (error) {
    if (!request.signal.aborted) complain(target, error);
    return false;
  } finally {
    if (pending.get(target) === request) pending.delete(target);
  }
}

async function draw(target) {
  for (const plot of all(".plot", target)) {
    if (plot.isConnected) await Plotly.newPlot(plot, { ...JSON.parse(plot.dataset.figure), config: PLOT });
    await new Promise(requestAnimationFrame);
  }
}

async function ask(form) {
  const asked = question(form);
  shown.delete(form);
  if (await fill($(".results", form), form.dataset.view, form)) shown.set(form, asked);
  refresh(form);
  if (form === data) openRow($(`[data-row="${field(data, "row").value}"]`));
}

function refresh(form) {
  const results = $(".results", form), state = $(".state", form);
  const busy = pending.has(results), fresh = shown.get(form) === question(form);
  const stale = !fresh && shown.has(form);
  state.textContent = busy ? "Working…" : stale ? state.dataset.stale : "";
  results.inert = busy || stale;
  if (form === predict) $("#save").disabled = !fresh;
  const saved = named(form).map((each) => [each.name, each.value]);
  sessionStorage.setItem(form.dataset.tab, JSON.stringify(Object.fromEntries(saved)));
}

function offer(select, options, wanted) {
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value)));
  if (options.some(([, value]) => value === wanted)) select.value = wanted;
}

// Set the controls for a job and one of its models. The unit starts anew, as do untouched examples.
function chooseJob(title, model) {
  const models = jobs.filter((each) => each.title === title), before = job;
  if (!models.length) return chooseJob(jobs[0].title);
  job = models.find((each) => each.model === model) ?? models[0];
  $("#job").value = title;
  offer($("#model"), models.map((each) => [each.label, each.model]), job.model);
  offer($("#unit"), job.units.map((unit) => [unit, unit]));
  $("#solvent").options[0].text = `not given (${job.solvent})`;
  $("#about").textContent = job.about;
  if (!before || $("#molecules").value === before.examples) $("#molecules").value = job.examples;
}

// Hide what the model ignores. A disabled control is not sent.
function arrange(form) {
  const uses = { solvent: job.solvent, spectrum: job.kind, box: job.takes_boxes, molecule: !job.takes_boxes };
  uses.choice = $("#model").length > 1;
  for (const part of all("[data-needs]", form)) {
    const { needs, file } = part.dataset, name = file && field(form, `${file}-name`).value;
    part.hidden = (needs !== "" && !uses[needs]) || name === "";
    if (file) $("strong", part).textContent = name;
    if (needs !== "choice") (file ? part : part.control).disabled = part.hidden;
  }
  $("#molecules").classList.toggle("unused", !$("[data-file=structures]").hidden);
}

// How the last file was to be read says nothing about the next, so those controls start anew.
function setFile(form, id, name = "", token = "") {
  named($(`[data-file=${id}]`)).forEach((each) => (each.value = ""));
  field(form, `${id}-name`).value = name;
  field(form, `${id}-token`).value = token;
  arrange(form);
}

async function upload(form, input) {
  const [file] = input.files, { limit, tooLarge } = input.dataset;
  if (!file) return;
  let token = tooLarge;
  try {
    if (file.size <= limit) token = await (await send("/upload", { method: "PUT", body: await file.arrayBuffer() })).text();
  } catch {
    token = ""; // the server then asks for the file again
  }
  input.value = ""; // so that the same file can be chosen after an edit
  setFile(form, input.id, file.name, token);
}

function openRow(row) {
  if (!row) return;
  for (const other of all("[data-row]")) {
    other.ariaCurrent = other === row;
    other.tabIndex = other === row ? 0 : -1;
  }
  field(data, "row").value = row.dataset.row;
  fill($("#sample"), "sample", data);
}

function openTab() {
  const tab = ["#predict", "#data"].includes(location.hash) ? location.hash.slice(1) : document.body.dataset.firstTab;
  for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  for (const form of document.forms) {
    form.hidden = form.dataset.tab !== tab;
    if (form.hidden) continue;
    if ($(".results", form).hasChildNodes()) all(".js-plotly-plot", form).forEach(Plotly.Plots.resize);
    else ask(form);
  }
}

for (const form of document.forms) {
  const saved = JSON.parse(sessionStorage.getItem(form.dataset.tab) ?? "{}");
  if (form === predict) chooseJob(saved.job, saved.model);
  for (const each of named(form).filter(({ name }) => name in saved)) {
    const offered = !each.options || [...each.options].some(({ value }) => value === saved[each.name]);
    if (offered) each.value = saved[each.name];
  }
  arrange(form);
  const askAnew = () => {
    if (form === data) field(data, "row").value = "";
    ask(form);
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    askAnew();
  });
  form.addEventListener("input", ({ target }) => {
    if (target.id === "molecules") setFile(form, "structures");
    refresh(form);
  });
  form.addEventListener("change", async ({ target }) => {
    if (target.type === "file") await upload(form, target);
    else if (!target.options) return;
    if (target.id === "job") chooseJob(target.value);
    if (target.id === "model") chooseJob(job.title, target.value);
    arrange(form);
    const sameRows = target.id === "data-display" && shown.get(form) === question(form);
    if (sameRows) openRow($("[data-row][aria-current=true]"));
    else askAnew();
  });
  for (const box of all("[data-file]", form)) {
    $("button", box).addEventListener("click", () => {
      setFile(form, box.dataset.file);
      askAnew();
    });
  }
}

$("#molecules").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) predict.requestSubmit();
});
$("#save").addEventListener("click", async () => {
  try {
    const href = URL.createObjectURL(await (await post("table", predict)).blob());
    Object.assign(document.createElement("a"), { href, download: "specml.csv" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    shown.delete(predict);
    complain($("#results"), error);
    refresh(predict);
  }
});
$("#table").addEventListener("click", ({ target }) => openRow(target.closest("[data-row]")));
$("#table").addEventListener("keydown", (event) => {
  const row = event.target.closest("[data-row]");
  const next = row && { Enter: row, " ": row, ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
  openRow(next);
});
addEventListener("hashchange", openTab);
openTab();
