/** With `settings`, the page's one connection to Python. With `snapshot`, the place where a mount is shown. */

// @ts-expect-error NiceGUI's import map resolves this.
import "pywebmcp-static/live.js";

// NiceGUI drops a message of over a million bytes, and escapes each one twice more.
const PIECES = /.{1,100000}/gsu;

/** @type {LiveLink} */
let link;
let isOffline = false;

/** @type {Record<string, unknown> & ThisType<any>} */
const component = {
  template: `<div style="display: contents"><slot /></div>`,
  props: { settings: Object, snapshot: Object },
  emits: ["piece"],
  created() {
    if (!this.settings) return;
    link = pywebmcpLive.connect(this.settings, (text) => {
      // The socket would hold the call, and run it whenever the connection came back.
      if (isOffline && JSON.parse(text).op === "call") return link.interrupt();
      const pieces = text.match(PIECES) ?? [];
      for (const [index, piece] of pieces.entries()) this.$emit("piece", index, pieces.length, piece);
    });
  },
  async mounted() {
    if (this.snapshot) this.tools = this.$el.appendChild(link.mount(this.snapshot));
    if (!this.settings) return;
    await this.$nextTick(); // The app opens its socket after its children have mounted.
    const { socket } = /** @type {any} */ (window);
    socket.on("connect", () => {
      isOffline = false;
    });
    socket.on("disconnect", () => {
      isOffline = true;
      link.interrupt();
    });
  },
  updated() {
    if (this.tools) link.update(this.tools, this.snapshot);
  },
  methods: {
    receive: (/** @type {string} */ text) => link.receive(text),
  },
};

export default component;
