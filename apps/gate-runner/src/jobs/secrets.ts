import { byteLength, httpOrigin, limits, SECRET_MARKS, type GitLogin } from '@zombie/contracts';
import { toolNamed, type SandboxCall } from '@zombie/tools';
import { OVERLAP, spansByPieces, withMarks, type Findings, type LoginRequest, type SecretSpan } from '@zombie/vault';

/** What only a holder of the vault's key can say. Each `text` is one piece. */
export interface SecretSource {
  /** Waits for as long as it takes. */
  find(text: string, signal: AbortSignal): Promise<Findings>;
  /** For a person who is waiting: it asks whoever is up, once. */
  findAnywhere(text: string, signal: AbortSignal): Promise<Findings>;
  /** BadInput if the profile's credential is unfit. */
  login(request: LoginRequest, signal: AbortSignal): Promise<{ login?: GitLogin; pushes: boolean }>;
}

const OUTPUT_CUT = /\n\[\.\.\. (\d+) bytes of output cut \.\.\.\]\n/;
/** A hunk of no file, which git refuses with these words. */
const NOT_A_PATCH = '@@ -0,0 +0,0 @@ Secrets are masked below, so this patch cannot be applied.\n';

/** Half a secret cannot be recognised, so what lies next to a cut in a command's output goes too. */
function widenCuts(text: string): string {
  const parts = text.split(OUTPUT_CUT);
  for (let at = 1; at < parts.length; at += 2) {
    const [head = '', bytes, tail = ''] = parts.slice(at - 1, at + 2);
    const cut = Number(bytes) + byteLength(head.slice(-OVERLAP) + tail.slice(0, OVERLAP));
    parts[at - 1] = head.slice(0, -OVERLAP).toWellFormed();
    parts[at] = `\n[... ${cut} bytes of output cut ...]\n`;
    parts[at + 1] = tail.slice(OVERLAP).toWellFormed();
  }
  return parts.join('');
}

/** Logins for git, and masks for all that leaves a sandbox or git. With no `keys`, nothing is secret. */
export class JobSecrets {
  constructor(private readonly keys: SecretSource | undefined) {}

  async login(request: LoginRequest, signal: AbortSignal): Promise<{ login?: GitLogin; pushes: boolean }> {
    return this.keys && httpOrigin(request.url) ? this.keys.login(request, signal) : { pushes: false };
  }

  async mask(text: string, signal: AbortSignal): Promise<string> {
    const masked = withMarks(text, await this.spans(text, signal));
    // No output that was cut is shorter, whatever its characters.
    return text.length < limits.outputBytes / 4 ? masked : widenCuts(masked);
  }

  /** A masked patch would write marks where the secrets were, so it is made one that only a person can use. */
  async maskPatch(patch: string, signal: AbortSignal): Promise<string> {
    const spans = await this.spans(patch, signal, 'findAnywhere');
    return spans.length > 0 ? NOT_A_PATCH + withMarks(patch, spans) : patch;
  }

  /** Why a call is not made: it would put a mark where the file has the secret. */
  async refusalOf({ name, input }: SandboxCall, signal: AbortSignal): Promise<string | undefined> {
    const marks = toolNamed(name).onlyReads ? [] : (JSON.stringify(input).match(SECRET_MARKS) ?? []);
    for (const mark of new Set(marks)) {
      if (!(await this.keys?.find(mark, signal))?.isMark) continue;
      return (
        `Not done. ${mark} is what you are shown in place of a secret, and is not what the file holds. ` +
        'Leave it out: use edit_file on the text beside it, or the shell to change or delete its line.'
      );
    }
    return undefined;
  }

  async spans(text: string, signal: AbortSignal, how: 'find' | 'findAnywhere' = 'find'): Promise<SecretSpan[]> {
    const { keys } = this;
    return keys ? spansByPieces(text, async (piece) => (await keys[how](piece, signal)).spans) : [];
  }
}
