// Running a study: starting subjects, following them, and getting the tables. #/study/NAME/CODE shows one subject.

import { path, post, watch } from "../api.js";
import { mountPanels } from "../panels.js";
import { onStatus } from "../shell/status.js";
import { el, fill, notice, segments, sentence } from "../ui.js";
import { runningCard } from "./study/running.js";
import { startCard } from "./study/start.js";
import { subjectsCard } from "./study/subjects.js";
import { tablesCard } from "./study/tables.js";
import { trialsCard } from "./study/trials.js";

export const styled = true;

const NO_STUDY = "This world is not a study. Give its script a world.study(…), or try cyclorama up reaction-time --study.";
const PILOT = "The lab runs without --study, so conditions can change between subjects. Runs are marked as pilots in the tables.";

export async function mount(root, chosen, code) {
  let [latest, isLocked, isStarting] = [null, true, false];
  /** The path of a request about the study that is shown. */
  const at = (where) => `/study${where}${path`?study=${chosen ?? latest.study}`}`;
  const refresh = () => watching.refresh();

  /** The script may start over meanwhile, which is not worth showing. */
  async function begin(where, body) {
    isStarting = true;
    try {
      latest = await post(at(where), body);
    } finally {
      isStarting = false;
      refresh();
    }
  }

  const cards = [startCard(begin), runningCard(refresh), subjectsCard(at, begin, refresh), tablesCard(at)];
  const [start, running, subjects, tables] = cards;
  const [notices, others, panels] = [el("div.stack.notices"), el("div"), el("div.declared", { hidden: true })];
  for (const each of cards) each.hidden = true;

  function show(now = latest) {
    if (isStarting || !(latest = now)) return;
    const { study, studies, design, faults } = now;
    fill(
      notices,
      !study && !studies.length && notice(NO_STUDY),
      study && !design && notice(`The running script does not offer ${study}, so no subject can be started.`),
      design && !isLocked && notice(PILOT, "warn"),
      [...faults, ...(design?.notes ?? [])].map((text) => notice(sentence(text), "warn")),
    );
    const names = [...new Set([...studies, study].filter(Boolean))];
    const go = (name) => (location.hash = path`#/study/${name}`);
    fill(others, names.some((name) => name !== study) && segments("Studies", names, study, go));
    for (const each of cards) each.update(now);
  }

  const onError = (error) => fill(notices, notice(sentence(error.message), "bad"));
  const watching = watch(chosen ? path`/study?study=${chosen}` : "/study", show, 0.5, { onError });
  onStatus((status) => isLocked !== (isLocked = status.study_mode) && show());
  const trials = code && trialsCard(at(path`/subjects/${code}`), code, path`#/study/${chosen}`);
  root.append(others, notices, start, running, panels, ...(trials ? [trials] : []), subjects, tables);
  await mountPanels(panels);
}
