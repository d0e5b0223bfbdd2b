/** The build puts a Markdown file's text into the bundle. */
declare module '*.md' {
  const text: string;
  export default text;
}
