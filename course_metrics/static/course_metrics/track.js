// Reports which slide a learner has in view, and what they do with its video. See docs/tracking.md.
(() => {
  "use strict";

  const SEND_AFTER = 10_000;
  const LONGEST_WAIT = 120_000;
  const HEARTBEAT = 15_000;
  const SETTLE = 200;
  const SEEK_SETTLE = 500;
  const BATCH_EVENTS = 100;
  const BATCH_BYTES = 24_000; // requests that outlive the page share 64 KiB, and two can be under way
  const MOST_UNSENT = 2_000;
  const SLIDE = "[data-mastery-slide]";
  const UNIT = "[data-mastery-unit]";

  const options = document.currentScript.dataset;
  const tab = crypto.getRandomValues(new Uint32Array(2)).join("");

  // A site that swaps pages in place runs this script again. The earlier run then stops.
  document.dispatchEvent(new Event("mastery:track"));
  const running = new AbortController();
  const on = (target, types, listener) => {
    for (const type of types.split(" ")) {
      target.addEventListener(type, listener, { capture: true, passive: true, signal: running.signal });
    }
  };

  // A browser may refuse storage, or have none left.
  const stored = (use) => {
    try {
      return use();
    } catch {
      return undefined;
    }
  };

  // The outbox. Each event is an item of its own, so tabs never overwrite each other's. It stays until the
  // server has answered for it: if the page closes first, a later page sends it, and its id stops a repeat.

  const prefix = `mastery:${options.queue}:`;
  const inMemory = new Map();
  let count = 0;
  let timer = null;
  let wait = SEND_AFTER;
  let isRefused = false;

  const storedNames = () => stored(() => Object.keys(localStorage).filter((name) => name.startsWith(prefix))) ?? [];

  function report(type, details) {
    const event = { id: `${tab}-${String(++count).padStart(6, "0")}`, type, at: Date.now(), tab, ...details };
    if (inMemory.size < MOST_UNSENT) inMemory.set(event.id, event);
    if (storedNames().length < MOST_UNSENT) {
      stored(() => localStorage.setItem(prefix + event.id, JSON.stringify(event)));
    }
    sendLater();
  }

  function unsent() {
    const events = new Map(inMemory);
    for (const name of storedNames()) {
      const event = stored(() => JSON.parse(localStorage.getItem(name)));
      if (event?.id) events.set(event.id, event);
    }
    return [...events.values()].sort((a, b) => a.at - b.at || (a.id < b.id ? -1 : 1));
  }

  function sendLater() {
    timer ??= setTimeout(send, wait);
  }

  async function send() {
    clearTimeout(timer);
    timer = null;
    const waiting = unsent();
    if (isRefused || !waiting.length) return;
    const events = waiting.slice(0, BATCH_EVENTS);
    while (events.length > 1 && new Blob([JSON.stringify(events)]).size > BATCH_BYTES) {
      events.length = Math.ceil(events.length / 2);
    }
    const response = await fetch(options.url, {
      method: "POST",
      keepalive: true,
      redirect: "error",
      headers: { "Content-Type": "application/json", [options.csrfHeader]: options.csrfToken },
      body: JSON.stringify({ sent: Date.now(), events }),
    }).catch(() => null);
    // Until its body is read, a request counts against the 64 KiB.
    await response?.text().catch(() => null);

    if (response?.ok || [400, 413].includes(response?.status)) {
      for (const { id } of events) {
        inMemory.delete(id);
        stored(() => localStorage.removeItem(prefix + id));
      }
      wait = SEND_AFTER;
      if (waiting.length > events.length) send();
    } else if (response?.status === 403) {
      isRefused = true; // this page's session is over; one from the next session can send them
    } else {
      wait = Math.min(Math.max(2 * wait, 1000 * response?.headers.get("Retry-After") || 0), LONGEST_WAIT);
      sendLater();
    }
  }

  // What is in view

  let shown = {};
  let isHidden = false;
  let hasLeft = false;
  let settling = null;

  const lastUnit = {
    get: () => stored(() => sessionStorage.getItem(prefix)) || undefined,
    set: (unit) => stored(() => sessionStorage.setItem(prefix, unit ?? "")),
  };

  const placeOf = (element) => ({
    slide: element?.closest(SLIDE)?.dataset.masterySlide || undefined,
    unit: element?.closest(UNIT)?.dataset.masteryUnit || undefined,
  });
  const isSamePlace = (a, b) => a.slide === b.slide && a.unit === b.unit;
  const isDrawn = (element) =>
    element.checkVisibility?.({ visibilityProperty: true, opacityProperty: true }) ??
    element.getClientRects().length > 0;

  function areaInView(element) {
    const box = element.getBoundingClientRect();
    const width = Math.min(box.right, innerWidth) - Math.max(box.left, 0);
    const height = Math.min(box.bottom, innerHeight) - Math.max(box.top, 0);
    return Math.max(width, 0) * Math.max(height, 0);
  }

  // A playing video's slide, or else the one that fills most of the window. A unit without a slide in it,
  // such as a quiz, competes as a slide does.
  function placeInView() {
    const watched = [...videos].find(([video, state]) => state.isPlaying && areaInView(video) > 0);
    if (watched) return placeOf(watched[0]);
    const drawn = [...document.querySelectorAll(`${SLIDE}, ${UNIT}`)].filter(isDrawn);
    // Those inside an element come right after it.
    const innermost = drawn.filter((element, n) => element.matches(SLIDE) || !element.contains(drawn[n + 1] ?? null));
    let best = innermost.find((element) => isSamePlace(placeOf(element), shown)) ?? innermost[0];
    let largest = best && areaInView(best);
    for (const element of innermost) {
      const area = areaInView(element);
      if (area > largest) [best, largest] = [element, area];
    }
    return placeOf(best);
  }

  function look() {
    clearTimeout(settling);
    settling = null;
    if (document.hidden || running.signal.aborted) return;
    const place = placeInView();
    const before = lastUnit.get() ?? shown.unit;
    if (isSamePlace(place, shown) && (place.unit || !before || hasLeft)) return;
    if (!hasLeft && (before ? before !== place.unit : shown.slide && !place.slide && !place.unit)) {
      report("unit_exit", { unit: before });
    }
    if (place.unit && (hasLeft || before !== place.unit || !place.slide)) {
      report("unit_enter", { unit: place.unit });
    }
    if (place.slide) report("slide", place);
    [shown, hasLeft] = [place, false];
    lastUnit.set(place.unit);
  }

  function lookSoon() {
    settling ??= setTimeout(look, SETTLE);
  }

  const isInCourse = () => !hasLeft && (shown.slide || shown.unit);

  function hide() {
    if (isHidden) return;
    isHidden = true;
    videos.forEach((_, video) => finishSeek(video));
    if (isInCourse()) report("background");
    send();
  }

  function show() {
    if (isHidden && isInCourse()) report("foreground", shown);
    isHidden = false;
    look();
  }

  function leave(event) {
    const marked = event.target.closest?.("[data-mastery-exit]") ?? event.submitter?.closest("[data-mastery-exit]");
    // A form is left when it is handed in, which a click on its button need not bring about.
    const handsIn = marked?.matches("form") || (marked?.form && marked.type === "submit");
    if (!marked || !isInCourse() || Boolean(handsIn) !== (event.type === "submit")) return;
    report("unit_exit", { unit: shown.unit });
    hasLeft = true;
    lastUnit.set(undefined);
  }

  // Videos

  const videos = new Map();

  function reportVideo(type, video, details = { position: video.currentTime }) {
    // Naming a slide puts it on the screen, which is wrong for a video that has been scrolled away.
    if (isInCourse() && isSamePlace(placeOf(video), shown)) report(type, { ...shown, ...details });
  }

  function finishSeek(video) {
    const state = videos.get(video);
    if (!state?.seek) return;
    clearTimeout(state.seek.timer);
    reportVideo("seek", video, { from: state.seek.from, to: state.seek.to });
    state.seek = null;
    if (video.paused) stop(video, state);
  }

  function stop(video, state) {
    if (state.isPlaying) reportVideo(video.ended ? "heartbeat" : "pause", video);
    state.isPlaying = false;
  }

  const onVideo = {
    play(video, state) {
      if (state.isPlaying) return;
      finishSeek(video);
      state.isPlaying = true;
      look();
      reportVideo(state.hasEnded ? "replay" : "play", video);
      state.hasEnded = false;
    },
    pause(video, state) {
      // Dragging the slider pauses for a moment, so that is judged once the seek is over.
      if (!state.seek && !(video.seeking && video.currentTime > 0)) stop(video, state);
    },
    ended(video, state) {
      state.hasEnded = true;
      state.isPlaying = false;
    },
    seeking(video, state) {
      if (video.currentTime === 0 && (state.hasEnded || video.loop)) return;
      clearTimeout(state.seek?.timer);
      const timer = setTimeout(finishSeek, SEEK_SETTLE, video);
      state.seek = { from: state.seek?.from ?? state.position, to: video.currentTime, timer };
      state.hasEnded = false;
    },
    timeupdate(video, state) {
      if (!video.seeking) state.position = video.currentTime;
      if (!video.paused) onVideo.play(video, state); // it began before this script ran
    },
  };

  function watch({ type, target: video }) {
    const isDecoration = video.loop && !video.controls;
    if (!(video instanceof HTMLMediaElement) || isDecoration || !video.closest(SLIDE)) return;
    if (!videos.has(video)) videos.set(video, { position: video.seeking ? 0 : video.currentTime });
    onVideo[type](video, videos.get(video));
  }

  function beat() {
    for (const video of videos.keys()) {
      if (!video.isConnected) videos.delete(video);
      else if (!video.paused && !isHidden) reportVideo("heartbeat", video);
    }
  }

  function start() {
    const changes = new MutationObserver(lookSoon);
    changes.observe(document.documentElement, { subtree: true, childList: true, attributes: true });
    const heart = setInterval(beat, HEARTBEAT);
    on(window, "scroll resize hashchange transitionend animationend", lookSoon);
    on(document, "visibilitychange", () => (document.hidden ? hide() : show()));
    on(window, "pagehide", hide);
    on(window, "pageshow", () => document.hidden || show());
    on(window, "online", send);
    on(document, "click submit", leave);
    on(document, "submit", send); // it may be the form that signs out
    on(document, Object.keys(onVideo).join(" "), watch);
    on(document, "mastery:track", () => {
      hide();
      running.abort();
      changes.disconnect();
      clearInterval(heart);
    });
    isHidden = document.hidden;
    send();
    look();
  }

  start();
})();
