import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ensurePackages } from '@zombie/embedded';
import { chromium } from 'playwright-core';

const { PATH = '', HOME } = process.env;

/** Chromium on PATH, or else Debian's without its windows, unpacked into the user's cache on first use. */
async function ensureChromium() {
  const found = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  if (found) return { executablePath: found, env: { PATH, HOME } };
  const root = await ensurePackages(['chromium-headless-shell', 'chromium-common'], process.env, {
    withMissing: true,
  }).catch((cause: unknown) => {
    throw new Error('These tests need Chromium. Install it, so that "chromium" is on PATH.', { cause });
  });
  const libraries = `lib/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;
  const folders = [libraries, `usr/${libraries}`, `usr/${libraries}/pulseaudio`].map((path) => join(root, path));
  return {
    executablePath: join(root, 'usr/lib/chromium/chromium-headless-shell'),
    env: { PATH, HOME, LD_LIBRARY_PATH: folders.join(delimiter) },
  };
}

/** It can reach nothing but this machine. The caller closes it. */
export async function launchBrowser() {
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  return chromium.launch({ ...(await ensureChromium()), args });
}
