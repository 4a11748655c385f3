import { collect } from "../body.ts";
import { unlessGone } from "../error.ts";
import type {
  Abortable,
  Body,
  ByteRange,
  Download,
  ListVersionsOptions,
  ObjectVersion,
  Store,
  VersionRef,
} from "../store.ts";
import { Bucket } from "./bucket.ts";
import { connect, PATIENCE, type Patience } from "./client.ts";
import { download } from "./download.ts";
import { checkListable, listing, listKeys, listVersions } from "./listing.ts";
import { head, NULL_VERSION, pinOf, versionOf } from "./object-version.ts";
import { ignoresConditions, probeKey, putSpoiled } from "./probes.ts";
import { Remover } from "./remover.ts";
import { Upload, writing } from "./upload.ts";

export async function openS3Store(bucket: string, prefix: string, patience: Patience = PATIENCE): Promise<Store> {
  return new S3Store(new Bucket(bucket, prefix, await connect(patience), patience));
}

class S3Store implements Store {
  readonly kind = "s3";
  readonly location: string;
  readonly #bucket: Bucket;
  readonly #remover: Remover;

  constructor(bucket: Bucket) {
    this.location = bucket.url("").slice(0, -1);
    this.#bucket = bucket;
    this.#remover = new Remover(bucket);
  }

  url(key: string): string {
    return this.#bucket.url(key);
  }

  list(prefix: string, options: Abortable = {}): AsyncIterable<string> {
    return listKeys(this.#bucket, prefix, options);
  }

  listVersions(prefix: string, options: ListVersionsOptions = {}): AsyncIterable<ObjectVersion> {
    return listVersions(this.#bucket, prefix, options);
  }

  async stat(object: string | VersionRef, { signal }: Abortable = {}): Promise<ObjectVersion | undefined> {
    const pin = pinOf(object);
    const reply = await unlessGone(() => head(this.#bucket, pin, signal));
    return reply && versionOf(pin.key, reply.ContentLength!, reply);
  }

  get(object: string | VersionRef, options?: Abortable): Promise<Buffer | undefined> {
    return unlessGone(async () => collect(await this.read(object, options)));
  }

  read(object: string | VersionRef, options: ByteRange & Abortable = {}): Promise<Download> {
    return download(this.#bucket, pinOf(object), options);
  }

  async create(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef | undefined> {
    return new Upload(this.#bucket, key, "create", signal).send(body);
  }

  async replace(key: string, body: Body, { signal }: Abortable = {}): Promise<VersionRef> {
    return (await new Upload(this.#bucket, key, "replace", signal).send(body))!;
  }

  delete(version: VersionRef, { signal }: Abortable = {}): Promise<void> {
    return this.#remover.delete(version, signal);
  }

  deletesExactly({ signal }: Abortable = {}): Promise<boolean> {
    return this.#remover.isExact(signal);
  }

  checkReadable(options: Abortable = {}): Promise<void> {
    const bucket = this.#bucket;
    return bucket.promptly(listing(bucket, ""), options.signal, (signal) => checkListable(bucket, signal));
  }

  checkWritable(key: string, options: Abortable = {}): Promise<void> {
    return this.#bucket.promptly(writing(this.#bucket, key), options.signal, async (signal) => {
      if ((await this.create(key, [], { signal })) && (await this.create(key, [], { signal }))) {
        throw ignoresConditions(this.location);
      }
    });
  }

  checkMay(action: "write" | "delete", prefix: string, options: Abortable = {}): Promise<void> {
    const key = probeKey(prefix);
    return this.#bucket.promptly({ ...writing(this.#bucket, key), action }, options.signal, async (signal) => {
      // Naming a version keeps a versioned bucket from adding a delete marker.
      const written =
        action === "delete" ? { key, id: "", versionId: NULL_VERSION } : await putSpoiled(this.#bucket, key, signal);
      if (written) await this.delete(written, { signal });
    });
  }

  async rehearse(prefix: string, options: Abortable = {}): Promise<void> {
    const key = probeKey(prefix);
    const made: (VersionRef | undefined)[] = [];
    // Asked first, so that an object is not made where it would have to stay.
    await this.checkMay("delete", prefix, options);
    try {
      await this.#bucket.promptly(writing(this.#bucket, key), options.signal, async (signal) => {
        made.push(await this.create(key, [], { signal }));
        made.push(await this.create(key, [], { signal }));
        if (made[1]) throw ignoresConditions(this.location);
        await this.get(made[0] ?? key, { signal });
      });
    } finally {
      for (const version of made) if (version) await this.delete(version);
    }
  }
}
