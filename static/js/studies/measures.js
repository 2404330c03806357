import { find, pageData } from "../dom.js";
import { plotSharePoints } from "./share-points.js";

const { points, locale } = pageData("share-point-data");
plotSharePoints(find("#share-points"), points, locale);
