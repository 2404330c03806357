// A simulator's offers are the items of a menu or competing products. All that the shared parts know of either:
//
//   route                          under /fits/{id}, of the forecast
//   content(setup), view           the store's defaults, besides those that both have
//   admit(content, setup)          outside content made fit for the page, and the names `leftOut` of it
//   scenarioOf(content)            the offers' terms alone, as a base, a compared column and a calibration hold them
//   calibratedIn, sold(scenario)   the calibration's key for its scenario, and the offers that have sales in it
//   exportOptions(variable)        more fields of an export
//   outcome, groupOutcome, compare the server's answers as outcomes, which outcomes.js describes
//   overview()                     makes the first tab's charts, and gives the function that draws a forecast
//   words
import { items } from "./items.js";
import { products } from "./products.js";

/** For a fit's setup or for a forecast. */
export const offersOf = (answer) => (answer.items ? items : products);
