import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { writeFrom } from "../../src/inference/files.js";
import { installModel } from "../../src/inference/install.js";
import { isPresent, type ModelEntry, modelPath, sizeOf } from "../../src/inference/manifest.js";
import type { ModelProgress } from "../../src/inference/progress.js";
import { pullModel } from "../../src/inference/pull.js";

vi.mock("../../src/inference/files.js", { spy: true });

const weights = randomBytes(300_000);
let server: Server;
let folder: string;
let path: string;
let entry: ModelEntry;
let starts: number[];
let respond: (response: ServerResponse, start: number) => unknown;

const serveRange = (response: ServerResponse, start: number) =>
  response.writeHead(start > 0 ? 206 : 200).end(weights.subarray(start));
const dropConnection = (response: ServerResponse) => response.destroy();
const isInstalled = () => readFileSync(path).equals(weights) && !existsSync(`${path}.partial`);

beforeEach(async () => {
  starts = [];
  respond = serveRange;
  server = createServer((request, response) => {
    const start = Number(/\d+/.exec(request.headers.range ?? "0"));
    starts.push(start);
    respond(response, start);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const homepage = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const sha256 = createHash("sha256").update(weights).digest("hex");
  const file = { name: "tiny.onnx", url: `${homepage}/tiny.onnx`, bytes: weights.length, sha256 };
  entry = {
    alias: "tiny",
    role: "test",
    default: true,
    licence: "MIT",
    homepage,
    folder: "tiny",
    files: [file],
  };
  folder = mkdtempSync(join(tmpdir(), "bridle-models-"));
  path = modelPath(entry, folder);
  mkdirSync(join(folder, "tiny"));
});

afterEach(() => {
  server.closeAllConnections();
  server.close();
  rmSync(folder, { recursive: true });
});

test("a pull fetches the file once and reports progress", async () => {
  const seen: ModelProgress[] = [];
  await pullModel(entry, folder, { onProgress: (progress) => seen.push(progress) });
  await pullModel(entry, folder);
  expect(isInstalled()).toBe(true);
  expect(starts).toEqual([0]);
  expect(seen).toContainEqual({
    stage: "downloading",
    file: "tiny.onnx",
    doneBytes: 300_000,
    totalBytes: 300_000,
  });
});

test("a dropped connection resumes where it broke", async () => {
  respond = async (response) => {
    respond = serveRange;
    response.writeHead(200, { "content-length": weights.length }).write(weights.subarray(0, 1000));
    await vi.waitUntil(() => sizeOf(`${path}.partial`) === 1000, 30_000);
    response.destroy();
  };
  await installModel(entry, folder);
  expect(starts).toEqual([0, 1000]);
  expect(isInstalled()).toBe(true);
});

test("a second pull waits for the first, and takes over when that is aborted", async () => {
  respond = (response) => response.writeHead(200).write(weights.subarray(0, 1000));
  const aborter = new AbortController();
  const first = pullModel(entry, folder, { signal: aborter.signal }).catch((error) => error.name);
  await vi.waitUntil(() => sizeOf(`${path}.partial`) === 1000, 30_000);
  respond = serveRange;
  await pullModel(entry, folder, { onProgress: ({ stage }) => stage === "waiting" && aborter.abort() });
  expect(await first).toBe("AbortError");
  expect(starts).toEqual([0, 1000]);
  expect(isInstalled()).toBe(true);
});

test("a server that ignores the range still gives a whole file", async () => {
  writeFileSync(`${path}.partial`, weights.subarray(0, 1000));
  respond = (response) => serveRange(response, 0);
  await installModel(entry, folder);
  expect(starts).toEqual([1000]);
  expect(isInstalled()).toBe(true);
});

test("a start that a power cut spoiled is fetched again", async () => {
  writeFileSync(`${path}.partial`, Buffer.alloc(1000));
  await installModel(entry, folder);
  expect(starts).toEqual([1000, 0]);
  expect(isInstalled()).toBe(true);
});

test.each([300_000, 50, 900_000])("%i wrong bytes are refused and not kept", async (bytes) => {
  respond = (response) => response.end(Buffer.alloc(bytes));
  await expect(installModel(entry, folder)).rejects.toThrow("does not have the expected SHA-256 hash");
  expect([existsSync(path), existsSync(`${path}.partial`)]).toEqual([false, false]);
});

test("a damaged file is replaced, and named when it cannot be", async () => {
  writeFileSync(path, Buffer.alloc(weights.length));
  respond = dropConnection;
  await expect(installModel(entry, folder)).rejects.toThrow(`${path} is damaged`);
  respond = serveRange;
  await installModel(entry, folder);
  expect(isInstalled()).toBe(true);
});

test("with no network the error says what to copy where, and doing so works", async () => {
  respond = dropConnection;
  await expect(pullModel(entry, folder)).rejects.toMatchObject({
    code: "model_unavailable",
    message: expect.stringContaining(`copy tiny.onnx from ${entry.homepage} into ${folder}`),
  });
  writeFileSync(join(folder, "tiny.onnx"), weights);
  await pullModel(entry, folder);
  expect(isPresent(entry, folder)).toBe(true);
});

test("an HTTP error is named", async () => {
  respond = (response) => response.writeHead(404).end();
  await expect(installModel(entry, folder)).rejects.toThrow("HTTP 404");
});

test("a full disk is named, with the room that is needed", async () => {
  vi.mocked(writeFrom).mockRejectedValueOnce(Object.assign(new Error("no space"), { code: "ENOSPC" }));
  await expect(installModel(entry, folder)).rejects.toThrow(/is full\. The model needs 1 MB/);
});

test("a models folder that is a file is named", async () => {
  writeFileSync(path, "");
  await expect(installModel(entry, path)).rejects.toThrow(`Cannot use ${path}`);
});
