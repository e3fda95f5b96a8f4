// The heat map: one Tab stop with arrow keys inside, and a cell's details on hover and focus.
// Without this script, each cell is an ordinary link to the same details.
(() => {
  const table = document.querySelector(".mastery-grid");
  const scroller = table.parentElement;
  const tip = document.createElement("div");
  tip.className = "mastery-tip";
  tip.hidden = true;
  tip.setAttribute("aria-hidden", "true"); // the cell's label and its headings say the same
  scroller.after(tip);

  const cellOf = (node) => node.closest("th, td");
  const targetOf = (cell) => cell.querySelector("a") ?? cell;
  const headingOf = (cell) => table.rows[0].cells[cell.cellIndex];

  table.setAttribute("role", "grid");
  scroller.removeAttribute("tabindex");
  for (const cell of table.querySelectorAll("th, td")) targetOf(cell).tabIndex = -1;
  let stop = targetOf(table.rows[0].cells[0]);
  stop.tabIndex = 0;

  function linesOf(cell) {
    const heading = headingOf(cell);
    const topic = [heading.dataset.path, heading.textContent].filter(Boolean).join(" › ");
    const details = targetOf(cell).getAttribute("aria-label");
    if (details) return [`${cell.parentElement.cells[0].textContent} · ${topic}`, details];
    // A long name is cut short on the screen.
    if (cell === heading) return cell.matches(".mastery-grid__lead") ? [] : [topic];
    const name = cell.querySelector("a");
    return name && name.scrollWidth > name.clientWidth ? [name.textContent] : [];
  }

  function show(cell) {
    const [title, details] = cell ? linesOf(cell) : [];
    tip.hidden = !title;
    if (!title) return;
    const strong = document.createElement("strong");
    strong.textContent = title;
    tip.replaceChildren(strong, details ?? "");
    const { left, right, top, bottom } = cell.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const [width, height, gap] = [tip.offsetWidth, tip.offsetHeight, 6];
    tip.style.left = `${Math.max(gap, Math.min((left + right - width) / 2, clientWidth - width - gap))}px`;
    tip.style.top = `${bottom + gap + height > clientHeight ? top - gap - height : bottom + gap}px`;
  }

  const focused = () => (table.contains(document.activeElement) ? cellOf(document.activeElement) : null);
  table.addEventListener("mousemove", (event) => show(cellOf(event.target)));
  table.addEventListener("mouseleave", () => show(null));
  table.addEventListener("focusout", () => show(null));
  table.addEventListener("focusin", (event) => {
    stop.tabIndex = -1;
    stop = event.target;
    stop.tabIndex = 0;
    show(cellOf(stop));
  });
  document.addEventListener("scroll", () => tip.hidden || show(focused()), true);
  document.addEventListener("keydown", (event) => event.key === "Escape" && show(null));

  table.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey) return;
    const cell = cellOf(event.target);
    const [row, column] = [cell.parentElement.rowIndex, cell.cellIndex];
    const forwards = getComputedStyle(table).direction === "rtl" ? -1 : 1;
    const to = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - forwards],
      ArrowRight: [row, column + forwards],
      PageUp: [row - 10, column],
      PageDown: [row + 10, column],
      Home: [event.ctrlKey ? 0 : row, 0],
      End: [event.ctrlKey ? Infinity : row, Infinity],
    }[event.key];
    if (!to) return;
    event.preventDefault();
    const nearest = (all, index) => all[Math.max(0, Math.min(index, all.length - 1))];
    const next = nearest(nearest(table.rows, to[0]).cells, to[1]);
    targetOf(next).focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
})();
