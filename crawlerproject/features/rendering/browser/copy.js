// One copy of the page that holds all its states. Tabs, pagers and virtual lists throw away what they showed.
(readTree, peek, writing) => {
  const LONGEST_ITEM = 1000, LONGEST_LABEL = 30, LONGEST_NOTICE = 200, CLOCK = /\d:\d\d:\d\d|\d{13}/;
  const routes = new Map(), leaves = new Set(), patterns = new Set(), paths = new Set();
  const byKey = new Map(), bySource = new WeakMap();
  const patternOf = leaf => leaf.replace(/\d+/g, "#");

  const nodesOf = root => {
    const nodes = [root];
    for (const node of nodes) for (const child of node.children) nodes.push(child);
    return nodes;
  };
  const leavesOf = root => nodesOf(root).map(node => node.leaf).filter(Boolean);
  const note = (node, as, parent) => {
    as.parent = parent;
    bySource.set(node.source, as);
    if (node.key && node.name) byKey.set(`${node.kind} ${node.key}`, as);
  };
  const keep = (root, parent) => {
    note(root, root, parent);
    for (const node of nodesOf(root)) {
      for (const child of node.children) note(child, child, node);
      if (node.leaf) leaves.add(node.leaf), patterns.add(patternOf(node.leaf));
      if (node.leaf && node.name) paths.add(node.leaf.split("?")[0]);
    }
    return root;
  };
  const countKinds = parent => {
    const counts = new Map();
    for (const {kind, key} of parent.children) if (kind && key) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return counts;
  };
  const isOverlay = ({source}) => source.nodeType == Node.ELEMENT_NODE && /fixed|absolute/.test(getComputedStyle(source).position);

  // A line or a row is kept whole: a virtual list puts another row into the same elements.
  const isWhole = (node, siblings) => {
    if (!node.hasBlocks || node.name == "tr" || node.source.role == "row") return true;
    return siblings.get(node.kind) > 1 && node.chars < LONGEST_ITEM && Math.max(...countKinds(node).values()) < 5;
  };

  // A dialog would cover the copy for good.
  const inFlow = root => {
    for (const node of nodesOf(root)) {
      if (!node.name || getComputedStyle(node.source).position != "fixed") continue;
      const style = "position:static!important;";
      node.open = / style="/.test(node.open) ? node.open.replace(' style="', ` style="${style}`) : node.open.replace(/>$/, ` style="${style}">`);
    }
    return root;
  };

  let revealed = 0, countsBefore = null;
  const reveal = (old, now) => {
    if (!now.isShown || old.isShown) return;
    old.isShown = true;
    if (old.open != now.open && now.key && !isOverlay(now)) old.open = now.open, revealed++;
  };

  const merge = (old, now, fresh) => {
    if (old == now) return;
    reveal(old, now);
    const siblings = countKinds(now), before = countKinds(old), added = new Map(), earlier = new Set(old.children);
    let waiting = [];
    const twinOf = child => {
      const twins = [byKey.get(`${child.kind} ${child.key}`), bySource.get(child.source)];
      const isOnlyOne = siblings.get(child.kind) == 1 && before.has(child.kind);
      return twins.find(twin => twin?.parent == old) ?? (isOnlyOne && old.children.findLast(one => one.kind == child.kind));
    };
    for (const child of now.children) {
      if (!child.key || child.name == "head") continue;
      const twin = twinOf(child), own = twin?.key == child.key ? [] : leavesOf(child);
      const news = own.filter(leaf => fresh.has(leaf)).length, isSame = twin && twin.source == child.source;
      const had = isSame && news && !twin.isMerged && leavesOf(twin), all = had && new Set(own);
      if (had && had.every(leaf => all.has(leaf)) && (!had.length || isWhole(child, siblings))) {
        old.children[old.children.indexOf(twin)] = keep(inFlow(child), old);
      } else if (twin && child.name && (!news || child.name == "body" || (news < own.length && (!isWhole(child, siblings) || (had && own.length > had.length))))) {
        merge(twin, child, fresh);
        note(child, twin, old);
        twin.isMerged ||= news > 0;
        // What comes before something that has stayed goes before it in the copy too.
        if (waiting.length && !news && earlier.has(twin)) added.set(twin, [...added.get(twin) ?? [], ...waiting]), waiting = [];
      } else if (news) waiting.push(keep(inFlow(child), old));
    }
    const spaced = nodes => nodes.flatMap(node => node.isInline ? [{open: " ", close: "", children: []}, node] : node);
    if (added.size || waiting.length) old.children = [...old.children.flatMap(one => [...spaced(added.get(one) ?? []), one]), ...spaced(waiting)];
  };

  // What a click brings may come with styles of its own.
  const keepStyles = () => {
    const [old, now] = [kept, latest].map(root => root.children.find(node => node.name == "head"));
    const known = new Set(old?.children.map(node => node.open));
    for (const node of old && now ? now.children : []) {
      if (!/^(style|link)$/.test(node.name) || known.has(node.open)) continue;
      const index = old.children.findIndex(one => one.source == node.source);
      old.children[index < 0 ? old.children.length : index] = node;
    }
  };

  // A text that a click shows in a dialog belongs where the click was. In the dialog it would stay hidden.
  const DIALOG = "dialog, [role=dialog], [aria-modal=true], .modal", LEAST_DIALOG_TEXT = 100;
  const fromDialogs = new Map();  // by the element that they follow
  const takeFromDialog = (news, fresh, control, hasLoaded) => {
    const dialogOf = ({source}) => (source.closest ? source : source.parentElement)?.closest(DIALOG);
    const dialog = news.map(dialogOf).find(Boolean), inside = news.filter(node => dialog?.contains(node.source));
    // One with fields is a form, and a short one that needed no data is a question.
    if (!dialog || dialog.querySelector("textarea, input:not([type=hidden], [type=button], [type=submit])")) return;
    if (!hasLoaded && inside.reduce((sum, node) => sum + node.chars, 0) < LEAST_DIALOG_TEXT) return;
    const blocksOf = node => {
      if (node.name == "button" || !leavesOf(node).some(leaf => fresh.has(leaf))) return [];
      if (/^(table|ul|ol|dl|pre)$/.test(node.name)) return [node];
      return node.hasBlocks ? node.children.flatMap(blocksOf) : [{open: "<p>", close: "</p>", children: node.isInline ? [node] : node.children}];
    };
    const root = nodesOf(latest).find(node => node.source == dialog), blocks = root ? blocksOf(root) : [];
    let place = dialog.contains(control) ? dialog : control;
    while (place.parentElement && !place.parentElement.matches("div, li, td, dd, section, article, main, body")) place = place.parentElement;
    fromDialogs.set(place, [...fromDialogs.get(place) ?? [], ...blocks]);
    for (const leaf of blocks.flatMap(leavesOf)) fresh.delete(leaf), leaves.add(leaf);
  };

  // The URL of something that the page had, with another query. One with other numbers only is another thing.
  const isVariant = url => url.includes("?") && paths.has(url.split("?")[0]) && !patterns.has(patternOf(url));
  // Such as "3 selected", in a bar that stays in sight.
  const isStatus = ({source, leaf}) => {
    for (let box = leaf.length < LONGEST_LABEL && source.parentElement; box; box = box.parentElement) {
      if (getComputedStyle(box).position == "fixed") return true;
    }
    return false;
  };

  // A few words that lie over the page. If a timer was set with them, it is there to take them away.
  const isInNotice = ({source}) => {
    for (let box = source.parentElement; box && box.textContent.length < LONGEST_NOTICE; box = box.parentElement) {
      if (getComputedStyle(box).position == "fixed") return !source.parentElement.closest(DIALOG);
    }
    return false;
  };

  let latest = readTree(routes), kept = keep(latest);
  const shownNodes = () => nodesOf(latest.children.find(node => node.name == "body") ?? latest).filter(node => node.leaf);
  const nodesIn = element => nodesOf(latest).filter(({source}) => source == element).flatMap(nodesOf);

  return {
    has: leaf => leaves.has(leaf),

    // Takes in what is new. A control's own label, such as "Copied", is not, and neither is its notice or what it typed.
    update(control, hasLoaded, hasSetTimer) {
      latest = readTree(routes);
      let body = shownNodes();
      if (writing.hideTyped(body.filter(node => !leaves.has(node.leaf)), nodesIn)) latest = readTree(routes), body = shownNodes();
      const isLabel = node => node.leaf.length < LONGEST_LABEL && control?.contains(node.source) && control.textContent.length < LONGEST_LABEL;
      const isClock = node => !node.name && CLOCK.test(node.leaf) && patterns.has(patternOf(node.leaf)) && bySource.has(node.source.parentNode);
      if (control && hasSetTimer && !hasLoaded) for (const node of body) if (!leaves.has(node.leaf) && isInNotice(node)) leaves.add(node.leaf);
      const unseen = body.filter(node => !leaves.has(node.leaf) && !isLabel(node));
      const news = unseen.length == 1 && isClock(unseen[0]) ? [] : unseen, fresh = new Set(news.map(node => node.leaf));
      const counts = new Map();
      for (const pattern of body.map(node => patternOf(node.leaf))) counts.set(pattern, (counts.get(pattern) ?? 0) + 1);
      const isAdded = pattern => !patterns.has(pattern) || !!countsBefore && counts.get(pattern) > (countsBefore.get(pattern) ?? 0);
      const weighty = news.filter(node => node.name ? !isVariant(node.leaf) : !isStatus(node));
      const found = {
        items: fresh.size,
        // What takes the place of a text that differs only in its numbers may be a counter.
        unlike: news.filter(node => node.name || isAdded(patternOf(node.leaf))).length,
        sample: [...fresh].slice(0, 20).join(" ").slice(0, 200),
        state: body.reduce((sum, node) => CLOCK.test(node.leaf) ? sum : (sum * 3 + node.key) % 2 ** 40, 0),
        digest: (weighty.length ? weighty : news).reduce((sum, node) => (sum + node.key) % 2 ** 40, 0),
        weight: weighty.reduce((sum, node) => sum + node.leaf.length, 0),
        first: news[0]?.source,
      };
      revealed = 0, countsBefore = counts;
      if (control) takeFromDialog(news, fresh, control, hasLoaded);
      merge(kept, latest, fresh);
      if (fresh.size) keepStyles();
      return {...found, revealed};
    },

    // How many texts the page had in sight at the last update, and how many of them have gone since.
    losses() {
      const texts = nodesOf(latest).filter(node => node.isShown).flatMap(node => node.children.filter(child => child.leaf && !child.name));
      const present = new Set(leavesOf(peek()));
      const isHidden = ({source}) => source.isConnected && source.parentElement?.checkVisibility() == false;
      return {all: texts.length, gone: texts.filter(node => !present.has(node.leaf) || isHidden(node)).length};
    },

    // After the scrolling: takes the page as it is now, unless that lacks more than a placeholder.
    startOver() {
      const now = latest = readTree(routes), present = new Set(leavesOf(now));
      if ([...leaves].filter(leaf => !present.has(leaf) && !CLOCK.test(leaf)).length > 1) return false;
      byKey.clear();
      leaves.clear();
      kept = keep(now);
      return true;
    },

    // The copy, its links to routes and its dates, or null if it is too long.
    result(limit) {
      const parts = [document.compatMode == "CSS1Compat" ? "<!doctype html>" : ""], stack = [kept];
      // Pictures and inner styles have a share of their own, so that they cannot make the copy too long.
      const output = {room: limit / 3, styles: new Map(), fit: text => text.length > output.room ? "" : (output.room -= text.length, text)};
      // Those whose place is no longer in the copy come at its end.
      const unplaced = new Map(fromDialogs), rest = {open: "", get children() { return [...unplaced.values()].flat(); }};
      while (stack.length) {
        const node = stack.pop();
        if (unplaced.has(node.source)) stack.push({open: "", children: unplaced.get(node.source)}), unplaced.delete(node.source);
        parts.push(node.finish?.(output) ?? node.open ?? node);
        if (node.close) stack.push(node.close);
        if (node.source == document.body) stack.push(rest);
        for (let i = node.children?.length ?? 0; i--;) stack.push(node.children[i]);
      }
      const markup = parts.join("");
      const dates = [...document.querySelectorAll("[datetime]:not(ins, del)")].map(one => (one.shadowRoot ?? one).textContent.slice(0, 80));
      return markup.length > limit ? null : [markup, [...routes], dates];
    },
  };
}
