// Draws the chart that this script stands in, with Chart.js. presenters/output/charts.py says what the fields mean.
(async (box) => {
  "use strict";
  const { default: Chart } = await import(new URL(box.dataset.library, location.href));
  const described = JSON.parse(box.dataset.chart);
  const [canvas, tip] = [box.querySelector("canvas"), box.querySelector(".mastery-chart__tip")];
  const pen = canvas.getContext("2d");
  const { color: ink, fontFamily: family } = getComputedStyle(box);
  const font = { family, size: 12 };
  const [FONT, LINE] = [`12px ${family}`, 14];
  const inRows = described.y.names.length > 0;
  const isMatrix = inRows && described.x.names.length > 0;

  function written(value, kind, digits = 3) {
    const number = (figure, options) =>
      figure.toLocaleString("en", options).replaceAll(",", "\u202f").replace(".", box.dataset.decimal);
    if (kind === "text") return value;
    if (kind === "day") return new Date(value * 864e5).toISOString().slice(0, 10);
    if (kind === "share") return box.dataset.percent.replace("#", number(100 * value, { maximumFractionDigits: 1 }));
    if (kind === "score") return number(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
    return number(value, Math.abs(value) >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
  }

  function widthOf(text) {
    pen.save();
    pen.font = FONT;
    const { width } = pen.measureText(text);
    pen.restore();
    return width;
  }

  // A name on at most so many lines, cut short if it must be. The tip and the table have it whole.
  function fitted(name, room, lines) {
    if (widthOf(name) <= room) return [name];
    const letters = [...name];
    let count = 1;
    while (widthOf(`${letters.slice(0, count + 1).join("")}…`) <= room) count++;
    const head = letters.slice(0, count).join("");
    const space = letters.slice(0, count + 1).join("").lastIndexOf(" ");
    if (lines === 1 || space < 1) return [`${head.trimEnd()}…`];
    return [name.slice(0, space), ...fitted(name.slice(space + 1), room, lines - 1)];
  }

  function scale(axis, isAcross) {
    const { title, kind, names } = axis;
    const isNamed = names.length > 0;
    const lines = !isAcross && (described.height - (isMatrix ? 130 : 80)) / names.length >= 2 * LINE + 2 ? 2 : 1;
    const label = (place) => fitted(names[place], (isMatrix ? 0.24 : 0.3) * box.clientWidth, lines);
    return {
      type: "linear",
      min: axis.start ?? undefined,
      max: axis.end ?? undefined,
      beginAtZero: false,
      offset: false,
      reverse: isNamed && !isAcross,
      title: { display: Boolean(title), font, color: ink },
      grid: { color: "#e5e7eb", offset: false, display: !isNamed || isMatrix, drawTicks: !isNamed },
      ticks: {
        font: { ...font, lineHeight: `${LINE}px` },
        color: ink,
        padding: isNamed ? 6 : 3,
        includeBounds: false,
        maxRotation: isNamed ? 90 : 0,
        autoSkipPadding: isNamed ? 1 : 12,
        maxTicksLimit: isNamed ? undefined : 7,
        stepSize: axis.start === 0 && axis.end === 1 ? 0.25 : undefined,
        precision: ["count", "day"].includes(kind) ? 0 : undefined,
        callback: (value) => (isNamed ? label(value) : written(value, kind, 6)),
      },
      beforeUpdate(drawn) {
        drawn.options.title.text = fitted(title, isAcross ? (inRows ? 0.64 : 0.84) * drawn.chart.width : described.height - 50, 2);
      },
      afterBuildTicks(drawn) {
        if (isNamed) drawn.ticks = names.map((_, value) => ({ value }));
      },
    };
  }

  function dataset(layer, index) {
    const { mark, colour, size, shape } = layer;
    const data = layer.x.map((x, at) => ({ x: mark === "bars" ? [layer.starts[at], x] : x, y: layer.y[at] }));
    const fill = layer.colours.length ? layer.colours : colour;
    const shared = { data, order: -index, borderColor: colour, backgroundColor: fill, hoverBackgroundColor: fill };
    if (mark === "bars" || mark === "columns") {
      const indexAxis = mark === "bars" ? "y" : "x";
      return { ...shared, type: "bar", indexAxis, grouped: false, categoryPercentage: 1, barPercentage: size };
    }
    if (mark === "dots") {
      return {
        ...shared,
        clip: false,
        pointRadius: layer.sizes.length ? layer.sizes : size,
        pointStyle: { diamond: "rectRot", triangle: "triangle", tick: "line" }[shape] ?? "circle",
        pointRotation: { triangle: 180, tick: 90 }[shape] ?? 0,
        pointBorderWidth: { hollow: 1.7, tick: 3 }[shape] ?? 1,
        pointBackgroundColor: shape === "hollow" ? "transparent" : colour,
      };
    }
    const line = { ...shared, type: "line", showLine: true, pointRadius: 0, borderWidth: size, borderJoinStyle: "round" };
    if (mark === "band") return { ...line, borderWidth: 0, fill: "shape", backgroundColor: `${colour}24` };
    return { ...line, clip: false, stepped: mark === "steps" && "before", borderDash: layer.is_dashed ? [4, 4] : [] };
  }

  const points = described.layers.flatMap((layer, index) => layer.x.map((_, at) => ({ layer, index, at })));
  const elementOf = (chart, { index, at }) => chart.getDatasetMeta(index).data[at];
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const around = (x, y, across, up) => ({ left: x - across, right: x + across, top: y - up, bottom: y + up });

  const labelled = points.filter(({ layer, at }) => layer.labels[at]).reverse();
  const textOf = ({ layer, at }) => layer.labels[at];

  // All bars hold their labels or none does, so that the small figures never stand alone.
  function labelBars(chart) {
    const bars = labelled.filter(({ layer }) => layer.mark === "bars").map((point) => [textOf(point), elementOf(chart, point)]);
    const size = Math.min(12, ...bars.flatMap(([text, bar]) => [(12 * (bar.width - 1)) / widthOf(text), bar.height]));
    if (size < 9.5) return;
    pen.font = `${size}px ${family}`;
    for (const [text, bar] of bars) pen.fillText(text, bar.getCenterPoint().x, bar.y);
  }

  // A label takes the nearest free place at its point. Where there is none, the tip still has it.
  function labelPoints(chart) {
    const { left, right, bottom } = chart.chartArea;
    const taken = points
      .filter(({ layer }) => layer.mark === "dots")
      .map((point) => elementOf(chart, point))
      .map(({ x, y, options }) => around(x, y, options.radius, options.radius));
    const isFree = (place) =>
      place.left >= left && place.right <= right && place.top >= 0 && place.bottom <= bottom &&
      !taken.some((other) => overlap(place, other));
    const ways = [[0, -1], [-1, -1], [1, -1], [0, 1], [1, 1], [-1, 1], [1, 0], [-1, 0]];
    for (const point of labelled.filter(({ layer }) => layer.mark !== "bars")) {
      const { x, y, options } = elementOf(chart, point);
      const [text] = fitted(textOf(point), (right - left) / 2, 1);
      const [half, near] = [widthOf(text) / 2 + 3, Math.max(options.radius, 3) + 1];
      const gaps = options.radius ? [near, near + LINE, near + 2 * LINE] : [near]; // a ring's label may stand off
      const place = gaps
        .flatMap((gap) => ways.map(([across, up]) => [x + across * (half + gap), y + up * (LINE / 2 + gap), gap]))
        .find(([across, up]) => isFree(around(across, up, half, LINE / 2)));
      if (!place) continue;
      const [across, up, gap] = place;
      taken.push(around(across, up, half, LINE / 2));
      if (gap > near) {
        Object.assign(pen, { strokeStyle: ink, lineWidth: 0.7 });
        pen.stroke(new Path2D(`M${x} ${y}L${across - Math.sign(across - x) * half} ${up - (Math.sign(up - y) * LINE) / 2}`));
      }
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
      pen.strokeText(text, across, up);
      pen.fillText(text, across, up);
    }
  }

  function writeLabels(chart) {
    pen.save();
    Object.assign(pen, { font: FONT, textAlign: "center", textBaseline: "middle", fillStyle: ink });
    labelPoints(chart);
    labelBars(chart);
    pen.restore();
  }

  canvas.parentElement.style.height = `${described.height}px`;
  const chart = new Chart(canvas, {
    type: "scatter",
    data: { datasets: described.layers.map(dataset) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      events: [],
      layout: { padding: { top: inRows ? 0 : LINE, right: 8 } },
      scales: { x: scale(described.x, true), y: scale(described.y, false) },
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
    },
    plugins: [{ id: "labels", afterDatasetsDraw: writeLabels }],
  });
  for (const name of ["beforeprint", "afterprint"]) addEventListener(name, () => chart.resize());

  // The points that have a tip, in the order of reading. A tip is text of the page, so it wraps and is read aloud.
  const along = ({ layer, at }) => (inRows ? layer.y[at] : layer.x[at]);
  const stops = points.filter(({ layer }) => layer.facts.length).sort((a, b) => along(a) - along(b));
  const ring = canvas.parentElement.appendChild(document.createElement("span"));
  let shown;

  function show(stop) {
    shown = stop;
    ring.hidden = !stop;
    if (!stop) return tip.replaceChildren();
    tip.replaceChildren(
      ...stop.layer.facts.filter(({ values }) => values[stop.at] !== null).map(({ label, kind, values, ranges }) => {
        const line = document.createElement(label ? "div" : "strong");
        const range = ranges[stop.at]?.every((end) => end !== null) ? ranges[stop.at] : null;
        line.textContent = (label && `${label}: `) + written(values[stop.at], kind);
        if (range) line.textContent += ` (${range.map((end) => written(end, kind)).join("–")})`;
        return line;
      }),
    );
    const { x, y } = elementOf(chart, stop).getCenterPoint();
    const [width, height, gap] = [tip.offsetWidth, tip.offsetHeight, 14];
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
    tip.style.left = `${Math.max(0, Math.min(x - width / 2, box.clientWidth - width))}px`;
    tip.style.top = `${y < height + gap ? y + gap : y - gap - height}px`;
  }

  function showNearest({ offsetX, offsetY }) {
    const distances = stops.map((stop) => {
      const element = elementOf(chart, stop);
      const { x, y } = element.getCenterPoint();
      if (stop.layer.mark === "columns") return Math.abs(x - offsetX);
      if (stop.layer.mark === "bars" && element.inRange(offsetX, offsetY)) return 0;
      return Math.hypot(x - offsetX, (y - offsetY) * (inRows ? 100 : 1));
    });
    const nearest = stops[distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity))];
    if (nearest !== shown) show(nearest);
  }

  show();
  canvas.addEventListener("mousemove", showNearest); // a tap sends one too
  canvas.addEventListener("mouseleave", () => show());
  canvas.addEventListener("focus", () => show(shown ?? stops[0]));
  canvas.addEventListener("blur", () => show());
  document.addEventListener("keydown", (event) => event.key === "Escape" && show());
  canvas.addEventListener("keydown", (event) => {
    const at = stops.indexOf(shown);
    const to = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(stops[Math.max(0, Math.min(to, stops.length - 1))]);
    tip.scrollIntoView({ block: "nearest" });
  });
})(document.currentScript.parentElement);
