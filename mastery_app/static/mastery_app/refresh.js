// After an answer, `document.dispatchEvent(new Event("mastery:refresh"))` updates every live tag.
(() => {
  "use strict";
  if (window.masteryRefreshes) return;
  const latest = (window.masteryRefreshes = new WeakMap());

  async function refresh(widget) {
    const request = fetch(widget.dataset.masteryRefresh, { redirect: "error" });
    latest.set(widget, request);
    const response = await request;
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector(".mastery-widget");
    if (fresh && latest.get(widget) === request) update(widget, fresh);
  }

  // Only what differs is touched, so a bar slides, the focus stays, and a screen reader says only the news.
  function update(node, fresh) {
    const [children, wanted] = [[...node.childNodes], [...fresh.childNodes]];
    if (children.length !== wanted.length) return node.replaceChildren(...wanted);
    children.forEach((child, index) => {
      const other = wanted[index];
      if (child.isEqualNode(other)) return;
      if (child.nodeName !== other.nodeName || !(child instanceof Element)) return child.replaceWith(other);
      for (const name of child.getAttributeNames()) if (!other.hasAttribute(name)) child.removeAttribute(name);
      for (const { name, value } of other.attributes) child.setAttribute(name, value);
      update(child, other);
    });
  }

  document.addEventListener("mastery:refresh", () => {
    // Offline or signed out, a widget keeps what it shows.
    Promise.allSettled([...document.querySelectorAll("[data-mastery-refresh]")].map(refresh));
  });
})();
