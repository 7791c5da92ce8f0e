// Small helpers for the document. Text from users only ever enters it as textContent.

export const byId = (id) => document.getElementById(id);

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

export const setIcon = (parent, name) => parent.querySelector("use").setAttribute("href", `icons.svg#${name}`);

let fading;

/** Say something briefly, without disturbing the results. */
export function notify(text, { failed = false } = {}) {
  const notice = Object.assign(byId("notice"), { textContent: text, hidden: false });
  notice.classList.toggle("failed", failed);
  clearTimeout(fading);
  fading = setTimeout(() => (notice.hidden = true), failed ? 10_000 : 3000);
}

export const complain = (error) => notify(error.message, { failed: true });
