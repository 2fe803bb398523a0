//! All that users read, as reviewed snapshots.
//!
//! Most are drawn from stored reports, so they hold no port, path or time, and do not change as the corpus grows.
//! After a deliberate change, run `INSTA_UPDATE=always cargo test --test cli snapshots` and read the diff.

use insta::assert_snapshot;

use crate::Folder;
use crate::released::released;

#[test]
fn captures_in_each_format() {
    let folder = released();
    for format in ["text", "markdown", "junit", "github", "badge"] {
        let ran = folder.run(&format!("matrix reports/check.json -f {format}")).says(1, &[]);
        assert_snapshot!(format!("check-{format}"), ran.stdout);
    }
}

#[test]
fn a_server_a_reader_and_a_comparison() {
    let folder = released();
    for kind in ["server", "reader", "matrix"] {
        for format in ["text", "markdown"] {
            let ran = folder.run(&format!("matrix reports/{kind}.json -f {format}")).says(1, &[]);
            assert_snapshot!(format!("{kind}-{format}"), ran.stdout);
        }
    }
}

#[test]
fn the_html_page() {
    let ran = released().run("matrix reports/tap.json reports/reader.json -f html").says(1, &[]);
    assert_snapshot!("matrix-html", ran.stdout);
}

#[test]
fn known_failures() {
    let ran = released().run("check captures/good.sse captures/warned.sse --config config.toml").says(0, &[]);
    assert_snapshot!("baseline-text", ran.stdout);
}

#[test]
fn rules() {
    let folder = Folder::new();
    assert_snapshot!(
        "rules-list",
        folder.run("rules -d sse").says(0, &[]).stdout.lines().take(3).map(squeezed).collect::<String>()
    );
    for format in ["text", "markdown"] {
        let ran = folder.run(&format!("rules http/stalled -f {format}")).says(0, &[]);
        assert_snapshot!(format!("rule-{format}"), ran.stdout);
    }
}

/// A row without its padding, which depends on the longest id in the list.
fn squeezed(row: &str) -> String {
    row.split_whitespace().collect::<Vec<_>>().join(" ") + "\n"
}

#[test]
fn help() {
    let folder = Folder::new();
    assert_snapshot!("help", folder.run("--help").says(0, &[]).stdout);
    for command in ["check", "server", "reader", "generate", "serve", "tap", "matrix", "schema", "rules", "demo"] {
        assert_snapshot!(format!("help-{command}"), folder.run(&format!("{command} -h")).says(0, &[]).stdout);
    }
}
