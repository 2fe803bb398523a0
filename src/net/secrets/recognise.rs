//! Telling credentials from all else, by their names and by their look.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::model::keys::{self, Extent};

/// A name with one of these words in it is a credential's.
const WORDS: &[&str] = &[
    "assertion",
    "auth",
    "authentication",
    "authorization",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "csrf",
    "jwt",
    "key",
    "keys",
    "pass",
    "passphrase",
    "passwd",
    "pat",
    "sig",
    "signature",
    "xsrf",
];
/// So is one with a word that ends in one of these, such as `accesstoken`.
const ENDINGS: &[&str] = &["accesskey", "apikey", "authkey", "password", "secret", "secretkey", "token"];
/// But not if its last word shows that it only tells of one, as in `TOKEN_URL`.
const DESCRIPTIONS: &[&str] = &[
    "count",
    "date",
    "dir",
    "enabled",
    "expires",
    "file",
    "id",
    "limit",
    "method",
    "mode",
    "name",
    "path",
    "sock",
    "time",
    "timestamp",
    "type",
    "url",
    "user",
    "version",
];
/// Nor if it is a key that opens nothing.
const OTHER_KEYS: &[&str] = &["cache", "idempotency", "websocket"];

/// What stands before a credential in a header.
const SCHEMES: &[&str] =
    &["api-key", "apikey", "basic", "bearer", "digest", "dpop", "key", "negotiate", "oauth", "signature", "token"];
/// The fewest bytes of a value that is taken for a token by its look alone.
const TOKEN_LENGTH: usize = 16;

/// Each `in_` method gives the credentials in one kind of thing, placeholders such as `none` among them.
#[derive(Default)]
pub(crate) struct Recogniser {
    /// Further names of credentials, which the user gave.
    named: Vec<String>,
}

impl Recogniser {
    pub(crate) fn new(named: Vec<String>) -> Self {
        Self { named }
    }

    /// Whether a header, parameter, member, flag or variable of this name holds a credential.
    pub(crate) fn is_credential(&self, name: &str) -> bool {
        if self.is_named(name) {
            return true;
        }
        let words = words(name);
        let says_so = |word: &String| WORDS.contains(&word.as_str()) || ENDINGS.iter().any(|end| word.ends_with(end));
        words.iter().any(says_so) && !is_description(name)
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.named.iter().any(|named| named.trim_start_matches('-').eq_ignore_ascii_case(name))
    }

    pub(super) fn holds_credential(&self, name: &str, value: &str) -> bool {
        self.is_credential(name) || looks_like_a_key(value)
    }

    pub(crate) fn in_header(&self, name: &str, value: &str) -> Vec<String> {
        if name.eq_ignore_ascii_case("cookie") {
            value.split(';').flat_map(|cookie| self.in_cookie(cookie)).collect()
        } else if name.eq_ignore_ascii_case("set-cookie") {
            // What follows the first pair is attributes.
            value.split(';').take(1).flat_map(|cookie| self.in_cookie(cookie)).collect()
        } else if self.holds_credential(name, value) || (is_random(value.trim()) && !is_description(name)) {
            parts(value)
        } else {
            Vec::new()
        }
    }

    /// Whether a header that a command prints holds a credential. That is what such commands are for.
    pub(crate) fn is_printed_credential(&self, name: &str) -> bool {
        self.is_named(name) || !is_description(name)
    }

    pub(crate) fn in_printed_header(&self, name: &str, value: &str) -> Vec<String> {
        let known = self.in_header(name, value);
        if known.is_empty() && self.is_printed_credential(name) && !is_plain_word(value) { parts(value) } else { known }
    }

    /// A cookie may be a session under any name, but also a preference or a time.
    fn in_cookie(&self, cookie: &str) -> Vec<String> {
        let (name, value) = cookie.split_once('=').unwrap_or(("", cookie));
        let name = name.trim().to_ascii_lowercase();
        let value = value.trim().trim_matches('"');
        let is_session = name.contains("sess") || name.ends_with("sid");
        let is_opaque = value.len() >= TOKEN_LENGTH && value.parse::<f64>().is_err();
        if is_session || is_opaque || self.is_credential(&name) {
            vec![value.to_owned(), decoded(value)]
        } else {
            Vec::new()
        }
    }

