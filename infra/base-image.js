// Assembles a stand-in for the Dockerfile's base image, so that the images can be built without a container registry.
// Like the real one, it is a minimal Debian with Node, npm and a user 1000.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { findOnPath } from "./servers/install.js";
import { runTool, tools } from "./tools.js";

const DEBIAN_RELEASE = "bookworm";
const EXTRA_CERTIFICATES = "/usr/local/share/extra-certificates.pem";

/** Resolves to the image's name. `buildah` runs Buildah with its arguments. An image that exists is reused. */
export async function ensureBaseImage(buildah, scratch) {
  const image = `localhost/headrace-base:${DEBIAN_RELEASE}-node-${process.versions.node}`;
  if ((await buildah("images", "--format", "{{.Name}}:{{.Tag}}")).split("\n").includes(image)) return image;

  console.log(`Assembling ${image}`);
  const root = join(scratch, "base");
  await runTool(tools.debootstrap(), ["--variant=minbase", DEBIAN_RELEASE, root]);
  fs.rmSync(join(root, "var/cache/apt/archives"), { recursive: true });
  await runTool(["chroot", root], ["useradd", "--uid", "1000", "--create-home", "node"]);
  fs.copyFileSync(process.execPath, join(root, "usr/local/bin/node"));
  const npmFolder = dirname(dirname(fs.realpathSync(findOnPath("npm"))));
  fs.cpSync(npmFolder, join(root, "usr/local/lib/node_modules/npm"), { recursive: true });
  fs.symlinkSync("../lib/node_modules/npm/bin/npm-cli.js", join(root, "usr/local/bin/npm"));

  const env = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"];
  // Behind a proxy with a private authority, npm must trust in the image what it trusts outside.
  if (process.env.NODE_EXTRA_CA_CERTS) {
    fs.copyFileSync(process.env.NODE_EXTRA_CA_CERTS, join(root, EXTRA_CERTIFICATES));
    env.push(`NODE_EXTRA_CA_CERTS=${EXTRA_CERTIFICATES}`);
  }

  const container = await buildah("from", "scratch");
  await buildah("add", container, root, "/");
  await buildah("config", ...env.flatMap((variable) => ["--env", variable]), container);
  await buildah("commit", "--rm", container, image);
  return image;
}
