// Finds what a visitor could click to see more, and clicks it. Real links are left to the crawl.
(activity, writing) => {
  const MOST_CONTROLS = 3000, MOST_IN_BAR = 20, BAR_HEIGHT = 120, LONGEST_FORM = 1000, LONGEST_LIST = 20000;
  const BY_NATURE = "button, input[type=button], [role=button], [role=tab], [role=menuitem], [role=link], [role=treeitem], [aria-expanded], [data-href]";
  // These take input, sort what is shown already, or are what a site asks before it acts.
  const NEVER = `a[href]:not([href^='#'], [href^='javascript:' i], [href='']), a[href^='#/'], a[href^='#!/'], summary, label, option, textarea,
    input:not([type=button]), [contenteditable], video, audio, canvas, thead, [role=columnheader], [role=checkbox], [role=switch], [role=radio],
    [role=slider], [role=combobox], dialog, [role=dialog], [role=alertdialog], [aria-modal=true], [data-confirm], [hx-confirm], [inert]`;
  const ENTRY = "textarea, input:not([type=hidden], [type=button], [type=submit], [type=checkbox], [type=radio], [aria-hidden=true])";
  // A name with a state in it would make the chosen tab another kind than its neighbours.
  const nameOf = element => element ? `${element.localName}.${element.classList?.[0] ?? ""}`.replace(/\d+|\.(is-)?(active|selected|current|open)$/g, "").replace(/\.$/, "") : "";
  // It may be drawn anew, but a bare <div> is known only as that very element.
  const identityOf = element => element.id || element.classList.length || element.localName != "div" ? `${nameOf(element)}#${element.id}` : element;
  const textOf = element => element.textContent.slice(0, 500).replace(/\s+/g, " ").trim();
  const ids = new WeakMap(), fixedAtFirst = new Set();
  let count = 0, listed = new Map(), isFirst = true;
  const idOf = element => ids.get(element) ?? (ids.set(element, ++count), count);
  // An element stays of one kind, whatever state its classes or those of its parent tell of later.
  const kinds = new WeakMap();
  const kindOf = element => kinds.get(element) ?? kinds.set(element, `${nameOf(element.parentElement)} ${nameOf(element)} ${element.role ?? ""}`).get(element);

  const IN_REACT = {click: "onClick", change: "onChange", mouseenter: "onMouseEnter", mouseover: "onMouseOver"};
  const reactProperties = element => element[Object.keys(element).find(key => key.startsWith("__reactProps"))];
  const handles = (element, type) => {
    const inReact = reactProperties(element)?.[IN_REACT[type]];
    return !!(inReact || element[`on${type}`]) || activity.listens(element, type);
  };
  // Elsewhere the mouse only brings up tooltips.
  const opensOnHover = element => !!element.closest("nav, [role=navigation], [role=menubar]") && (handles(element, "mouseenter") || handles(element, "mouseover"));
  const isPartOfForm = element => {
    if (element.form && /submit|reset/.test(element.type)) return true;
    const form = element.closest("form"), {parentElement: parent} = element;
    if (form && form.textContent.length < LONGEST_FORM && form.querySelector(ENTRY)) return true;
    // Not every form is a <form>.
    return parent?.textContent.length < 200 && !!parent.querySelector(":scope > textarea, :scope > input:is([type=email], [type=password], [type=search])");
  };
  const targetOf = ({hash, ownerDocument}) => {
    let name = hash.slice(1);
    try { name = decodeURIComponent(name); } catch {}
    return ownerDocument.getElementById(name) ?? ownerDocument.getElementsByName(name)[0];
  };
  const isControl = (element, hasPointer) => {
    if (element.localName == "a") {
      // A jump to something in sight shows nothing new.
      const target = element.hash?.length > 1 && targetOf(element);
      if (target && target.checkVisibility() && !element.matches(BY_NATURE) && !element.getAttribute("onclick")) return false;
      if (element.getAttribute("href")) return true;
      if (element.hasAttribute("href")) return handles(element, "click");
    }
    return element.localName != "form" && hasPointer || element.matches(BY_NATURE);
  };

  // One listener may serve many elements. Its code names them, and jQuery keeps a list.
  const delegated = () => {
    const selectors = new Set();
    for (const listener of [...activity.delegates, window.onclick, document.onclick, document.body?.onclick]) {
      const code = typeof listener == "function" ? Function.prototype.toString.call(listener).slice(0, 5000) : "";
      for (const [, how, , name] of code.matchAll(/(closest|matches|contains|\bid|className)\s*(?:\(|===?)\s*(["'`])(.{1,200}?)\2/g)) {
        selectors.add(how == "id" ? `#${name}` : /closest|matches/.test(how) ? name : `.${name}`);
      }
    }
    for (const root of window.jQuery?._data ? [document, document.body] : []) {
      for (const {selector} of jQuery._data(root, "events")?.click ?? []) if (selector) selectors.add(selector);
    }
    return new Set([...selectors].flatMap(selector => { try { return [...document.querySelectorAll(selector)]; } catch { return []; } }));
  };

  const find = () => {
    const found = [], named = delegated();
    const visit = (parent, around) => {
      const children = [...parent.children], isList = children.length > 1 && nameOf(children[0]) == nameOf(children.at(-1));
      for (const element of children) {
        if (element.matches(NEVER) || found.length >= MOST_CONTROLS) continue;
        const style = getComputedStyle(element), isFixed = style.position == "fixed";
        if (style.display == "none") continue;
        // What a click lays over the page may be asking "Are you sure?".
        if (isFixed && isFirst) fixedAtFirst.add(identityOf(element));
        if (isFixed && !fixedAtFirst.has(identityOf(element)) && !element.querySelector("[role=menu], nav")) continue;
        const isPointer = style.cursor == "pointer", listens = element != document.body && handles(element, "click");
        const isChrome = around.isChrome || isFixed || element.matches("nav, body > header, body > footer, [role=navigation], [role=banner]");
        // A list may listen for its rows.
        const isRow = around.listens && isList && (around.isListener || element.matches("tr, li, [role=row]")) || element.matches("tr, li") && Object.keys(element.dataset).length > 0;
        const isLeafListener = (listens || named.has(element) || around.isChrome && opensOnHover(element)) && !element.querySelector("tr, li, h1");
        let is = false;
        if (style.visibility == "visible" && !(around.isControl && isPointer && !listens && !element.matches(BY_NATURE))) {
          if (element.localName == "select") {
            if (handles(element, "change") && !isPartOfForm(element)) for (const option of element.options) found.push([option, isChrome]);
            continue;
          }
          is = isControl(element, isPointer && !around.isPointer || isLeafListener || isRow);
          if (is && !isPartOfForm(element)) found.push([element, isChrome]);
          if (is && element.matches("button, a")) continue;
        }
        const inside = {isListener: listens && element.textContent.length < LONGEST_LIST, isChrome, isPointer, isControl: around.isControl || is, listens: listens || around.listens && !isList};
        if (element.shadowRoot) visit(element.shadowRoot, inside);
        if (element.contentDocument?.body) visit(element.contentDocument.body, inside);
        else if (element.localName != "svg") visit(element, inside);
      }
    };
    if (document.body) visit(document.body, {});
    isFirst = false;
    return found;
  };

  // The nearest element around a control that has other text too.
  const rowOf = element => {
    const own = element.textContent.trim().length;
    let around = element;
    while (around.parentElement && around.textContent.trim().length == own) around = around.parentElement;
    return around;
  };

  const describe = found => {
    const rows = new Map(found.map(([element]) => [element, element.localName == "option" ? element.closest("select") : rowOf(element)]));
    const sizes = new Map(), texts = new Map();
    for (const around of rows.values()) sizes.set(around, (sizes.get(around) ?? 0) + 1);
    const placeOf = around => texts.get(around) ?? (texts.set(around, textOf(around).slice(0, 80)), texts.get(around));
    // A pager is a bar even while all its other buttons are disabled.
    return found.filter(([element]) => !element.closest(":disabled, [aria-disabled=true]")).map(([element, isChrome]) => {
      const around = rows.get(element), size = sizes.get(around);
      const isBar = size > 1 && size <= MOST_IN_BAR && around.offsetHeight < BAR_HEIGHT && !around.matches("tr, li, [role=row]");
      const isSwitch = isBar || element.role == "tab" || element.localName == "option";
      const label = textOf(element) || element.ariaLabel || element.title || element.value || element.firstElementChild?.getAttribute("class") || element.getAttribute("class") || "";
      return [
        idOf(element), kindOf(element), String(label).slice(0, 80),
        isSwitch ? "" : placeOf(around), isSwitch ? idOf(around) : 0, !!isChrome,
        element.matches("[role=tab], [aria-expanded], option"),
      ];
    });
  };

  return {
    list() {
      const found = find().filter(([element]) => !writing.isTool(element));
      listed = new Map(found.map(([element]) => [idOf(element), element]));
      return describe(found);
    },

    // Returns the control, or null if it has gone.
    click(id) {
      const element = listed.get(id);
      if (!element?.isConnected) return null;
      activity.beginClicking();
      writing.beforeClick(element, [...listed.values()]);
      if (element.localName == "option") {
        element.selected = true;
        for (const type of ["input", "change"]) element.closest("select").dispatchEvent(new Event(type, {bubbles: true}));
        return element;
      }
      const box = element.getBoundingClientRect();
      const how = {bubbles: true, cancelable: true, composed: true, view: window, pointerType: "mouse", isPrimary: true, detail: 1, clientX: box.x + box.width / 2, clientY: box.y + box.height / 2};
      // A row's listener may look for the cell that was hit.
      const target = element.matches("tr") ? element.cells[0] ?? element : element;
      // A click might close the menu again.
      const isHovered = opensOnHover(element) && !handles(element, "click") && !element.matches(BY_NATURE);
      for (const type of isHovered ? ["mouseover", "mouseenter"] : ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        target.dispatchEvent(new (type.startsWith("mouse") ? MouseEvent : PointerEvent)(type, how));
      }
      return element;
    },
  };
}
