import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { BadInput, visibleText } from '@zombie/contracts';
import { progress } from '@zombie/terminal';

export interface Question<Value> {
  text: string;
  /** What an empty answer stands for. */
  fallback?: string;
  isSecret?: boolean;
  /** Throws a BadInput that says what is wrong. */
  read: (answer: string) => Value;
}

/** Asks on the terminal, and again until the answer will do. Between questions, nothing that is typed is shown. */
export class Questions implements Disposable {
  private isShown = false;
  private readonly lines = createInterface({
    input: process.stdin,
    output: Object.assign(
      new Writable({
        write: (chunk: Buffer, _encoding, done) => {
          if (this.isShown) process.stderr.write(chunk);
          done();
        },
      }),
      { columns: process.stderr.columns },
    ),
    terminal: true,
    historySize: 0,
  });
  private readonly answers = this.lines[Symbol.asyncIterator]();

  async ask<Value>({ text, fallback = '', isSecret, read }: Question<Value>): Promise<Value> {
    for (;;) {
      this.isShown = !isSecret;
      this.lines.setPrompt(`${text}${fallback && ` [${visibleText(fallback)}]`}: `);
      if (isSecret) process.stderr.write(this.lines.getPrompt());
      else this.lines.prompt();
      const answer = await this.answers.next();
      this.isShown = false;
      if (isSecret || answer.done) process.stderr.write('\n');
      // Ctrl-C or Ctrl-D.
      if (answer.done) throw new BadInput('Stopped. Nothing was written.');
      try {
        return read(answer.value.trim() || fallback);
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        progress([{ text: error.message, tone: 'bad' }]);
      }
    }
  }

  [Symbol.dispose](): void {
    this.lines.close();
  }
}
