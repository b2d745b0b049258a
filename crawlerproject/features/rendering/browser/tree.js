// Reads the page as it is shown now into a tree of HTML that needs no script. `routes` takes its links to routes.
// Shadow roots and frames are written flat, with `data-crawler-` marks by which the mirror builds them again.
(routes, unchanged, looks, writing, baseOfCopy) => {
  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const INLINE = /^(a|abbr|b|bdi|br|cite|code|del|em|font|i|img|ins|kbd|label|mark|picture|q|s|slot|small|source|span|strong|sub|sup|time|u|var|wbr)$/;
  const ROUTE = /^[^#]*#[/!]/;
  const ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"};
  const DIALOG = "[role=dialog], [role=alertdialog], [aria-modal=true]";
  const MOST_LEVELS = 1000, OVERLAY_LEVELS = 5, LONGEST_OVERLAY = 3000;
  const escape = text => text.replace(/[&<>"]/g, character => ESCAPES[character]);
  const absolute = (url, base) => { try { return new URL(url, base).href; } catch { return url; } };
  const isFixed = element => getComputedStyle(element).position == "fixed";
  const mix = (hash, more) => (Math.imul(hash ^ more, 16777619) >>> 0) + (hash % 1021 + more % 509) % 1024 * 2 ** 32;
  const hashOf = text => { let hash = 7; for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i)); return hash; };

  // A click may have changed the page's address, but not that of the copy.
  const hasMoved = !!baseOfCopy && baseOfCopy.split("#")[0] != document.baseURI.split("#")[0];
  const hasOtherBase = (element, url) => element.ownerDocument != document || hasMoved && !url.startsWith("#");

  const isDropped = (element, name) => {
    if (name == "script") return element.type != "application/ld+json";
    if (name == "meta") return element.hasAttribute("charset") || /^(refresh|content-(type|sec))/i.test(element.httpEquiv);
    // The styles of a shadow root or a frame would apply to the whole copy.
    if (name == "style" || name == "link") return element.getRootNode() != document || element.rel == "modulepreload";
    return name == "noscript" || name == "template" || name == "base";
  };

  const attributesOf = (element, replaced = looks.stateOf(element)) => {
    // Scripts show one slide or tab at a time, and the others are content too.
    const isPanel = element.matches("section, article, [role=tabpanel]") && !element.matches(DIALOG) && !isFixed(element);
    let text = "";
    for (const name in replaced) if (replaced[name] != null) text += ` ${name}="${escape(replaced[name])}"`;
    for (let {name, value} of element.attributes) {
      if (Object.hasOwn(replaced, name)) continue;
      if (name == "style") value = looks.withBase(value, element.baseURI);
      if (isPanel && (name == "hidden" || name == "aria-hidden")) continue;
      if (isPanel && name == "style") value = value.replace(/display:\s*none;?/, "");
      // A link's onclick may ask for confirmation, which marks it as an action.
      const isKept = name == "onclick" && element.localName == "a";
      if (!isKept && /^on|^(integrity|crossorigin)$|["'<>]/.test(name)) continue;
      if (name == "href" && ROUTE.test(value)) {
        value = absolute(value, element.baseURI);
        if (!routes.has(value)) routes.set(value, element.textContent.slice(0, 1000));
      } else if ((name == "href" || name == "src") && hasOtherBase(element, value)) {
        value = absolute(value, element.baseURI);
      } else if (name == "srcset" && element.ownerDocument != document) continue;
      else if (name == "srcset" && hasMoved) value = value.replace(/(^|,\s+)([^\s,]\S*[^\s,])/g, (_, start, url) => start + absolute(url, element.baseURI));
      text += ` ${name}="${escape(value)}"`;
    }
    return text;
  };

  const headStart = () => {
    // A script may have changed the address that relative links start from.
    const [loaded] = performance.getEntriesByType("navigation"), base = document.baseURI.split("#")[0];
    return [
      '<meta charset="utf-8">',
      document.scripts.length ? "<script></script>" : "",  // tells a link check that there were some
      base != loaded?.name.split("#")[0] ? `<base href="${escape(base)}">` : "",
    ].join("");
  };

  const stylesOf = root => [...root.querySelectorAll("style, link[rel~=stylesheet][href]")].map(one =>
    one.localName == "style" || looks.isEdited(one) ? `<style${attributesOf(one)}>${looks.cssOf(one)}</style>` : `<link${attributesOf(one)}>`
  ).join("") + looks.adoptedBy(root);

  // Markup that shows no text, and is made only when the copy is written.
  const lateNode = (source, finish) => ({source, finish, open: "", close: "", children: [], key: 0, chars: 0, isInline: true});

  // Thousands of hosts may have the same styles, so only the first of them holds these.
  const shadowStyles = root => lateNode(root, ({styles, fit}) => {
    const markup = stylesOf(root), isFirst = !styles.has(markup);
    if (isFirst) styles.set(markup, styles.size);
    return `<template data-crawler-shadow="${styles.get(markup)}">${isFirst ? fit(markup) : ""}</template>`;
  });

  const frameParts = (frame, inner = frame.contentDocument) => {
    const own = attributesOf(frame, {src: null, srcdoc: null, sandbox: null, loading: null});
    const outer = [inner.documentElement, inner.body].map(one => `<div${attributesOf(one)}></div>`).join("");
    return lateNode(inner, ({fit}) => `<template><iframe${own}></iframe>${outer}${fit(stylesOf(inner))}</template>`);
  };

  const marksOf = (element, level, isFilled) => {
    const isOverlay = level <= OVERLAY_LEVELS && isFixed(element) && element.querySelector("button, a, input") && element.textContent.length < LONGEST_OVERLAY;
    return isFilled ? " data-crawler-filled" : isOverlay && !element.querySelector("main, h1") ? " data-crawler-overlay" : "";
  };

  // A node's `leaf` is the text or URL that it shows itself, and its `key` stands for all the leaves in it.
  const textNode = (source, text) => {
    const leaf = text.trim();
    return {source, open: escape(text), close: "", children: [], leaf, key: leaf ? hashOf(leaf) : 0, chars: leaf.length, isInline: true};
  };

  // No change is reported from a frame, a slot or a rule of a style sheet.
  let unwatched = 0;
  const elementNode = (source, level) => {
    const before = unwatched, node = unchanged.get(source) ?? readElement(source, level);
    if (unwatched == before && source.ownerDocument == document) unchanged.set(source, node);
    return node;
  };

  const readElement = (source, level) => {
    unwatched += /^(iframe|style|link|head|slot)$/.test(source.localName);
    const name = source.localName, framed = name == "iframe" && source.contentDocument?.body?.childNodes;
    const assigned = name == "slot" && source.assignedNodes?.();
    const url = name == "a" ? source.getAttribute("href") : source.getAttribute("src") ?? source.getAttribute("srcset");
    const leaf = url && !/^(data:|javascript:|#(?![/!]))/.test(url) ? absolute(url, source.baseURI) : "";
    const node = {
      source, name, leaf, children: [], key: leaf ? hashOf(leaf) : 0, chars: 0,
      open: framed?.length ? "<div data-crawler-frame>" : `<${name}${attributesOf(source)}${marksOf(source, level, assigned?.length)}>${name == "head" ? headStart() : ""}`,
      close: framed?.length ? "</div>" : VOID.test(name) ? "" : `</${name}>`,
      kind: `${name}.${source.getAttribute("class")?.split(" ", 1) ?? ""}#${source.getAttribute("id") ?? ""}`.replace(/\d+/g, ""),
      isInline: INLINE.test(name), hasBlocks: false, isShown: source.checkVisibility?.({visibilityProperty: true}),
    };
    if (name == "canvas" || name == "img" && url?.startsWith("blob:")) node.finish = output => looks.withPicture(node.open, source, output);
    if (name == "style") node.open += looks.cssOf(source);
    else if (name == "link" && looks.isEdited(source)) node.open = `<style${attributesOf(source)}>${looks.cssOf(source)}</style>`;
    else if (name == "script") node.open += looks.raw(source.textContent);
    else if (name == "textarea") node.close = `\n${escape(writing.draftOf(source))}${node.close}`;
    else if (level > MOST_LEVELS) add(node, textNode(source, source.textContent));
    else if (framed?.length) add(node, frameParts(source)), addAll(node, framed, level);
    else if (source.shadowRoot) add(node, shadowStyles(source.shadowRoot)), addAll(node, source.shadowRoot.childNodes, level);
    else addAll(node, assigned?.length ? assigned : source.childNodes, level);
    // Adopted sheets overrule all others, so they come last.
    if (source == document.body) add(node, lateNode(document, () => looks.adoptedBy(document)));
    return node;
  };

  const add = (parent, child) => {
    parent.children.push(child);
    parent.chars += child.chars;
    if (child.key) parent.key = mix(mix(parent.key, child.key), child.key / 2 ** 32 | 0);
    if (!child.isInline && child.key) parent.isInline = !(parent.hasBlocks = true);
  };

  const addAll = (parent, sources, level) => {
    for (const source of sources) {
      if (writing.isHidden(source)) continue;
      if (source.nodeType == Node.TEXT_NODE) add(parent, textNode(source, source.data));
      else if (source.nodeType == Node.ELEMENT_NODE && !isDropped(source, source.localName)) add(parent, elementNode(source, level + 1));
    }
  };

  return elementNode(document.documentElement, 0);
}
