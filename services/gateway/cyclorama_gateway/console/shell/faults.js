// The lab's faults, which are in plain words already.

import { el, icon, sentence } from "../ui.js";

export const faultList = (faults) =>
  faults.length
    ? el("ul.faults", faults.map((fault) => el("li", icon("warning"), el("span", sentence(fault)))))
    : el("p.quiet", "Nothing is wrong.");
