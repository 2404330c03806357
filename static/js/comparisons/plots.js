// Each compared fit's predicted against observed shares, fetched when its plot comes into view.
import { api } from "../api.js";
import { find, findAll } from "../dom.js";
import { showFailure } from "../notices.js";
import { plotSharePoints } from "../studies/share-points.js";

async function show(figure) {
  const { points } = await api("GET", `/api/v1/fits/${figure.dataset.fit}/measures`);
  plotSharePoints(find(".chart", figure), points, figure.parentElement.dataset.locale);
}

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      show(target).catch(showFailure);
    }
  },
  { rootMargin: "300px" },
);
for (const figure of findAll(".plots figure")) observer.observe(figure);
