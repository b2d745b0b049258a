// Joins the parts of view.py's script. Each method is one call from Python.
(makeLooks, makeWriting, readTree, makeCopy, makeScroller, makeControls, makeHurry) => {
  const LEAST_GONE = 3;
  const activity = window[Symbol.for("crawler.activity")], staying = window[Symbol.for("crawler.staying")];
  let baseAtClicks = null;
  const looks = makeLooks(activity), writing = makeWriting(activity);
  const read = (routes, unchanged = activity.unchanged) => readTree(routes, unchanged, looks, writing, baseAtClicks);
  // What it reads is not kept, since the address that its links start from may yet change.
  const peek = () => read(new Map(), {get: source => activity.unchanged.get(source), set() {}});
  const copy = makeCopy(read, peek, writing);
  const scroller = makeScroller(activity), controls = makeControls(activity, writing);
  const stored = () => { try { return JSON.stringify([localStorage, sessionStorage].map(Object.entries)); } catch { return "[]"; } };
  const destinations = new Set();
  let clicked = null, changes = activity.changes, state = null, storedAtFirst = null, loadsAtClick = 0, timersAtClick = 0, goneByClick = 0, hasWanted = false;

  const look = () => {
    const isChanged = writing.judgeClick() || state == null || activity.changes != changes || document.querySelector("iframe");
    changes = activity.changes;
    const {items = 0, unlike = 0, revealed = 0, sample = "", digest = 0, weight = 0, first, ...now} = isChanged ? copy.update(clicked, activity.loads != loadsAtClick, activity.slowTimers != timersAtClick) : {state};
    if (first && clicked) scroller.resumeAt(first);
    state = now.state;
    return [items, unlike, revealed, sample, state, !!isChanged, hasWanted, digest, weight];
  };
  const newDestinations = () => {
    hasWanted = staying.hasWanted();
    return staying.take().filter(url => !copy.has(url) && !destinations.has(url) && destinations.add(url));
  };

  window[Symbol.for("crawler.view")] = {
    async scroll(minds) {
      const before = activity.loads;
      clicked = null;
      return [await scroller.onward(minds), activity.loads != before];
    },
    hurry: makeHurry(activity, staying),
    look,
    startOver: copy.startOver,
    rewind: scroller.rewind,
    controls: controls.list,
    destinations: newDestinations,

    // Whether the page reacted, and whether it wanted to leave.
    async click(id) {
      storedAtFirst ??= stored();
      baseAtClicks ??= document.baseURI;
      staying.hold();
      const before = activity.signals(true);
      loadsAtClick = activity.loads, timersAtClick = activity.slowTimers;
      clicked = controls.click(id);
      await null;  // a framework may draw in a microtask
      writing.afterClick();
      await new Promise(resolve => activity.soon(resolve));
      if (!staying.hasWanted()) await activity.nextFrame();
      return [activity.signals(true) != before, staying.hasWanted()];
    },

    // A router that draws the other page all the same draws this one again when it is told of its address.
    comeBack() {
      if (!staying.hasWanted() || activity.changes == changes) return false;
      const {all, gone} = copy.losses();
      // An application's frame may be most of its text.
      if (gone <= all / 5 && gone < LEAST_GONE) return false;
      goneByClick = gone;
      dispatchEvent(new PopStateEvent("popstate", {state: history.state}));
      dispatchEvent(new HashChangeEvent("hashchange", {oldURL: location.href, newURL: location.href}));
      return true;
    },

    // Call it after that. Without a router, what the page shows now may be had in no other way, so it counts as here.
    whereabouts() {
      const {gone} = copy.losses();
      if (gone < goneByClick / 2) return "back";
      if (activity.watchesHistory && (staying.otherPage() || gone < goneByClick)) return "gone";
      // Its relative links start from there.
      if (staying.otherPage()) history.replaceState(history.state, "", staying.otherPage());
      return "here";
    },

    hasStored: () => storedAtFirst != null && storedAtFirst != stored(),

    // The page could store its setting once more as it is left.
    undoStoring() {
      JSON.parse(storedAtFirst).forEach((items, index) => {
        const area = index ? sessionStorage : localStorage;
        area.clear();
        for (const item of items) area.setItem(...item);
      });
      Storage.prototype.setItem = () => {};
    },
    result: copy.result,
  };
}
