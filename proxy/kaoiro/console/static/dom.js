// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function builder(create) {
  return (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    const attributes = children[0]?.constructor === Object ? children.shift() : {};
    for (const [name, value] of Object.entries(attributes)) {
      if (name === "style") Object.assign(element.style, value);
      else if (value != null) element.setAttribute(name, value);
    }
    const names = classes.filter(Boolean);
    if (names.length) element.classList.add(...names);
    element.append(...present(children));
    return element;
  };
}

/** `h("p.muted", {title: "…"}, children…)`. Empty children are left out. */
export const h = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

/** Give `parent` these children, keeping its nodes so that focus, selection and motion survive. */
export function show(parent, ...children) {
  const focused = document.activeElement;
  const wanted = document.createDocumentFragment();
  wanted.append(...present(children));
  patchChildren(parent, wanted);
  if (focused === document.activeElement) return;
  // If the control is gone, Tab must go on from here and not from the top of the page.
  if (!focused?.isConnected && parent.tabIndex < 0) parent.tabIndex = -1;
  (focused?.isConnected ? focused : parent).focus({ preventScroll: true });
}

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patchChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, keyOf);
  const nodes = [...wanted.childNodes].map((node) => {
    const old = spare.get(keyOf(node))?.shift();
    return old ? patch(old, node) : node;
  });
  for (const node of [...spare.values()].flat()) {
    // An item that the keyboard is on stays in its list until the reader moves on.
    const kept = node.nodeName === "LI" && node.querySelector(":focus-visible");
    if (kept) nodes.splice([...parent.childNodes].indexOf(node), 0, node);
    else node.remove();
  }
  nodes.forEach((node, place) => {
    const there = parent.childNodes[place] ?? null;
    if (there !== node) parent.insertBefore(node, there);
  });
}

function patch(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The page's policy forbids the style attribute, but not the style object.
    if (name === "style") old.style.cssText = node.style.cssText;
    else old.setAttribute(name, value);
  }
  patchChildren(old, node);
  return old;
}

/** Listen on a lasting parent, since `show` carries no listeners over. */
export function onClick(parent, selector, act) {
  parent.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) act(target, event);
  });
}

export function onSubmit(form, act) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}
