// A menu design's dry run: the rough numbers, and the margins that each size of sample gives.
import { api, refusal, saveFile } from "../api.js";
import { chart, colour } from "../chart.js";
import { el, find, findAll, pageData } from "../dom.js";
import { formValues, onSubmit, showErrors } from "../forms.js";
import { watchJob } from "../jobs/watch.js";
import { keepDraft } from "./drafts.js";
import { nameKey } from "./names.js";

const url = find("#preview").dataset.design;
const form = find("#dry-run");
const result = find("#dry-result");
const margins = chart(find("#margins"));
const percent = (value, signDisplay = "auto") =>
  value.toLocaleString("en", { style: "percent", minimumFractionDigits: 1, signDisplay });
const count = (value) => value.toLocaleString("en");
/** For each part of the prior, its fields' attribute and what they multiply it by. */
const GUESSES = { shares: ["share", 100], elasticities: ["elasticity", 1] };

const inUnits = (value, unit) => (value === undefined ? "" : Number((value * unit).toPrecision(10)));

function fillPrior(prior) {
  for (const part of ["elasticity", "substitution"]) form.elements[`prior.${part}`].value = prior[part];
  for (const [part, [kind, unit]] of Object.entries(GUESSES)) {
    const given = new Map(Object.entries(prior[part]).map(([name, value]) => [nameKey(name), value]));
    for (const field of findAll(`[data-${kind}]`, form)) {
      field.value = inUnits(given.get(nameKey(field.dataset[kind])), unit);
    }
  }
}

function fill(trial) {
  fillPrior(trial.prior ?? pageData("prior"));
  for (const name of ["fit_id", "section", "item"]) form.elements[name].value = trial[name] ?? "";
  for (const name of ["rise", "target"]) form.elements[name].value = inUnits(trial[name], 100);
  showSource();
}

function read() {
  const { fit_id, prior, rise, target, section, item } = formValues(form);
  for (const [part, [kind, unit]] of prior ? Object.entries(GUESSES) : []) {
    const filled = findAll(`[data-${kind}]`, form).filter((field) => field.value);
    prior[part] = Object.fromEntries(filled.map((field) => [field.dataset[kind], field.valueAsNumber / unit]));
  }
  return { fit_id, prior, rise: rise / 100, target: target / 100, section, item };
}

function showSource() {
  find("#rough").hidden = find("#rough fieldset").disabled = form.elements.fit_id.value !== "";
}

/** A line across the margin of each forecast, and a dashed one at each true change. */
function chartOptions({ rises, sample_sizes: sizes }) {
  const line = (size, at) => (rise, row) => {
    const place = row + 0.22 * (at - (sizes.length - 1) / 2);
    return {
      type: "line",
      name: `${size} respondents`,
      color: colour(`series-${at + 1}`),
      lineStyle: { width: 4 },
      symbol: "circle",
      symbolSize: (_, { dataIndex }) => (dataIndex === 1 ? 10 : 0),
      data: [-1, 0, 1].map((side) => [rise.forecasts[at] + side * rise.margins[at], place]),
    };
  };
  const rows = rises.map((_, row) => row);
  return {
    legend: { top: "auto", bottom: 0 },
    grid: { top: 30, bottom: 76 },
    xAxis: {
      type: "value",
      name: "Forecast change in revenue",
      nameLocation: "middle",
      nameGap: 26,
      axisLine: { onZero: false },
      axisLabel: { formatter: (value) => percent(value, "exceptZero"), hideOverlap: true },
    },
    yAxis: {
      type: "value",
      inverse: true,
      min: -0.5,
      max: rows.length - 0.5,
      splitLine: { show: false },
      axisLine: { lineStyle: { color: colour("muted") } },
      axisLabel: { customValues: rows, formatter: (row) => rises[row].name, width: 110, overflow: "truncate" },
    },
    series: [
      ...sizes.flatMap((size, at) => rises.map(line(size, at))),
      ...rises.map(({ change }, row) => ({
        type: "line",
        name: "Simulated truth",
        color: colour("text"),
        lineStyle: { type: "dashed", width: 1.5 },
        symbol: "none",
        data: [-0.4, 0.4].map((side) => [change, row + side]),
      })),
    ],
  };
}

function show(found) {
  const cell = (main, note) => el("td", { class: "num" }, main, note && el("div", { class: "muted small" }, note));
  const row = (each) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, each.name),
      cell(percent(each.change, "exceptZero")),
      each.margins.map((margin, at) =>
        cell(`±${percent(margin)}`, `right sign in ${Math.round(100 * each.right_sign[at])}%`),
      ),
      cell(count(each.respondents_needed), `for ±${percent(each.target)}`),
    );
  const titles = ["Change", ...found.sample_sizes.map((size) => `${size} respondents`), "Respondents needed"];
  const heads = titles.map((title) => el("th", { class: "num" }, title));
  find("#margin-head").replaceChildren(el("tr", {}, el("th", {}, "Rise in"), heads));
  find("#margin-rows").replaceChildren(...found.rises.map(row));
  find("#advice").replaceChildren(
    el("strong", {}, `${count(found.advised_respondents)} respondents`),
    [" are advised, on simulated answers.", ...found.notes].join(" "),
  );
  result.hidden = false;
  margins.draw(() => chartOptions(found));
}

/** The address names the job whose result goes with the form. */
const jobInAddress = () => new URLSearchParams(location.search).get("job");
const setJob = (id) => history.replaceState(history.state, "", location.pathname + (id ? `?job=${id}` : ""));

async function follow(id) {
  const job = await watchJob(id, find("#dry-progress"));
  if (jobInAddress() !== String(id)) return;
  if (job.state === "failed") throw refusal([{ message: job.error }]);
  if (job.result_url !== location.pathname + location.search || !job.result) return;
  fill(job.result.trial);
  show(job.result);
}

fillPrior(pageData("prior"));
keepDraft(form);
showSource();
form.addEventListener("input", () => {
  showSource();
  setJob(null);
  result.hidden = true;
});
onSubmit(form, async (_, button) => {
  const trial = read();
  if (button.value === "answers") {
    return saveFile("POST", `${url}/simulated-answers.csv`, { prior: trial.prior, fit_id: trial.fit_id });
  }
  const { id } = await api("POST", `${url}/dry-run`, trial);
  setJob(id);
  await follow(id);
});
if (jobInAddress()) follow(Number(jobInAddress())).catch((error) => showErrors(form, error));
