// The parts of the tree that are open. Each shows one page of an entity's children, which is watched only while it is in the tree.

import { get, watch } from "../../api.js";

export const PAGE = 100;
const ORIGIN = "";
const MOST_OPEN = 40;

const pageAt = (query) => `/tree?${new URLSearchParams({ ...query, limit: PAGE })}`;

export class Branches {
  #open = new Map();
  #search = "";
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.open(ORIGIN);
  }

  get isSearching() {
    return this.#search !== "";
  }

  get isLoaded() {
    return Boolean(this.#open.get(ORIGIN).page);
  }

  /** Or turns to another of its pages. `page` is that page, if it is at hand. */
  open(parent, offset = 0, page = this.#open.get(parent)?.page) {
    const where = parent === ORIGIN ? (this.#search ? { search: this.#search } : {}) : { parent };
    this.#open.get(parent)?.stop();
    const branch = { page };
    branch.stop = watch(pageAt({ ...where, offset }), (now) => ((branch.page = now), this.#onChange()), 1, {
      onError: () => {},
    });
    this.#open.set(parent, branch);
  }

  close(parent) {
    this.#open.get(parent)?.stop();
    this.#open.delete(parent);
    this.#onChange();
  }

  /** Shows what matches in place of the tree; or with no text, the tree. */
  search(text) {
    this.#search = text;
    this.open(ORIGIN, 0, null);
    this.#onChange();
  }

  /** Opens the way to an entity, at the pages that it and its ancestors are on. */
  async reveal(name) {
    const pages = [];
    for (let at = name; at !== null; at = pages.at(-1).entities[0].parent) pages.push(await get(pageAt({ at })));
    this.#search = "";
    for (const page of pages) this.open(page.entities[0].parent ?? ORIGIN, page.offset, page);
    this.#onChange();
  }

  /** Entities, and the rows that turn a page. What is open and no longer among them is closed. */
  rows() {
    const reached = new Set();
    const rows = [...this.#rowsUnder(ORIGIN, 1, reached)];
    const oldestFirst = [...this.#open.keys()];
    for (const [index, parent] of oldestFirst.entries()) {
      const isLeaf = ![...(this.#open.get(parent).page?.entities ?? [])].some(({ name }) => this.#open.has(name));
      if (reached.has(parent) && !(isLeaf && parent !== ORIGIN && index < oldestFirst.length - MOST_OPEN)) continue;
      this.#open.get(parent).stop();
      this.#open.delete(parent);
    }
    return rows;
  }

  *#rowsUnder(parent, level, reached) {
    reached.add(parent);
    const { total = 0, offset = 0, entities = [] } = this.#open.get(parent).page ?? {};
    const turn = (way, to, count) => ({
      key: `/${way}/${parent}`,
      turn: { way, to, count, parent },
      level,
      above: parent,
    });
    if (offset > 0) yield turn("earlier", Math.max(0, offset - PAGE), offset);
    for (const [index, entity] of entities.entries()) {
      const canOpen = entity.children > 0 && !this.isSearching;
      const isOpen = canOpen && this.#open.has(entity.name) && !reached.has(entity.name);
      yield { key: entity.name, entity, level, above: parent, place: offset + index + 1, total, canOpen, isOpen };
      if (isOpen) yield* this.#rowsUnder(entity.name, level + 1, reached);
    }
    if (offset + entities.length < total) yield turn("later", offset + PAGE, total - offset - entities.length);
  }
}
