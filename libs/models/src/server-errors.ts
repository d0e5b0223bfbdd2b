const MAX_DETAIL_CHARACTERS = 600;

/** Makes a server's words fit for a log or a terminal. The key goes first, so that no cut can leave a part of it. */
export function quote(text: string, apiKey: string): string {
  const spellings = [apiKey, JSON.stringify(apiKey).slice(1, -1), encodeURIComponent(apiKey)];
  const masked = spellings.reduce((rest, spelling) => rest.replaceAll(spelling, '[key]'), text);
  const line = masked.replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ').trim();
  return (line.length > MAX_DETAIL_CHARACTERS ? `${line.slice(0, MAX_DETAIL_CHARACTERS)}…` : line).toWellFormed();
}

export function retryAfterMs(headers: Headers | undefined, now: number): number | undefined {
  const amount = (text: string): number => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : NaN);
  const after = headers?.get('retry-after') ?? '';
  const untilDate = /[a-z]/i.test(after) ? Math.max(0, Date.parse(after) - now) : NaN;
  return [amount(headers?.get('retry-after-ms') ?? ''), amount(after) * 1000, untilDate]
    .map(Math.ceil)
    .find(Number.isSafeInteger);
}
