// Writes the types of transcripts, reports and scripts from the schemas in spec/.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

/** @param {string} path */
const here = (path) => new URL(path, import.meta.url);

/**
 * Marks a schema that takes any JSON, which the compiler would make an object of.
 * @param {string} _key
 * @param {any} value
 */
function markAnyJson(_key, value) {
  const isAny = typeof value?.description === "string" && Object.keys(value).every((key) => ["description", "default"].includes(key));
  return isAny ? { ...value, tsType: "unknown" } : value;
}

/**
 * @param {string} source
 * @param {string} title
 * @param {string} target
 */
async function write(source, title, target) {
  const schema = JSON.parse(readFileSync(here(`../../${source}`), "utf8"), markAnyJson);
  const bannerComment = `// Generated from ${source} by generate.js.`;
  const options = { bannerComment, additionalProperties: false, style: { printWidth: 120 } };
  writeFileSync(here(target), await compile({ ...schema, title }, title, options));
}

// A report holds transcripts, so its schema has them both.
await write("spec/report.schema.json", "Report", "src/formats.d.ts");
await write("spec/scenario.schema.json", "Script", "src/script.d.ts");
