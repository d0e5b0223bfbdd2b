/** A plain link would carry no session. The type is one that a browser only saves. */
export function download(name: string, content: Blob | string): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
