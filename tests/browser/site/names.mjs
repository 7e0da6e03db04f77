export const NAME = "<img src=x onerror=alert(1)>";

/** Markup, and the ways out of each place that a name is written into. */
export const HOSTILE = `# ${NAME} </pre></groupscope-lab> \`\`\` &amp;
version = 1
duration = "20s"
group = "${NAME}"
topics.orders = 2

[[events]]
at = 0
start = "${NAME}"

[[events]]
at = "9s"
start = '"></text><script>alert(1)</script>;%%{end'
`;
