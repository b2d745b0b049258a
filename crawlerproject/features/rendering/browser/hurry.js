// Brings about what a visitor gets by staying a few seconds: the mouse moves, animations end, timers run.
(activity, staying) => {
  let hasBegun = false;
  const begin = async () => {
    hasBegun = true;
    const animations = document.getAnimations().filter(one => one.playState == "running" && one.effect?.getComputedTiming().endTime < Infinity);
    if (!animations.length && !activity.awaitsVisitor) return;
    staying.hold();
    for (const animation of animations) try { animation.finish(); } catch {}
    // Some sites put off all their scripts until then.
    for (const type of activity.awaitsVisitor ? ["mouseover", "pointermove", "mousemove"] : []) {
      document.body?.dispatchEvent(new MouseEvent(type, {bubbles: true, view: window}));
    }
    await activity.nextFrame();
  };

  // Goes on until the page reacts. False if nothing was left to do.
  return async () => {
    const before = activity.activeness(), timers = activity.signals(true);
    if (!hasBegun) await begin();
    if (activity.signals(true) != timers) return true;
    for (let timer; activity.activeness() == before && (timer = activity.nextTimer());) {
      staying.hold();
      activity.hurry(timer);
      await new Promise(resolve => activity.soon(resolve));
    }
    return activity.activeness() != before;
  };
}
