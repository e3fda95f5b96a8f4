// Conveniences for long lists of boxes. The pages work without them.
(() => {
  let last = null;
  document.addEventListener("click", ({ target: box, shiftKey }) => {
    if (!box.matches(".mastery input[type=checkbox]") || !box.form) return;
    const named = (name) => [...box.form.elements].filter((each) => each.name === name);
    if (box.dataset.masteryTicks) {
      for (const each of named(box.dataset.masteryTicks)) each.checked = box.checked;
      return;
    }
    // Shift ticks everything since the last box.
    const boxes = named(box.name);
    if (shiftKey && boxes.includes(last)) {
      const [from, to] = [boxes.indexOf(last), boxes.indexOf(box)].sort((a, b) => a - b);
      for (const each of boxes.slice(from, to + 1)) each.checked = box.checked;
    }
    last = box;
    const all = box.form.querySelector(`[data-mastery-ticks="${box.name}"]`);
    if (all && !box.checked) all.checked = false;
  });
})();