    pub(crate) fn in_url(&self, url: &Url) -> Vec<String> {
        let mut found = Vec::new();
        if !url.username().is_empty() || url.password().is_some() {
            let password = url.password().unwrap_or_default();
            let pair = format!("{}:{}", decoded(url.username()), decoded(password));
            // This is the form in which it is sent.
            found.push(BASE64_STANDARD_NO_PAD.encode(&pair));
            found.push(password.to_owned());
            found.extend(in_user_and_password(&pair));
        }
        found.extend(url.path().split('/').filter(|segment| looks_like_a_key(segment)).map(str::to_owned));
        for (name, value) in url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')) {
            // Azure Functions take their key as `code`.
            if name == "code" || self.holds_credential(&decoded(name), value) {
                found.extend([value.to_owned(), decoded(value)]);
            }
        }
        found
    }

    pub(super) fn in_link(&self, text: &str) -> Vec<String> {
        Url::parse(text).map(|url| self.in_url(&url)).unwrap_or_default()
    }

    /// Searches an environment variable. Many that the kit never sends, such as `SORT_KEY`, only sound secret.
    pub(crate) fn in_environment(&self, name: &str, value: &str) -> Vec<String> {
        if is_plain_word(value) && !self.is_named(name) { Vec::new() } else { self.in_variable(name, value) }
    }

    /// Searches a variable that is set in a command, or a flag with its value.
    fn in_variable(&self, name: &str, value: &str) -> Vec<String> {
        if self.holds_credential(name, value) { vec![without_scheme(value).to_owned()] } else { self.in_link(value) }
    }

    /// Searches a command line, and any script that is one of its words.
    pub(crate) fn in_command(&self, words: &[String]) -> Vec<String> {
        let mut found = Vec::new();
        let mut flag = "";
        for word in words {
            let data = word.strip_prefix("--").and_then(|flag| flag.split_once('=')).map_or(&**word, |(_, data)| data);
            if data.starts_with('{') || (data.contains('&') && !data.contains(' ') && !data.contains("://")) {
                found.extend(self.in_body(data));
            }
            if data.starts_with('{') {
                flag = "";
                continue;
            }
            match flag {
                "u" | "user" if word.contains(':') => {
                    found.extend(in_user_and_password(word));
                    found.push(BASE64_STANDARD_NO_PAD.encode(word));
                }
                "b" | "cookie" => found.extend(self.in_header("cookie", word)),
                _ => {}
            }
            if !word.starts_with('-') {
                found.extend(self.in_variable(flag, word));
            }
            if let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) {
                found.extend(self.in_variable(name.trim_start_matches('-'), value));
            }
            if let Some((name, value)) = word.split_once(':').filter(|(name, _)| is_name(name)) {
                found.extend(self.in_header(name, value));
            }
            if let Some(script) = shlex::split(word).filter(|script| script.len() > 1) {
                let script: Vec<_> = script.iter().map(|word| word.trim_end_matches([';', '&']).to_owned()).collect();
                found.extend(self.in_command(&script));
            }
            flag = if word.starts_with('-') && is_name(word) { word.trim_start_matches('-') } else { "" };
        }
        found
    }
}

/// Whether a name shows that its value opens nothing.
pub(super) fn is_description(name: &str) -> bool {
    let words = words(name);
    words.last().is_some_and(|last| DESCRIPTIONS.contains(&last.as_str()))
        || words.iter().any(|word| OTHER_KEYS.contains(&word.as_str()))
}

