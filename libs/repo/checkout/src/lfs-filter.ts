import { appendFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UNSUPPORTED } from './git-folder';

// What git-lfs does for git, in a sandbox that need not have it. Objects are looked for in the git folder and then beside
// the objects that it borrows, as git-lfs does. The host never runs this.
const SCRIPT = `set -e
here=\${0%/*}
mkdir -p "$here/lfs/tmp"
file=$(mktemp "$here/lfs/tmp/XXXXXX")
trap 'rm -f "$file"' EXIT
cat >"$file"
size=$(wc -c <"$file")
oid=
[ "$size" -ge 1024 ] || oid=$(sed -n '2s/^oid sha256:\\([0-9a-f]\\{64\\}\\)$/\\1/p' "$file")
at() { echo "$1" | sed 's|\\(..\\)\\(..\\).*|lfs/objects/\\1/\\2/&|'; }
if [ "$1" = smudge ] && [ -n "$oid" ]; then
  for object in "$here/$(at "$oid")" "$(sed 's|/objects$||' "$here/objects/info/alternates")/$(at "$oid")"; do
    if [ -f "$object" ]; then cat "$object"; exit; fi
  done
elif [ "$1" = clean ] && [ -z "$oid" ] && [ "$size" -gt 0 ]; then
  oid=$(sha256sum <"$file" | cut -c1-64)
  object=$here/$(at "$oid")
  mkdir -p "\${object%/*}"
  mv -f "$file" "$object"
  printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' "$oid" $size
  exit
fi
cat "$file"
`;

const command = (way: string): string => `\t${way} = sh \\"$(git rev-parse --git-common-dir)/lfs-filter\\" ${way}\n`;

/** Lets "git diff", "git stash" and "git checkout" work on LFS files, in a git folder that only sandboxed code uses. */
export async function addLfsFilter(gitDir: string): Promise<void> {
  await writeFile(join(gitDir, 'lfs-filter'), SCRIPT);
  await writeFile(join(gitDir, 'info/attributes'), `* ${UNSUPPORTED}\n`);
  await appendFile(join(gitDir, 'config'), `[filter "lfs"]\n${command('clean')}${command('smudge')}`);
}
