// Keeps out of the copy what a click of ours has typed into an editor, as a "Bold" button does.
activity => {
  const LEAST_IN_TOOLBAR = 3, LONGEST_TOOL = 12, LONGEST_CAPTIONS = 200, LONGEST_STATUS = 100, LONGEST_PLACEHOLDER = 5;
  const EDITORS = "textarea:read-write, [contenteditable]:read-write";
  const wordsOf = text => text.match(/[\p{L}\p{N}]+|\S/gu) ?? [];
  const textOf = editor => editor.localName == "textarea" ? editor.value : editor.innerText;
  // The words of the first text that are left when those of the second are struck out, each once.
  const without = (text, other) => {
    const counts = new Map();
    for (const word of wordsOf(other)) counts.set(word, (counts.get(word) ?? 0) + 1);
    return wordsOf(text).filter(word => counts.set(word, (counts.get(word) ?? 0) - 1).get(word) < 0);
  };

  const focusedEditor = (root = document) => {
    const element = root.activeElement, inner = element?.shadowRoot ?? element?.contentDocument;
    if (inner) return focusedEditor(inner);
    return element?.localName == "textarea" || element?.isContentEditable ? element : null;
  };

  // Many editors take the keys in a tiny textarea, and draw their text beside it.
  const boxOf = (editor, control) => {
    let box = editor.parentElement;
    while (box?.parentElement && Math.min(box.offsetWidth, box.offsetHeight) < 5) box = box.parentElement;
    const isPartOfPage = !box || box.contains(control) && box.innerText.length > textOf(editor).length + LONGEST_CAPTIONS;
    return editor.localName == "textarea" && !isPartOfPage ? box : editor;
  };

  const shownBy = (editor, box) => editor.localName == "textarea" && editor.value || box.innerText || "";
  const writtenIn = drafts => [...drafts].find(([editor, {text}]) => editor.isConnected && textOf(editor) != text)?.[0];

  // What stands beside an editor, with several controls and hardly any text.
  const toolbarOf = (control, editor, controls) => {
    let bar = control;
    while (bar.parentElement && !bar.parentElement.contains(editor)) bar = bar.parentElement;
    const size = controls.filter(element => bar.contains(element)).length;
    return bar.parentElement && size >= LEAST_IN_TOOLBAR && (bar.innerText ?? "").length < size * LONGEST_TOOL ? bar : null;
  };

  // A list of notes or examples puts another text in place of the one that was there. That is no typing.
  const isReplaced = (before, now) => {
    const words = wordsOf(before).length;
    return words > LONGEST_PLACEHOLDER && without(before, now).length > words / 2;
  };

  const tools = new Set(), firstDrafts = new WeakMap(), hidden = new WeakMap();
  const typedWords = new Set(), draftWords = new Set(), typedLeaves = new Set();
  let click = null, verdict = {};

  // A preview may show it anywhere, and only after a later click.
  const isEcho = ({source, name}) => {
    const words = wordsOf(name ? source.getAttribute("href") ?? source.getAttribute("src") ?? "" : source.textContent);
    return words.some(word => typedWords.has(word)) && words.every(word => draftWords.has(word));
  };

  // Returns the box in which all that is new is the click's doing, and whether it is known to have typed.
  const judge = ({control, controls, drafts, loads, written}) => {
    const hasLoaded = loads != activity.loads;
    written ??= !hasLoaded && writtenIn(drafts);
    // An editor in a frame is the frame here.
    const editor = written || !hasLoaded && focusedEditor() && control.getRootNode().activeElement;
    if (!editor) return {};
    const toolbar = !hasLoaded && toolbarOf(control, editor, controls), {text, shown} = drafts.get(editor) ?? {};
    if (!hasLoaded) tools.add(toolbar || control);
    if (written && !firstDrafts.has(editor)) firstDrafts.set(editor, text);
    const box = drafts.has(editor) ? boxOf(editor, control) : editor;
    if (drafts.has(editor)) {
      const now = shownBy(editor, box);
      if (!toolbar && isReplaced(shown, now)) return {};
      for (const word of without(now, shown)) typedWords.add(word);
      for (const word of wordsOf(now)) draftWords.add(word);
    }
    return hasLoaded ? {box: editor} : {box: toolbar ? toolbar.parentElement : box, hasTyped: !!written};
  };

  return {
    // Whether it is for writing. Each further click on it would type more.
    isTool: element => [...tools].some(one => one.contains(element)),

    beforeClick(control, controls) {
      focusedEditor()?.blur();  // as a visitor's click does
      const editors = [...control.getRootNode().querySelectorAll(EDITORS)].filter(editor => editor.checkVisibility() || editor.localName == "textarea");
      const drafts = new Map(editors.map(editor => [editor, {text: textOf(editor), shown: shownBy(editor, boxOf(editor, control))}]));
      click = {control, controls, drafts, loads: activity.loads};
    },

    // Call it before any response can have come. What is in an editor by then was not loaded.
    afterClick() {
      if (click) click.written = writtenIn(click.drafts);
    },

    // Call it when the page has settled. Returns whether the last click was for writing.
    judgeClick() {
      verdict = click ? judge(click) : {};
      click = null;
      return !!verdict.box;
    },

    // Of the nodes that show something new, hides those that we caused. `nodesIn` gives the nodes of an element.
    hideTyped(news, nodesIn) {
      const {box, hasTyped} = verdict, inBox = new Set(box ? nodesIn(box) : []);
      const isTyped = node => inBox.has(node) || typedLeaves.has(node.leaf) || typedWords.size && isEcho(node);
      // A few words more are a word count, or "Draft saved".
      const rest = news.filter(node => !isTyped(node)).reduce((sum, node) => sum + node.leaf.length, 0);
      const typed = hasTyped && rest < LONGEST_STATUS ? news : news.filter(isTyped);
      for (const {source, leaf} of typed) {
        typedLeaves.add(leaf);
        hidden.set(source, source.outerHTML ?? source.data);
        activity.forget(source);
      }
      return typed.length > 0;
    },

    // A page may put something else into the same node.
    isHidden: source => hidden.has(source) && hidden.get(source) == (source.outerHTML ?? source.data),
    draftOf: area => firstDrafts.get(area) ?? area.value ?? "",
  };
}