/// Whether a stream may well hold this value for a reason of its own, as a member's name or a role.
pub(super) fn is_plain_word(value: &str) -> bool {
    value.len() < 2 * TOKEN_LENGTH
        && value.split('_').all(|word| word.len() < TOKEN_LENGTH && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Whether an answer may well have this value as a word, as it may the placeholders that local servers take for a key.
pub(super) fn is_ordinary_word(value: &str) -> bool {
    if value.len() >= 2 * TOKEN_LENGTH {
        return false;
    }
    let lower = value.to_ascii_lowercase();
    let has_one_case = value.bytes().skip(1).eq(lower.bytes().skip(1)) || value == value.to_ascii_uppercase();
    let can_be_said = lower.split(['a', 'e', 'i', 'o', 'u', 'y', '_']).all(|consonants| consonants.len() <= 4);
    let is_made_up = ["key", "password", "secret", "token"].iter().any(|word| {
        let rest = lower.replace(word, "");
        rest.len() < lower.len() && !rest.is_empty() && !lower.ends_with("_tokens")
    });
    is_plain_word(&lower) && has_one_case && can_be_said && !is_made_up
}

/// Whether a value is a UUID, or a long run of letters and digits and nothing else.
pub(super) fn is_random(value: &str) -> bool {
    let is_long_run = value.len() >= TOKEN_LENGTH
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && value.bytes().any(|byte| byte.is_ascii_digit())
        && value.bytes().any(|byte| byte.is_ascii_alphabetic());
    is_long_run || (value.contains('-') && uuid::Uuid::try_parse(value).is_ok())
}

pub(super) fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

/// The words of a name in lower case, whether it is written `api-key`, `API_KEY2` or `apiKey`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower_case {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        after_lower_case = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn looks_like_a_key(value: &str) -> bool {
    let value = value.trim();
    match value.strip_prefix("Bearer ") {
        Some(key) => !key.contains(' '),
        None => keys::find(value.as_bytes(), Extent::Whole).first().is_some_and(|key| key.len() == value.len()),
    }
}

/// A header's value without a scheme such as `Bearer`.
pub(crate) fn without_scheme(value: &str) -> &str {
    match value.trim().split_once(' ') {
        Some((first, rest)) if SCHEMES.contains(&first.to_ascii_lowercase().as_str()) => rest.trim(),
        _ => value.trim(),
    }
}

/// A credential, and each part of it that may be the key: any word that is no plain one, and any value of a parameter.
pub(super) fn parts(value: &str) -> Vec<String> {
    let credential = without_scheme(value);
    let mut found = vec![credential.to_owned()];
    for word in credential.split([' ', '\t', ',', ';']) {
        if !is_plain_word(word) {
            found.push(word.to_owned());
        }
        found.extend(word.split_once(['=', ':']).map(|(_, value)| value.trim_matches('"').to_owned()));
    }
    if value.trim().to_ascii_lowercase().starts_with("basic ")
        && let Ok(pair) = BASE64_STANDARD.decode(credential)
    {
        found.extend(in_user_and_password(&String::from_utf8_lossy(&pair)));
    }
    found
}

/// The password of `user:password`. Some services take the key as the user.
fn in_user_and_password(pair: &str) -> Vec<String> {
    let (user, password) = pair.split_once(':').unwrap_or((pair, ""));
    let mut found = vec![password.to_owned()];
    if password.is_empty() || user.len() >= TOKEN_LENGTH {
        found.push(user.to_owned());
    }
    found
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_credentials_from_the_rest() {
        let recogniser = Recogniser::new(vec!["X-Tenant".to_owned()]);
        let credentials = "Authorization api-key x-goog-api-key Ocp-Apim-Subscription-Key Helicone-Auth apiKey \
            accesstoken CF-Access-Client-Secret X-Oxy-Requester-Assertion OPENAI_API_KEY2 PGPASSWORD x-tenant";
        for name in credentials.split(' ') {
            assert!(recogniser.is_credential(name), "{name}");
        }
        let others = "X-Title X-Request-Id Idempotency-Key X-Timestamp anthropic-beta api-version max_tokens \
            prompt_cache_key SSH_AUTH_SOCK TOKEN_URL PWD author keyboard";
        for name in others.split(' ') {
            assert!(!recogniser.is_credential(name), "{name}");
        }
    }

    #[test]
    fn a_command_gives_its_credentials_wherever_they_stand() {
        let commands = [
            "env KEY=the-secret python adapter.py",
            "docker run -e MY_TOKEN=the-secret image",
            "adapter --api-key the-secret --model assistant",
            "adapter --api-key=the-secret",
            "adapter -H 'Authorization: Bearer the-secret'",
            "adapter --proxy http://user:the-secret@localhost",
            "curl -u user:the-secret localhost",
            "curl -b 'theme=dark; session=the-secret' localhost",
            "curl -d 'model=assistant&api_key=the-secret' localhost",
            r#"curl --data='{"model": "assistant", "auth": {"value": "the-secret"}}' localhost"#,
            "sh -c 'export KEY=the-secret; python adapter.py'",
        ];
        for command in commands {
            let found = Recogniser::default().in_command(&shlex::split(command).unwrap());
            assert!(found.contains(&"the-secret".to_owned()), "{command}: {found:?}");
            assert!(
                !found.iter().any(|found| found.contains("adapter") || found == "assistant"),
                "{command}: {found:?}"
            );
        }
    }
}
