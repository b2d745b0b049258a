// Runs before a page's own scripts. Keeps the page where it is, and notes where it wanted to go.
(() => {
  const wanted = [];
  let isHeld = false, otherPage = null;
  const note = url => { try { if (url && wanted.length < 1000) wanted.push(new URL(url, document.baseURI).href); } catch {} };
  const notePushed = url => {
    const {origin, pathname, href} = new URL(url, document.baseURI);
    if (origin == location.origin && pathname != location.pathname) otherPage = href;
  };
  const isJump = url => url.split("#")[0] == location.href.split("#")[0] && (url == location.href || !/#[/!]/.test(url + location.hash));

  window.open = url => (note(url), null);
  const {click} = HTMLElement.prototype;
  HTMLAnchorElement.prototype.click = function () {
    if (this.hasAttribute("download") || this.target == "_blank") note(this.href);
    else click.call(this);
  };
  window.navigation?.addEventListener("navigate", event => {
    const {url, sameDocument} = event.destination, isDownload = event.downloadRequest != null;
    if (window != top || !(isHeld || isDownload) || (sameDocument && (event.navigationType == "replace" || isJump(url)))) return;
    event.preventDefault();
    if (!event.formData) note(url);
    if (sameDocument) notePushed(url);
  });

  const hold = () => {
    if (isHeld) return;
    isHeld = true;
    // A router would go on to draw the other page. The error ends its handler.
    const {pushState} = History.prototype;
    History.prototype.pushState = function (state, title, url) {
      if (!isHeld || url == null || isJump(new URL(url, document.baseURI).href)) return pushState.call(this, state, title, url);
      note(url);
      notePushed(url);
      throw new DOMException("The page stays where it is", "SecurityError");
    };
    History.prototype.back = History.prototype.forward = History.prototype.go = () => {};
    // The page's policy stops the form itself, and this stops a script that would send its fields.
    addEventListener("submit", event => { event.preventDefault(); event.stopImmediatePropagation(); }, true);
    HTMLFormElement.prototype.submit = HTMLFormElement.prototype.requestSubmit = () => {};
    window.alert = window.prompt = () => null;
    // Neither "Copied" nor "Copy failed" is content.
    if (window.Clipboard) Clipboard.prototype.write = Clipboard.prototype.writeText = () => new Promise(() => {});
    window.confirm = () => false;
  };
  const value = {
    hold,
    release: () => { isHeld = false; },
    take: () => (otherPage = null, wanted.splice(0)),
    hasWanted: () => wanted.length > 0,
    // The address with another path that a router has asked for since the last `take`.
    otherPage: () => otherPage,
  };
  Object.defineProperty(window, Symbol.for("crawler.staying"), {value});
})();
