// Runs before a page's own scripts, and keeps track of the work that they have yet to do.
(() => {
  const QUIET_MS = 50, LONGEST_CALL_MS = 250, LONGEST_TIMER_MS = 2000, SLOW_TIMER_MS = 1000, WORKER_MS = 1000;
  // A timer that keeps setting itself again is a clock or a poll, and is not waited for.
  const LONGEST_CHAIN = 3;
  // How far ahead the timers that are not waited for are run, and how many of them.
  const HURRIED_MS = 5000, MOST_HURRIED = 200;
  const {setTimeout, setInterval, clearTimeout, Promise, Worker, IntersectionObserver, eval: evaluate} = window;
  const now = performance.now.bind(performance);
  const pending = new Set(), waiting = new Map();
  let running = null, ahead = 0, hurried = 0, lastActive = now(), isClicking = false;
  // How often the page has done something. Timers count apart, since many pages set one whenever they scroll.
  let events = 0, loads = 0, timers = 0, slowTimers = 0, changes = 0;

  const finish = work => { if (pending.delete(work)) lastActive = now(); };
  const tracked = set => function (callback, delay, ...rest) {
    if (typeof callback == "string") callback = evaluate.bind(null, callback);
    if (typeof callback != "function") return set(callback, delay, ...rest);
    // A timer shares its line with the one that set it.
    const depth = (running?.depth ?? 0) + 1, line = running?.line ?? {hasActed: false};
    const run = function (...values) {
      finish(id);
      if (set == setInterval) timer.due = now() + ahead + timer.delay;
      else waiting.delete(id), clearTimeout(id);
      // A click may act after a pause in which it can be undone, and a slow poll would seem to be a click's doing.
      if (isClicking && timer.delay >= LONGEST_TIMER_MS) return;
      const before = activeness();
      running = timer;
      try { return callback.apply(this, values); } finally { running = null, line.hasActed ||= activeness() != before; }
    };
    const id = set(run, delay, ...rest);
    const timer = {depth, line, delay: +delay || 0, due: now() + ahead + (+delay || 0), run: () => run.apply(window, rest)};
    if (timer.delay <= HURRIED_MS) waiting.set(id, timer);
    if (!(delay >= LONGEST_TIMER_MS) && depth <= LONGEST_CHAIN) pending.add(id), timers++;
    slowTimers += delay >= SLOW_TIMER_MS && depth == 1;  // a clock sets its own
    return id;
  };
  window.setTimeout = tracked(setTimeout);
  window.setInterval = tracked(setInterval);
  window.clearTimeout = window.clearInterval = id => { pending.delete(id); waiting.delete(id); clearTimeout(id); };

  // One that has already changed the page or asked for something is a clock or a poll.
  const nextTimer = () => {
    const open = [...waiting.values()].filter(timer => !timer.line.hasActed);
    const first = open.reduce((one, other) => other.due < one.due ? other : one, open[0]);
    return first && first.due - now() <= HURRIED_MS && hurried < MOST_HURRIED && !isClicking ? first : null;
  };
  const hurry = timer => {
    ahead = Math.max(ahead, timer.due - now()), hurried++;
    try { timer.run(); } catch {}
  };

  const awaitMessage = worker => { pending.add(worker); setTimeout(() => finish(worker), WORKER_MS); };
  window.Worker = class extends Worker {
    constructor(...values) {
      super(...values);
      this.addEventListener("message", () => finish(this));
      awaitMessage(this);
    }
    postMessage(...values) {
      awaitMessage(this);
      super.postMessage(...values);
    }
  };
  // These outlive a page and would make requests for none. Sites work without them.
  delete Navigator.prototype.serviceWorker;
  delete window.SharedWorker;
  window.print = () => {};

  // What tree.js has read of each element. A change takes out its element and those around it.
  const unchanged = new WeakMap();
  const forget = source => {
    for (let node = source; node; node = node.parentNode ?? node.host) unchanged.delete(node);
  };
  // Attributes are not waited for: animations change them for ever.
  const onChanges = records => {
    if (!records.length) return;
    changes++;
    for (const {target} of records) forget(target);
    if (records.some(record => record.type != "attributes")) lastActive = now(), events++;
  };
  const observer = new MutationObserver(onChanges);
  const activeness = () => (onChanges(observer.takeRecords()), events + loads);
  const watched = {childList: true, characterData: true, attributes: true, subtree: true};
  observer.observe(document, watched);
  const {attachShadow} = Element.prototype;
  let hasShadows = false;
  Element.prototype.attachShadow = function (options) {
    // A closed root shows its text to a visitor like any other.
    const root = attachShadow.call(this, {...options, mode: "open"});
    observer.observe(root, watched);
    hasShadows = true;
    return root;
  };

  // The rules of these sheets are no longer those of their text or file.
  const editedSheets = new WeakSet();
  for (const name of ["insertRule", "deleteRule", "addRule", "removeRule"]) {
    const {prototype} = CSSStyleSheet;
    prototype[name] = new Proxy(prototype[name], {apply(...call) {
      const result = Reflect.apply(...call);
      editedSheets.add(call[1]);
      return result;
    }});
  }

  const counted = (owner, name) => {
    owner[name] = new Proxy(owner[name], {apply: (...call) => (loads++, Reflect.apply(...call))});
  };
  counted(window, "fetch");
  counted(XMLHttpRequest.prototype, "send");

  // On a busy machine a body may come long after its headers, and what follows a response needs a moment too.
  for (const name of ["text", "json", "arrayBuffer", "blob"]) {
    Response.prototype[name] = new Proxy(Response.prototype[name], {apply(...call) {
      const reading = Reflect.apply(...call);
      pending.add(reading);
      return reading.finally(() => finish(reading));
    }});
  }
  new PerformanceObserver(list => {
    if (list.getEntries().some(entry => /script|xmlhttp|fetch/.test(entry.initiatorType))) lastActive = now();
  }).observe({type: "resource"});

  // A page that does not watch its scrolling need not be scrolled.
  let watchesScrolling = false, awaitsVisitor = false, watchesHistory = false;
  const MOST_DELEGATES = 100, delegates = new Set();  // listeners that may act for the elements within
  const listeners = {click: new WeakSet(), change: new WeakSet(), mouseenter: new WeakSet(), mouseover: new WeakSet()};
  const {addEventListener} = EventTarget.prototype;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    watchesScrolling ||= /^scroll/.test(type);
    watchesHistory ||= type == "popstate";
    awaitsVisitor ||= /^(mouse|pointer)(move|over)$/.test(type) && [window, document, document.body].includes(this ?? window);
    if (type == "click" && delegates.size < MOST_DELEGATES && (!(this instanceof Element) || this.childElementCount)) delegates.add(rest[0]);
    if (this instanceof Element && Object.hasOwn(listeners, type)) listeners[type].add(this);
    return addEventListener.call(this ?? window, type, ...rest);
  };
  window.IntersectionObserver = class extends IntersectionObserver {
    constructor(callback, options) {
      // Something without text is watched in order to load it. A heading is watched for a table of contents.
      super(function (entries, observer) {
        if (entries.some(entry => entry.isIntersecting && entry.target.textContent.length < 20 && !entry.target.matches("h1, h2, h3, h4, h5, h6"))) loads++;
        return callback.call(this, entries, observer);
      }, options);
    }
    observe(target) {
      watchesScrolling = true;
      super.observe(target);
    }
  };

  // Scroll events and intersection observers fire once for each frame, and the newest observer last.
  const nextFrame = () => new Promise(resolve => {
    new IntersectionObserver((_, own) => { own.disconnect(); setTimeout(resolve); }).observe(document.documentElement);
  });

  const KEY = Symbol.for("crawler.activity");
  const isBusy = since => {
    if (pending.size || document.readyState != "complete") return true;
    const frames = [...document.querySelectorAll("iframe")].filter(frame => frame.contentDocument);
    return now() - Math.max(lastActive, since) < QUIET_MS || frames.some(frame => frame.contentWindow[KEY]?.isBusy(0));
  };
  const activity = async () => {
    const since = now();
    do await new Promise(resolve => setTimeout(resolve, 10));
    while (isBusy(since) && now() - since < LONGEST_CALL_MS);
    if (isBusy(since)) return "busy";
    return hasShadows || document.body?.innerText.trim() ? "quiet" : "blank";
  };
  Object.defineProperty(window, KEY, {value: {
    wait: activity,
    isBusy,
    delegates,
    unchanged,
    forget,
    isEdited: sheet => editedSheets.has(sheet),
    nextFrame,
    nextTimer,
    hurry,
    activeness,
    soon: callback => setTimeout(callback),
    signals: withTimers => events + loads + withTimers * timers,
    listens: (element, type) => listeners[type].has(element),
    beginClicking: () => { isClicking = true; },
    get loads() { return loads; },
    get slowTimers() { return slowTimers; },
    get changes() { return changes; },
    get awaitsVisitor() { return awaitsVisitor; },
    get watchesHistory() { return watchesHistory || !!window.onpopstate; },
    get watchesScrolling() { return watchesScrolling; },
  }});
})();
