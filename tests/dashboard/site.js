// The real service in a temporary folder, a receiver for its deliveries, and a browser. All of it is on 127.0.0.1.
// The browser is the Firefox that FIREFOX names, or else the Chromium that CHROMIUM names.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";

export const KEY = "the-admin-key-of-the-tests";
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = process.env.CARTOUCHE_BINARY ?? `${ROOT}target/debug/cartouche`;
/** Long enough for a loaded machine that has yet to fetch the smallest model. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 180_000);

export async function openSite() {
  const folder = mkdtempSync("/tmp/cartouche-");
  chmodSync(folder, 0o755);
  const env = {
    ...process.env,
    DATABASE_URL: "",
    CARTOUCHE_DATA_DIR: `${folder}/data`,
    CARTOUCHE_API_KEY: KEY,
    CARTOUCHE_ASR_MODEL: "tiny",
    CARTOUCHE_OUTBOUND_ALLOW: "127.0.0.1",
    CARTOUCHE_STORAGE_RESERVE_MB: "10",
  };
  const server = spawn(BINARY, ["serve", "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "ignore", "pipe"] });
  const url = await new Promise((resolve, reject) => {
    const log = [];
    createInterface(server.stderr).on("line", (line) => (line.includes('"listening"') ? resolve(JSON.parse(line).url) : log.push(line)));
    server.on("close", () => reject(new Error(log.join("\n"))));
  });

  const delivered = [];
  const mock = createServer(async (request, response) => {
    if (request.url === "/stalls") return response.writeHead(200, { "Content-Length": 1000 }).write(Buffer.alloc(420));
    const body = Buffer.concat(await request.toArray()).toString();
    if (request.url === "/accepts") delivered.push({ headers: request.headers, body });
    response.writeHead(request.url === "/accepts" ? 200 : 410).end();
  }).listen(0, "127.0.0.1");
  const downloads = mkdtempSync(`${folder}/downloads-`);
  const firefoxUserPrefs = { "browser.download.folderList": 2, "browser.download.dir": downloads };
  const browser = await (process.env.FIREFOX
    ? firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX, downloadsPath: downloads, firefoxUserPrefs })
    : chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] }));
  const faults = [];

  async function api(path, { body, headers, ...options } = {}) {
    const json = body && !(body instanceof FormData);
    headers = { Authorization: `Bearer ${KEY}`, ...(json && { "Content-Type": "application/json" }), ...headers };
    const response = await fetch(url + path, { method: body ? "POST" : "GET", headers, body: json ? JSON.stringify(body) : body, ...options });
    assert(response.ok, await response.clone().text());
    return response.json();
  }

  return {
    folder, downloads, url, api, delivered, faults,
    mock: (path) => `http://127.0.0.1:${mock.address().port}${path}`,
    createKey: (name, scope) => execFileSync(BINARY, ["keys", "create", name, "--scope", scope], { env }).toString().trim(),

    /** Gives the job's id once it has ended. */
    async submit(content, fields) {
      const body = new FormData();
      for (const [name, value] of Object.entries({ ...fields, media: new Blob([content]) })) body.append(name, value);
      const { id } = await api("/v1/jobs", { body });
      await until(async () => (await api(`/v1/jobs/${id}`)).finished_at);
      return id;
    },

    /** A page in a browser of its own, or with `beside`, another tab of that page's browser. */
    async newPage(locale, beside) {
      const context = beside?.context() ?? (await browser.newContext({ locale, baseURL: url, viewport: { width: 1440, height: 900 } }));
      const page = await context.newPage();
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
      page.on("request", (request) => /^http/.test(request.url()) && !request.url().startsWith(url) && faults.push(request.url()));
      page.on("dialog", (dialog) => dialog.accept());
      return page;
    },

    async close() {
      await browser.close();
      mock.close().closeAllConnections();
      server.kill();
      await once(server, "close");
      rmSync(folder, { recursive: true });
    },
  };
}

export async function until(holds) {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await new Promise((resolve) => setTimeout(resolve, 50))) {
    assert(Date.now() < deadline, `gave up waiting for ${holds}`);
  }
}

/** Checks that axe finds nothing and that nothing overflows, in a wide window and a narrow one. */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [suffix, width] of [["-narrow", 400], ["", 1440]]) {
    await page.setViewportSize({ width, height: 900 });
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}${suffix}.png`, fullPage: true, caret: "initial" });
    assert.deepEqual(violations.map(({ id, impact, nodes }) => `${name}${suffix}: ${impact} ${id}: ${nodes[0].html}`), []);
    assert(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name}${suffix} overflows`);
  }
}
