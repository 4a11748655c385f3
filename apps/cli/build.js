// Joins the compiled modules that the command, the library and their conversion threads load. Node spends about half a
// millisecond on each module, and there are hundreds. A dynamic import still loads its code only when it runs.
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/** These libraries are plain JavaScript in many modules, and every run loads them. The others stay apart. */
const JOINED_LIBRARIES = ["@dsnp/parquetjs", "commander", "picomatch", "thrift", "yaml", "zod"];

const root = join(import.meta.dirname, "../..");
const dist = join(root, "dist");
const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const adaptThrift = {
  name: "adapt-thrift",
  setup({ onLoad }) {
    // Its index also loads its servers and clients, and with them HTTP, TLS and WebSockets.
    const contents = `exports.Thrift = require("./thrift");
      exports.TCompactProtocol = require("./compact_protocol");
      exports.TFramedTransport = require("./framed_transport");`;
    onLoad({ filter: /[\\/]lib[\\/]thrift[\\/]index\.js$/ }, () => ({ contents }));
    // Outside node_modules, Node prints a warning for `new Buffer`.
    const newBuffer = `function newBuffer(content, encoding) {
      return typeof content === "number" ? Buffer.alloc(content) : Buffer.from(content, encoding);
    }`;
    onLoad({ filter: /node_modules[\\/](?:thrift|node-int64)[\\/].*\.js$/ }, ({ path }) => ({
      contents: `${readFileSync(path, "utf8").replaceAll("new Buffer(", "newBuffer(")}\n${newBuffer}`,
    }));
  },
};

// zod keeps its settings and its registry in globals, which the library would share with its host's zod.
const isolateZod = {
  name: "isolate-zod",
  setup({ onLoad }) {
    onLoad({ filter: /[\\/]zod[\\/]v4[\\/]core[\\/](?:core|registries)\.js$/ }, ({ path }) => ({
      contents: `const globalThis = {};\n${readFileSync(path, "utf8")}`,
    }));
  },
};

// A chunk is named for its content, so those of earlier builds would pile up.
rmSync(join(dist, "command"), { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: dist,
  entryPoints: {
    main: "./apps/cli/src/main.js",
    library: "./packages/library/src/index.js",
    thread: "./packages/runner/src/thread.js",
  },
  outdir: "command",
  external: [...Object.keys({ ...dependencies, ...optionalDependencies }), "@dsnp/parquetjs/dist/lib/*"].filter(
    (name) => !JOINED_LIBRARIES.includes(name),
  ),
  plugins: [adaptThrift, isolateZod],
  // The CommonJS libraries require Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  metafile: true,
  logLevel: "warning",
});

// The joined libraries' licences must go wherever their code does.
const folders = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const licences = [...new Set(folders)]
  .sort()
  .flatMap((folder) =>
    globSync(join(dist, folder, "{LICEN[CS]E,NOTICE}*")).map(
      (path) => `# ${folder.split("node_modules/").at(-1)}\n\n${readFileSync(path, "utf8")}`,
    ),
  );
writeFileSync(join(dist, "command/LICENSES.txt"), licences.join("\n"));
