// What every part of the simulator shares: the fit's setup, the store, the number format and the way to the server.
import { api, REFUSED, refusal, saveFile } from "../api.js";
import { pageData } from "../dom.js";
import { finishEntry, refusedEntry } from "../entry.js";
import { toast } from "../notices.js";
import { createStore, isObject, withDefaults } from "../store.js";
import { figureStyles } from "./figures.js";
import { followingFit } from "./fit.js";
import { listed, numberFormat } from "./format.js";
import { offersOf } from "./offers/offers.js";

export const setup = pageData("setup");
export const offers = offersOf(setup);
export const format = numberFormat(setup);
export const styles = figureStyles(format);

const published = setup.calibrations.find((each) => each.published);
const defaults = {
  content: {
    base_name: "",
    customers: 1000,
    segment: {},
    calibration: published ? { saved: published.name } : null,
    ...offers.content(setup),
  },
  view: { scenario: null, measure: "share", split: "", compared: null, ...offers.view },
};

/** A link or a saved scenario may name offers that this fit lacks. The rest of it is still of use. */
function admit(given) {
  const content = withDefaults(defaults.content, given);
  const calibration = given?.calibration !== null && isObject(content.calibration) ? content.calibration : null;
  const isGone = calibration?.saved && !setup.calibrations.some(({ name }) => name === calibration.saved);
  const usable = offers.admit({ ...content, calibration: isGone ? defaults.content.calibration : calibration }, setup);
  return isGone ? { ...usable, leftOut: [...usable.leftOut, `the calibration “${calibration.saved}”`] } : usable;
}

/** A saved scenario's content, as the store would hold it. */
export const admitted = (given) => admit(given).content;

export const state = createStore(defaults, (given) => {
  const { content, leftOut } = admit(given);
  if (leftOut.length) toast(`Left out, as this fit has nothing of that name: ${listed(leftOut)}.`, "warn");
  return content;
});

/** The edit that measures changes from `content`. */
export const asBase = (content, name) => ({ base: offers.scenarioOf(content), base_name: name });

const fitUrl = `/api/v1/fits/${setup.fit_id}`;

/** Posts to a route of the fit. `options` are those of `api`. */
export const askFit = (path, body, options) =>
  followingFit(state, () => api("POST", `${fitUrl}/${path}`, body, options));

/** Posts to the forecast's route, or to one below it. */
export const ask = (path, body, options) => askFit(offers.route + path, body, options);

const save = (path, body) => followingFit(state, () => saveFile("POST", `${fitUrl}/${offers.route}/${path}`, body));
export const saveExport = (extension, body) => save(`export.${extension}`, body);
export const saveSpreadsheet = (body) => save("spreadsheet", body);

const notDone = (action, reason) => refusal([{ message: `Not ${action}. ${reason}` }]);

/** Throws if a field shows something other than the store holds. `action` is what is then not done. */
export function checkEntries(action) {
  finishEntry();
  const field = refusedEntry();
  if (!field) return;
  field.focus();
  throw notDone(action, `${field.ariaLabel ?? field.labels[0].textContent}: ${field.validationMessage}`);
}

/** The content, to save or share. Throws if it is not what the screen shows, or if it cannot be forecast. */
export async function acceptedContent(action) {
  checkEntries(action);
  const { content } = state;
  await ask("", content).catch((error) => {
    throw error.status === REFUSED ? notDone(action, error.problems[0]?.message ?? error.message) : error;
  });
  return content;
}
