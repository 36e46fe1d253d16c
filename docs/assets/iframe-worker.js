// Browsers start no worker from a file on disk, so there the manual's search runs in a hidden frame.
// The theme's offline plugin looks for this file's name, and would otherwise load such a script from a CDN.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    #started;

    constructor(url) {
      super();
      const frame = Object.assign(document.createElement("iframe"), { hidden: true });
      document.documentElement.append(frame);
      const scope = frame.contentWindow;
      scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
      this.#started = new Promise((resolve) => {
        const script = Object.assign(scope.document.createElement("script"), { src: new URL(url, location.href) });
        script.addEventListener("load", () => resolve(scope));
        scope.document.head.append(script);
      });
    }

    async postMessage(data) {
      (await this.#started).dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
