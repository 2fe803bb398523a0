// Writes the types of transcripts and reports from the schemas in spec/.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

/** @param {string} path */
const here = (path) => new URL(path, import.meta.url);

// A report holds transcripts, so its schema has them both.
const schema = JSON.parse(readFileSync(here("../../spec/report.schema.json"), "utf8"));
const bannerComment = "// Generated from spec/report.schema.json by generate.js.";
const options = { bannerComment, additionalProperties: false, style: { printWidth: 120 } };
writeFileSync(here("src/formats.d.ts"), await compile({ ...schema, title: "Report" }, "Report", options));
