// Builds elements. Strings only ever become text nodes, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function build(make, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = make(tag || "div");
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  element.append(...present(rest));
  for (const [name, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
    else if (name === "dataset") Object.assign(element.dataset, value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (name === "value" || name === "checked") element[name] = value;
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  return element;
}

/** `el("a.quiet", {href, onclick}, "text", child, [more])`. The attributes are optional. */
export const el = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);

/** Replaces the children, unless they would look the same: so focus and selected text survive updates. */
export function fill(element, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const [shown, busy] = [element.childNodes, element.querySelector("[aria-busy]")];
  if (busy) busy.ariaBusy = null; // a button whose dialog is open is still the same button
  const isSame = wanted.length === shown.length && wanted.every((node, index) => node.isEqualNode(shown[index]));
  if (busy) busy.ariaBusy = "true";
  if (!isSame) element.replaceChildren(...wanted);
  return element;
}

const keyedChildren = new WeakMap();

/** Keeps one child for each `[key, item]`. `create(key, item)` makes it, and its `update(item)` is then called. */
export function keyed(container, entries, create) {
  const [before, now] = [keyedChildren.get(container) ?? new Map(), new Map()];
  for (const [key, item] of entries) {
    now.set(key, before.get(key) ?? create(key, item));
    now.get(key).update?.(item);
  }
  for (const [key, child] of before) if (!now.has(key)) child.remove();
  let next = container.firstChild;
  for (const child of now.values()) {
    if (child === next) next = next.nextSibling;
    else container.insertBefore(child, next);
  }
  keyedChildren.set(container, now);
}

const styles = new Map();

/** Loads a style sheet once, by its path in the console's folder. */
export function loadStyle(path) {
  if (!styles.has(path)) {
    const link = document.head.appendChild(el("link", { rel: "stylesheet", href: `/console/${path}` }));
    styles.set(path, new Promise((done) => (link.onload = link.onerror = done)));
  }
  return styles.get(path);
}
