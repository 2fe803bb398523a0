//! Making up a small value that is likely to fit a schema. Where it does not, the file must give an `example`.

use serde_json::{Map, Value, json};

/// How deep it goes, and how many values it makes, before it gives up on a schema that refers to itself.
const DEPTH: usize = 16;
const MOST_VALUES: usize = 1000;

pub(super) fn of(schema: &Value) -> Value {
    Sampler { root: schema, left: MOST_VALUES }.value(schema, DEPTH)
}

struct Sampler<'a> {
    root: &'a Value,
    left: usize,
}

impl Sampler<'_> {
    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        let (Some(depth), Some(left)) = (depth.checked_sub(1), self.left.checked_sub(1)) else { return Value::Null };
        self.left = left;
        let given = [&schema["const"], &schema["examples"][0], &schema["default"], &schema["enum"][0]];
        if let Some(given) = given.into_iter().find(|given| !given.is_null()) {
            return given.clone();
        }
        let root = self.root;
        let referred = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
        let all = schema["allOf"].as_array().into_iter().flatten();
        let parts = referred.into_iter().chain(all).chain(schema["oneOf"].get(0)).chain(schema["anyOf"].get(0));

        let mut value = self.of_type(schema, depth);
        for part in parts {
            match (&mut value, self.value(part, depth)) {
                (Value::Object(members), Value::Object(more)) => members.extend(more),
                (Value::Null, other) => value = other,
                _ => {}
            }
        }
        value
    }

    fn of_type(&mut self, schema: &Value, depth: usize) -> Value {
        let least = |keyword: &str| schema[keyword].as_u64().unwrap_or(0).min(100) as usize;
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("string") => "a".repeat(least("minLength").max(1)).into(),
            Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(1)),
            Some("boolean") => false.into(),
            Some("array") => (0..least("minItems")).map(|_| self.value(&schema["items"], depth)).collect(),
            Some("object") => self.object(schema, depth),
            None if schema.get("required").is_some() => self.object(schema, depth),
            _ => Value::Null,
        }
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let members = required.map(|name| (name.to_owned(), self.value(&schema["properties"][name], depth)));
        Map::from_iter(members).into()
    }
}
