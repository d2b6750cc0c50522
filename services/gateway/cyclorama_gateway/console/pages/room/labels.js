// Finds each label a place near what it names, where it covers no other label and no mark. Boxes are [left, top, right, bottom].

export const LABEL_HEIGHT = 15;
const DIRECTIONS = [
  [0, -1],
  [1, 0],
  [0, 1],
  [-1, 0],
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];
const FURTHER = [0, 14, 32];
const SAME_PLACE = 5;
const MOST_NAMES = 4;

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export const boxAbout = ([x, y], radius) => [x - radius, y - radius, x + radius, y + radius];

/** Things of one kind that lie behind each other share a label. */
export function merged(labels) {
  const groups = [];
  for (const label of labels) {
    const isNear = ({ at, kind }) =>
      kind === label.kind && Math.hypot(at[0] - label.at[0], at[1] - label.at[1]) < SAME_PLACE;
    (groups.find(isNear) ?? groups[groups.push({ ...label, names: [] }) - 1]).names.push(label.text);
  }
  return groups.map(({ names, ...group }) => {
    const more = names.length - MOST_NAMES;
    return { ...group, text: names.slice(0, MOST_NAMES).join(", ") + (more > 0 ? ` +${more}` : "") };
  });
}

function* places({ at: [x, y], radius, outwards = [0, -1] }, width) {
  const along = ([dx, dy]) => (dx * outwards[0] + dy * outwards[1]) / Math.hypot(dx, dy);
  for (const further of FURTHER) {
    for (const [dx, dy] of DIRECTIONS.toSorted((a, b) => along(b) - along(a))) {
      const gap = (radius + further + 2) / (further ? Math.hypot(dx, dy) : 1);
      const [left, top] = [
        x + dx * (gap + width / 2) - width / 2,
        y + dy * (gap + LABEL_HEIGHT / 2) - LABEL_HEIGHT / 2,
      ];
      yield {
        key: `${dx} ${dy} ${further}`,
        box: [left, top, left + width, top + LABEL_HEIGHT],
        hasLeader: further > 0,
      };
    }
  }
}

/**
 * Earlier labels choose first, and one that finds no room is left out.
 * `memory` keeps each on the side that it had, for as long as that is free.
 */
export function placeLabels(labels, obstacles, [width, height], measure, memory) {
  const taken = [...obstacles];
  const isFree = ({ box }) =>
    box[0] >= 0 && box[1] >= 0 && box[2] <= width && box[3] <= height && !taken.some((other) => overlap(box, other));
  return labels.flatMap((label) => {
    const offered = [...places(label, measure(label.text))];
    const before = offered.find(({ key, hasLeader }) => key === memory.get(label.text) && !hasLeader);
    const place = before && isFree(before) ? before : offered.find(isFree);
    if (!place) return [];
    memory.set(label.text, place.key);
    taken.push(place.box);
    return [{ ...label, ...place }];
  });
}
