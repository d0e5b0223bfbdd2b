import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from '../quote';

// A relay runs in the sandbox. For each argument "ADDRESS,PORT,SOCKET" it joins that port to that Unix socket, and it
// prints a line once it listens. Only the first port must be free. Its name keeps `pkill node` from ending it.
//
// A fourth field marks a proxy's port. A request there for a server on the sandbox's own [::1] goes to that server.
// No spelling in no_proxy could do it: urllib and Node need the brackets, with which httpx refuses to start.

/** Starts in a few milliseconds. It loads no module, as slim images have few. The numbers are Linux's. */
const IN_PERL = String.raw`
my @ways;
for (@ARGV) {
  my ($address, $port, $path, $is_proxy) = split /,/;
  my ($family, $name) = $address =~ /:/
    ? (10, pack('S n x19 C x4', 10, $port, 1)) : (2, pack('S n C4 x8', 2, $port, split /\./, $address));
  my $server;
  if (socket($server, $family, 1, 0) && bind($server, $name) && listen($server, 1024)) { push @ways, [$server, $path, $is_proxy] }
  elsif (!@ways) { exit 1 }
}
$0 = 'sandbox-relay';
$SIG{CHLD} = $SIG{PIPE} = 'IGNORE';
syswrite STDOUT, "\n";
my $way = pop @ways;
$way = pop @ways while @ways && fork;
while (accept(my $near, $way->[0])) {
  next if fork // 1;
  setsockopt($near, 6, 1, 1);
  my ($far, $bytes) = (undef, '');
  1 while $way->[2] && $bytes !~ /\n\r?\n|^[^A-Z]/ && length $bytes < 65536 && sysread($near, $bytes, 65536, length $bytes);
  if ($bytes =~ m{^\w+ (?:http://)?\[::1?\]:(\d+)} && socket($far, 10, 1, 0) && connect($far, pack('S n x19 C x4', 10, $1, 1))) {
    if ($bytes =~ s/^CONNECT .*?\n\r?\n//s) { syswrite $near, "HTTP/1.1 200 OK\r\n\r\n" }
    else { $bytes =~ s{ http://[^/ ]*/?(.*\n)}{ /$1Connection: close\r\n}; $bytes =~ s/^connection: keep-alive\r\n//im }
  } else { socket($far, 1, 1, 0) && connect($far, pack('S Z*', 1, $way->[1])) or exit }
  my ($from, $to) = (fork // exit) ? ($near, $far) : ($far, $near);
  $bytes = '' if $from == $far;
  do { substr($bytes, 0, syswrite($to, $bytes) || exit, '') while length $bytes } while sysread($from, $bytes, 65536);
  shutdown($to, 1);
  exit;
}`;

/** Ten times slower to start, but the runtime can bring it into any image. */
const IN_NODE = String.raw`
const net = require('net');
const join = (near, far, text) => {
  far.write(text, 'latin1');
  for (const [from, to] of [[near, far], [far, near]]) from.on('error', () => to.destroy()).pipe(to);
};
const listening = process.argv.slice(1).map((way, index) => new Promise((resolve, reject) => {
  const [address, port, path, isProxy] = way.split(',');
  net.createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    let text = '';
    const leave = () => join(near, net.connect({ path, allowHalfOpen: true }), text);
    const read = (bytes) => {
      text += bytes.toString('latin1');
      if (!/\n\r?\n|^[^A-Z]/.test(text) && text.length < 65536) return;
      near.pause().off('data', read).off('end', near.end);
      const own = Number(/^\w+ (?:http:..)?\[::1?\]:(\d+)/.exec(text)?.[1]);
      if (!(own < 65536)) return leave();
      const far = net.connect({ host: '::1', port: own, allowHalfOpen: true }, () => {
        if (text.startsWith('CONNECT')) near.write('HTTP/1.1 200 OK\r\n\r\n');
        join(near, far.off('error', leave), text.replace(/^CONNECT .*?\n\r?\n/s, '')
          .replace(/ http:..[^/ ]*\/?(.*\r\n)/, ' /$1Connection: close\r\n').replace(/^connection: keep-alive\r\n/im, ''));
      }).on('error', leave);
    };
    if (isProxy) near.on('error', () => {}).on('end', near.end).on('data', read);
    else leave();
  }).on('error', index ? resolve : reject).listen(Number(port), address, resolve);
}));
process.title = 'sandbox-relay';
Promise.all(listening).then(() => require('fs').writeSync(1, '\n'));`;

const LOADER = /^ld(-linux|-musl|64\.|\.so)/;

let libraries: string[] | undefined;

/** This Node with its loader and libraries, each by the name that it is asked for. */
export function nodeFiles(): Map<string, string> {
  libraries ??= loadedLibraries();
  const files = [['node', process.execPath] as const, ...libraries.map((path) => [basename(path), path] as const)];
  // An upgrade may have removed one since.
  return new Map(files.filter(([, path]) => existsSync(path)));
}

function loadedLibraries(): string[] {
  // Or the report would look up the name of every open socket's peer.
  const report = Object.assign(process.report, { excludeNetwork: true }).getReport() as { sharedObjects?: string[] };
  return (report.sharedObjects ?? []).filter((path) => /^\/.*\.so(\.|$)/.test(path));
}

/** A shell command that starts a relay, and fails if none can run. `kit` is the folder that shows `names`. */
export function startRelay(ways: readonly string[], sockets: string, kit: string, names: readonly string[]): string {
  const loader = names.find((name) => LOADER.test(name));
  const node = [...(loader ? [join(kit, loader), '--library-path', kit] : []), join(kit, 'node')];
  // The path of a socket is too short for most folders, so it is relative. The inner shell keeps it from `wait`.
  const start = (...words: string[]): string =>
    `(cd ${quote(sockets)} && exec env -i ${[...words, ...ways].map(quote).join(' ')} &) </dev/null 2>/dev/null | read -r _`;
  return `${start('/usr/bin/perl', '-e', IN_PERL)} || ${start('OPENSSL_CONF=/dev/null', ...node, '-e', IN_NODE)}`;
}
