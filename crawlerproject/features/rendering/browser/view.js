// Joins the parts of view.py's script. Each method is one call from Python.
(makeLooks, makeWriting, readTree, makeCopy, makeScroller, makeControls, makeHurry) => {
  const activity = window[Symbol.for("crawler.activity")], staying = window[Symbol.for("crawler.staying")];
  const looks = makeLooks(activity), writing = makeWriting(activity);
  const copy = makeCopy(routes => readTree(routes, activity.unchanged, looks, writing), writing);
  const scroller = makeScroller(activity), controls = makeControls(activity, writing);
  const stored = () => { try { return JSON.stringify([localStorage, sessionStorage].map(Object.entries)); } catch { return "[]"; } };
  const destinations = new Set();
  let clicked = null, changes = activity.changes, state = null, storedAtFirst = null, loadsAtClick = 0, hasWanted = false;

  const look = () => {
    const isChanged = writing.judgeClick() || state == null || activity.changes != changes || document.querySelector("iframe");
    changes = activity.changes;
    const {items = 0, unlike = 0, revealed = 0, sample = "", first, ...now} = isChanged ? copy.update(clicked, activity.loads != loadsAtClick) : {state};
    if (first && clicked) scroller.resumeAt(first);
    state = now.state;
    return [items, unlike, revealed, sample, state, !!isChanged, hasWanted];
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
      staying.hold();
      const before = activity.signals(true);
      loadsAtClick = activity.loads;
      clicked = controls.click(id);
      await null;  // a framework may draw in a microtask
      writing.afterClick();
      await new Promise(resolve => activity.soon(resolve));
      if (!staying.hasWanted()) await activity.nextFrame();
      return [activity.signals(true) != before, staying.hasWanted()];
    },

    // A router that draws the other page all the same draws this one again when it is told of its address.
    comeBack() {
      if (activity.changes == changes || !copy.isLeft()) return false;
      dispatchEvent(new PopStateEvent("popstate", {state: history.state}));
      dispatchEvent(new HashChangeEvent("hashchange", {oldURL: location.href, newURL: location.href}));
      return true;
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
