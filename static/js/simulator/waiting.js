// Opens the simulator as soon as the study has a published fit.
import { find, goTo } from "../dom.js";
import { poll } from "../jobs/watch.js";

const reload = () => goTo();
poll(find("[data-fits]").dataset.fits, ({ items }) => items.some((fit) => fit.published)).then(reload, reload);
